/* The answer to ASK_LOAD. */
#include "core/base/scope.h"
#include "core/schedule/state.h"

#include <string.h>

static int64_t steps_of(const struct load_share *share)
{
	return share->running + share->queued;
}

static void rank(struct load *load, const struct load_share *share)
{
	int64_t place = load->busiest_count;

	while (place && steps_of(&load->busiest[place - 1]) < steps_of(share))
		place--;
	if (place == LOAD_MOST_ACCOUNTS)
		return;
	load->busiest_count = min64(load->busiest_count + 1, LOAD_MOST_ACCOUNTS);
	memmove(load->busiest + place + 1, load->busiest + place,
		(size_t)(load->busiest_count - place - 1) * sizeof *share);
	load->busiest[place] = *share;
}

/* An account whose sessions are all idle has no share, and is listed while there is room. */
static void count_session(struct load *load, int64_t account)
{
	int64_t place = 0;

	load->all.sessions++;
	while (place < load->busiest_count && load->busiest[place].account != account)
		place++;
	if (place == load->busiest_count)
		rank(load, &(struct load_share){account, .sessions = 1});
	else
		load->busiest[place].sessions++;
}

void load_measure(const struct scheduler *scheduler, struct load *load)
{
	const struct executor *executor = &scheduler->executor;
	const struct fair *fair = &scheduler->fair;
	bool is_empty = executor->is_relay && !executor->roster.nodes;
	const struct session *session;
	const struct share *share;

	*load = (struct load){
		.ready = executor->status.ready,
		.problem = executor->status.problem,
		.cpus = executor->is_relay ? executor->roster.cpus : fair->limits.cpus,
		.memory_bytes = is_empty ? 0 : fair->limits.memory_bytes,
		.most_sandboxes = is_empty ? 0 : fair->limits.sandboxes,
		.busy_cpus = fair_busy_cpus(fair),
		.used_bytes = fair->used_bytes,
		.all = {.claims = fair->claims, .running = fair->running, .queued = fair_queued(fair)},
	};
	LIST_FOREACH (share, &fair->shares, link)
		rank(load,
		     &(struct load_share){share->account, share->claims, 0, share->running, fair_queued_by(share)});
	LIST_FOREACH (session, &scheduler->sessions, link)
		count_session(load, session->account);
}
