/* Writes that share a commit stay exact, and a remembered caller never outlasts a change. */
#include "core/base/clock.h"
#include "core/base/io.h"
#include "core/base/scope.h"
#include "store/callers.h"
#include "store/executions.h"
#include "store/sql.h"
#include "tests/unit/unit.h"

#include <pthread.h>
#include <sodium.h>
#include <stdatomic.h>

#define THREADS 16
#define ROUNDS 25
#define QUOTA 300
#define PRICE 7

static char directory[32], key[KEY_TEXT_SIZE];
static struct store *store;
static struct caller caller;
static const struct actor actor = {.user = "root"};
static atomic_int admitted, surprises;

static int set_up(void **state)
{
	struct error err;

	(void)state;
	memcpy(directory, "/tmp/proctor-unit-XXXXXX", sizeof "/tmp/proctor-unit-XXXXXX");
	return sodium_init() < 0 || !mkdtemp(directory) || !(store = store_open(directory, &err)) ||
	       account_add(store, &actor, "tenant", NULL, key, &err) < 0 ||
	       caller_authenticate(store, key, &caller, &err) != 1;
}

static int tear_down(void **state)
{
	(void)state;
	store_close(&store);
	return io_remove_tree(directory);
}

static void disable(const struct account_edit *edit, struct account *account)
{
	(void)edit;
	account->disabled = true;
}

TEST_WITH(a_change_holds_for_the_next_request_of_a_busy_key, set_up, tear_down)
{
	struct error err;

	assert_int_equal(
		account_update(store, &actor, caller.account.id, &(struct account_edit){.apply = disable}, &err), 0);
	assert_int_equal(caller_authenticate(store, key, &caller, &err), 1);
	assert_true(caller.account.disabled);
	assert_int_equal(account_update_settings(store, &actor, caller.account.id, &(struct settings){.max_task_us = 5},
						 SETTING_MAX_TASK, &err),
			 0);
	assert_int_equal(caller_authenticate(store, key, &caller, &err), 1);
	assert_int_equal(caller.account.settings.max_task_us, 5);
	assert_int_equal(key_revoke(store, &actor, key, &err), 0);
	assert_int_equal(caller_authenticate(store, key, &caller, &err), 0);
}

TEST_WITH(a_remembered_caller_is_only_its_own_key, set_up, tear_down)
{
	struct error err;

	assert_int_equal(caller_authenticate(store, NULL, &caller, &err), 1);
	assert_string_equal(caller.account.name, ACCOUNT_LOCAL);
	assert_int_equal(caller_authenticate(store, "", &caller, &err), 0);
	/* Enough of them that some fall in the same slot. */
	for (int i = 0; i < 256; i++) {
		char other[KEY_TEXT_SIZE] = {'p', 'k', '_', (char)('a' + i % 16), (char)('a' + i / 16)};

		assert_int_equal(caller_authenticate(store, key, &caller, &err), 1);
		assert_string_equal(caller.account.name, "tenant");
		assert_int_equal(caller_authenticate(store, other, &caller, &err), 0);
	}
}

static int write_and_fail(struct sql *sql, void *context, struct error *err)
{
	(void)context;
	sql_run(sql, "UPDATE accounts SET balance_micros = 1000000", NULL, NULL, NULL, err);
	return error_set(err, 0, "on purpose");
}

static void *record_jobs(void *unused)
{
	char id[EXECUTION_ID_SIZE];
	struct error err;

	for (int i = 0; i < ROUNDS; i++) {
		struct execution_record record = {id,
						  "run_code",
						  "c",
						  "completed",
						  NULL,
						  "done",
						  caller.account.id,
						  .created_us = clock_unix_us(),
						  .prices = {PRICE, 0, 0},
						  .used_sandbox = true};

		execution_new_id(id);
		int admission = execution_start(store, &caller.account, &record, 1, &err);

		admitted += admission == ADMITTED;
		surprises += admission == ADMITTED ? execution_finish(store, &record, &err) < 0
						   : admission != ADMISSION_QUOTA;
		surprises += store_write(store, write_and_fail, NULL, &err) != -1;
	}
	return unused;
}

TEST_WITH(a_quota_and_a_bill_are_exact_in_groups_with_failing_neighbours, set_up, tear_down)
{
	pthread_t threads[THREADS];
	struct standing standing;

	caller.account.max_monthly_executions = QUOTA;
	for (size_t i = 0; i < COUNT(threads); i++)
		assert_int_equal(pthread_create(&threads[i], NULL, record_jobs, NULL), 0);
	for (size_t i = 0; i < COUNT(threads); i++)
		pthread_join(threads[i], NULL);
	assert_int_equal(surprises, 0);
	assert_int_equal(admitted, QUOTA);
	assert_int_equal(billing_standing(store, caller.account.id, &standing, &(struct error){0}), 1);
	assert_int_equal(standing.executions, QUOTA);
	assert_int_equal(standing.spent_micros, QUOTA * PRICE);
	assert_int_equal(standing.balance_micros, -QUOTA * PRICE);
}
