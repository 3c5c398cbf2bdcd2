/* POST and GET episodes, POST episodes/price, GET episodes/ID and POST episodes/ID/cancel. The housekeeper runs them.
 */
#include "datasets/fields/spelling.h"
#include "fcgi/background/bell.h"
#include "fcgi/episodes/draft.h"
#include "fcgi/episodes/view.h"
#include "fcgi/execution/execution.h"
#include "fcgi/http/idempotency.h"
#include "fcgi/http/page.h"
#include "fcgi/http/query.h"
#include "fcgi/outbound/target.h"
#include "fcgi/routes/native/routes.h"

#include <stdio.h>

#define ALL_TASKS ((struct task_window){0})
/* In one reply; or max_cases, if that is more, so that a challenge's episode always fits. */
#define MOST_OUTPUTS 1000

static void reply_episode(struct request *request, int status, const char *id, struct task_window window)
{
	auto_json json_object *view = episode_view(&request->work, id, window);

	if (view && view_put_callback(&request->work, id, view))
		reply_json(request, status, json_object_get(view));
}

/* Answers and returns true if an earlier request had this idempotency key, or that cannot be told. */
static bool replay(struct request *request, struct new_episode *episode)
{
	struct error err;
	int earlier = idempotency_settle(request, episode_replay(request->work.store, episode, &err), &err);

	if (earlier == REPLAY_SAME)
		reply_episode(request, 202, episode->id, ALL_TASKS);
	return earlier != REPLAY_NONE;
}

static void create(struct request *request, struct new_episode *episode)
{
	struct error err = {0};

	episode->labels = request->work.notes.subject.labels;
	episode->keep = request->work.notes.keep;

	int admission = episode_create(request->work.store, episode, &err);

	if (admission == ADMITTED)
		bell_ring(request->work.config, BELL_NEW_WORK);
	if (admission == ADMITTED && episode->lacks_free_records)
		execution_warn_of_free_records(&request->work);
	/* A twin of this request may have won the race, and taken the key or the last of the room. */
	if ((admission == ADMITTED || !replay(request, episode)) && work_admitted(&request->work, admission, &err))
		reply_episode(request, 202, episode->id, ALL_TASKS);
}

static bool draft(struct request *request, struct new_episode *episode)
{
	static const struct field fields[] = {
		{"callback_url", field_callback_url, offsetof(struct new_episode, callback), false}, {0}};
	struct work *work = &request->work;

	request_read(request, fields, episode);

	bool of_dataset = spelling_have(request->body, &(struct spelling){.name = "dataset"});

	if (of_dataset && spelling_have(request->body, &(struct spelling){.name = "challenge"})) {
		validation_report(&work->validation, "value_error", NULL, NULL, "Name either a challenge or a dataset");
		return false;
	}
	return draft_is_allowed(work) &&
	       (of_dataset ? draft_of_dataset : draft_of_challenge)(work, request->body, episode);
}

void route_start_episode(struct request *request)
{
	struct work *work = &request->work;
	struct new_episode episode = {.caller = &work->caller, .prices = execution_prices(work->config)};

	snprintf(episode.id, sizeof episode.id, EPISODE_ID_PREFIX "%s", strchr(work->id, '_') + 1);
	if (idempotency_read(request, &episode.idempotency) && !replay(request, &episode) && draft(request, &episode))
		create(request, &episode);
}

void route_price_episode(struct request *request)
{
	struct new_episode episode = {.caller = &request->work.caller,
				      .prices = execution_prices(request->work.config)};

	request->work.notes.keep = KEEP_NONE;
	if (!draft(request, &episode))
		return;
	struct episode_cost cost = episode_cost(&episode);
	json_object *reply = json_pair("task_count", json_object_new_int64((int64_t)episode.task_count));

	json_put(reply, "executions", json_object_new_int64(cost.executions));
	json_put(reply, "max_price_micros", json_measure(prices_exist(&episode.prices) ? cost.micros : -1, 1));
	reply_json(request, 200, reply);
}

void route_episode(struct request *request)
{
	int64_t most = max64(MOST_OUTPUTS, request->work.config->max_cases);
	struct task_window window = {0};

	if (!query_flag(request, "output", &window.with_output) ||
	    !query_flag(request, "failed", &window.only_failed) ||
	    !query_number(request, "offset", 0, INT32_MAX, &window.offset) ||
	    !query_number(request, "limit", 1, most, &window.limit))
		return;
	if (window.with_output && !window.limit)
		window.limit = most;
	reply_episode(request, 200, request->argument, window);
}

void route_cancel_episode(struct request *request)
{
	size_t length = strcspn(request->argument, "/");
	char id[EPISODE_ID_SIZE];
	struct error err;

	snprintf(id, sizeof id, "%.*s", (int)length, request->argument);
	if (work_stored(&request->work, episode_cancel(request->work.store, request->work.caller.account.id, id, &err),
			&err))
		reply_episode(request, 200, id, ALL_TASKS);
}

void route_episodes(struct request *request)
{
	auto_json json_object *list = json_object_new_array();
	struct page page;

	if (page_read(request, EPISODE_ID_PREFIX, &page) &&
	    episode_view_list(&request->work, page.cursor, page.limit + 1, list))
		page_reply(request, &page, "episodes", list);
}
