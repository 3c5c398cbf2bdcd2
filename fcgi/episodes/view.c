#include "fcgi/episodes/view.h"

#include "core/base/clock.h"
#include "datasets/judge/report.h"
#include "fcgi/episodes/challenge.h"

struct listing {
	json_object *episodes, *tasks;
	bool with_output;
	json_object *groups, *counts;
};

static void add_episode(const struct episode_record *record, void *context)
{
	const struct listing *listing = context;
	json_object *item = json_object_new_object();

	json_put(item, "id", json_word(record->id));
	json_put(item, "challenge", json_word(record->challenge));
	json_put(item, "dataset", json_word(record->dataset));
	json_put(item, "status", json_word(record->status));
	json_put(item, "cleanup_status", json_word(record->cleanup_status));
	json_put(item, "score", report_score(record->score));
	json_put(item, "passed", record->score < 0 ? NULL : json_object_new_boolean(record->passed));
	json_put(item, "task_count", json_measure(record->task_count, 1));
	json_put(item, "charge_micros", json_measure(record->charge_micros, 1));
	json_put(item, "max_price_micros", json_measure(record->max_price_micros, 1));
	json_put(item, "output_expired", json_object_new_boolean(record->texts_expired));
	json_put(item, "created_at", json_time(record->created_us));
	json_put(item, "finished_at", json_time(record->finished_us));
	json_object_array_add(listing->episodes, item);
}

static void add_group(struct bytes id, double score, void *context)
{
	json_object_array_add(((const struct listing *)context)->groups, report_group(id, score));
}

static void add_count(const char *word, int64_t tasks, void *context)
{
	json_object_object_add(((const struct listing *)context)->counts, word, json_object_new_int64(tasks));
}

static void add_task(const struct task_record *record, void *context)
{
	const struct listing *listing = context;
	json_object *item = json_object_new_object();

	json_put(item, "id", stored_json(record->id));
	json_put(item, "position", json_object_new_int64(record->position));
	json_put(item, "status", json_word(record->status));
	json_put(item, "verdict", json_word(record->verdict));
	json_put(item, "score", report_score(record->score));
	json_put(item, "cleanup_status", json_word(record->cleanup_status));
	json_put(item, "execution", json_word(record->execution));
	json_put(item, "execution_time_ms", json_measure(record->time_us, MS_US));
	json_put(item, "cpu_time_ms", json_measure(record->cpu_us, MS_US));
	json_put(item, "memory_used_kb", json_measure(record->memory_kb, 1));
	json_put(item, "charge_micros", json_measure(record->charge_micros, 1));
	if (listing->with_output)
		json_put(item, "output", stored_json(record->output));
	json_object_array_add(listing->tasks, item);
}

json_object *episode_view(struct work *work, const char *id, struct task_window window)
{
	bool with_output = window.with_output;
	auto_json json_object *episodes = json_object_new_array(), *tasks = json_object_new_array();
	auto_json json_object *groups = json_object_new_array(), *counts = json_object_new_object();
	struct listing listing = {episodes, tasks, with_output, groups, counts};
	auto_buffer struct buffer text = {0};
	struct error err;
	int found = episode_get(work->store, work->caller.account.id, id,
				&(struct episode_reader){add_episode, add_task, &listing, window, add_group, add_count},
				&err);

	if (!work_found(work, found, &err, "episode") ||
	    (with_output && !work_stored(work, episode_input(work->store, id, EPISODE_OWN_TEXT, &text, &err), &err)))
		return NULL;
	auto_json json_object *shared = stored_json(buffer_bytes(&text));
	json_object *view = json_object_get(json_object_array_get_idx(episodes, 0));

	if (with_output)
		json_put(view, "code", json_object_get(json_object_object_get(shared, "code")));
	if (json_length(groups))
		json_put(view, "groups", json_object_get(groups));
	json_put(view, "counts", json_object_get(counts));
	json_put(view, "tasks", json_object_get(tasks));
	return view;
}

bool episode_view_list(struct work *work, const char *cursor, int64_t limit, json_object *list)
{
	struct episode_reader reader = {.episode = add_episode, .context = &(struct listing){.episodes = list}};
	struct error err;

	return work_stored(work, episode_list(work->store, work->caller.account.id, cursor, limit, &reader, &err),
			   &err);
}

bool view_put_callback(struct work *work, const char *subject, json_object *view)
{
	struct callback_state state;
	struct error err;
	int found = callback_state(work->store, subject, &state, &err);

	if (found <= 0)
		return work_stored(work, found, &err);
	json_object *callback = json_pair("status", json_word(state.status));

	json_put(callback, "tries", json_measure(state.tries, 1));
	json_put(callback, "message", json_word(*state.message ? state.message : NULL));
	json_put(view, "callback", callback);
	return true;
}
