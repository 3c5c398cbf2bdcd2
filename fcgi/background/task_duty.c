/* The tasks of episodes, as a duty of the dispatcher. */
#include "fcgi/background/duty.h"
#include "fcgi/episodes/attempt.h"

static struct share share(const struct config *config, const void *due)
{
	const struct account *account = &((const struct open_episode *)due)->caller.account;

	return duty_share_of_sandboxes(config, account->id, account->max_concurrency);
}

/* The claim comes first, so that a full queue costs no attempt. */
static int start(void *context, const void *due, const struct station *station, struct error *err)
{
	struct attempt_run *run = context;

	run->episode = *(const struct open_episode *)due;
	run->work = duty_work(station);
	run->work.caller = run->episode.caller;
	run->work.route = "episodes";
	execution_new_id(run->work.id);
	work_open(&run->work);
	enum claim_status status = execution_open(&run->execution, &run->work, err);

	if (status != CLAIM_GRANTED)
		return status == CLAIM_QUEUE_FULL ? 0 : -1;
	run->attempt.record = &run->execution.record;
	run->attempt.record->episode = run->episode.id;
	run->attempt.record->prices = run->episode.prices;
	int started = attempt_start(station->store, &run->attempt, err);

	run->work.notes.keep = run->attempt.keep;
	if (started > 0)
		return started;
	claim_close(&run->execution.claim);
	buffer_free(&run->attempt.subject);
	return started;
}

static void run(void *context)
{
	attempt_run(context);
}

static int is_cancelled(const void *context, struct store *store, struct error *err)
{
	return attempt_is_cancelled(store, ((const struct attempt_run *)context)->episode.id, err);
}

const struct duty task_duty = {
	"episodes",   sizeof(struct open_episode), sizeof(struct attempt_run), attempt_list_due, share, start, run,
	is_cancelled,
};
