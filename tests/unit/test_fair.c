#include "core/base/clock.h"
#include "core/base/scope.h"
#include "core/schedule/fair.h"
#include "tests/unit/seeded.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static struct fair two_cpus(void)
{
	return (struct fair){.limits = {.cpus = 2,
					.sandboxes = 16,
					.claims = 64,
					.memory_bytes = 4096 * MIB,
					.committed_bytes = 8192 * MIB}};
}

/* Each account always has work, and its jobs need 10 ms or 500 ms of CPU. */
static void accounts_share_by_time_and_not_by_count(void **unused)
{
	struct fair fair = two_cpus();
	struct share *shares[] = {fair_claim(&fair, 1, 0, false), fair_claim(&fair, 2, 0, false)};
	const int64_t cost_us[] = {10 * MS_US, 500 * MS_US};
	int64_t used_us[2] = {0};
	struct ticket tickets[2];

	(void)unused;
	for (int i = 0; i < 2; i++)
		fair_enqueue(shares[i], &tickets[i], MIB);
	for (int job = 0; job < 5000; job++) {
		struct ticket *ticket = fair_next(&fair);
		ptrdiff_t i = ticket - tickets;

		fair_admit(&fair, ticket);
		fair_update(&fair, ticket, true, cost_us[i], MIB);
		used_us[i] += cost_us[i];
		fair_remove(&fair, ticket);
		fair_enqueue(shares[i], ticket, MIB);
	}
	assert_in_range(100 * used_us[0] / used_us[1], 80, 100);
	for (int i = 0; i < 2; i++) {
		fair_remove(&fair, &tickets[i]);
		fair_unclaim(&fair, shares[i]);
	}
}

static void random_traffic_keeps_the_limits_and_ends_at_zero(void **unused)
{
	struct fair fair = two_cpus();
	struct ticket tickets[64] = {0};
	struct share *shares[4];
	uint64_t seed = 1;

	(void)unused;
	for (int i = 0; i < 4; i++)
		shares[i] = fair_claim(&fair, i, i, false);
	for (int step = 0; step < 100000; step++) {
		struct ticket *ticket = &tickets[seeded_below(&seed, COUNT(tickets))];

		if (!ticket->share)
			fair_enqueue(shares[seeded_below(&seed, 4)], ticket, seeded_below(&seed, 1500) * MIB);
		else if (ticket->admitted && seeded_below(&seed, 4))
			fair_update(&fair, ticket, !seeded_below(&seed, 8), ticket->cpu_us + 9000, 10 * MIB);
		else
			fair_remove(&fair, ticket);
		while ((ticket = fair_next(&fair)))
			fair_admit(&fair, ticket);
		assert_true(fair.running <= fair.limits.sandboxes);
		for (int i = 0; i < 4; i++) {
			assert_true(i == 0 || shares[i]->running <= i);
			/* Work never waits on an idle machine. */
			assert_true(fair.running || TAILQ_EMPTY(&shares[i]->queue));
		}
	}
	for (size_t i = 0; i < COUNT(tickets); i++)
		if (tickets[i].share)
			fair_remove(&fair, &tickets[i]);
	for (int i = 0; i < 4; i++)
		fair_unclaim(&fair, shares[i]);
	assert_true(LIST_EMPTY(&fair.shares));
	assert_false(fair.claims || fair.running || fair.load || fair.used_bytes || fair.committed_bytes);
}

/* Pool 1 has one CPU and pool 2 has four. Kind 0 runs only on the first, kind 1 on either, and kind 2 on neither. */
static void a_full_or_missing_pool_holds_up_only_its_own_steps(void **unused)
{
	const int64_t pool_cpus[FAIR_POOLS] = {0, 1, 4};
	uint32_t routes[] = {1 << 1, 1 << 1 | 1 << 2, 0};
	struct fair fair = two_cpus();
	struct share *share = fair_claim(&fair, 1, 0, false);
	struct ticket tickets[21];
	int started[COUNT(routes)] = {0};

	(void)unused;
	fair_use_pools(&fair, pool_cpus, routes);
	for (size_t i = 0; i < COUNT(tickets); i++) {
		fair_enqueue(share, &tickets[i], MIB);
		tickets[i].route = i == 0 ? 2 : i > 10;
	}
	for (struct ticket *ticket; (ticket = fair_next(&fair)); started[ticket->route]++) {
		fair_admit(&fair, ticket);
		fair_update(&fair, ticket, true, SECOND_US, MIB);
		assert_int_equal(ticket->pool, ticket->route + 1);
	}
	assert_memory_equal(started, ((int[]){1, 4, 0}), sizeof started);
	/* Once it is given up on, it is let through to be failed. */
	routes[2] = 1;
	assert_ptr_equal(fair_next(&fair), &tickets[0]);
	for (size_t i = 0; i < COUNT(tickets); i++)
		fair_remove(&fair, &tickets[i]);
	fair_unclaim(&fair, share);
	assert_false(fair.pool_load[1] || fair.pool_load[2]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(accounts_share_by_time_and_not_by_count),
		cmocka_unit_test(a_full_or_missing_pool_holds_up_only_its_own_steps),
		cmocka_unit_test(random_traffic_keeps_the_limits_and_ends_at_zero),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
