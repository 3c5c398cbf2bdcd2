#include "fcgi/operations/reward.h"

#include "core/config/roster.h"
#include "fcgi/execution/crew.h"
#include "fcgi/operations/reward_step.h"

#include <stdio.h>
#include <strings.h>

#define MOST_WARNINGS 50
/* Of an item while it is judged: the copy, what is decoded from it, and the sandbox's parcel. */
#define WORKING_COPIES 3

static size_t largest_item_bytes(const struct reward_step *step)
{
	size_t largest = 0;

	for (size_t i = 0; i < step->queue_count; i++) {
		const struct reward_item *item = step->queue[i];
		size_t bytes = item->truth && item->truth->fields ? item->truth->bytes : 0;

		for (size_t field = 0; field < item->field_count; field++)
			if (!item->truth || strcasecmp(item->fields[field]->name, "ground_truth") != 0)
				bytes += item->fields[field]->bytes;
		largest = bytes > largest ? bytes : largest;
	}
	return largest;
}

/* When the account or the service turned every item away, the client needs the status that makes it wait or stop. */
static bool was_admitted(const struct reward_step *step)
{
	const struct reward_item *first = NULL;

	for (size_t i = 0; i < step->queue_count; i++) {
		const struct reward_item *item = step->queue[i];

		if (item->twin)
			continue;
		if (item->denial != DENIAL_UNPAID && item->denial != DENIAL_TOO_MANY && item->denial != DENIAL_BUSY)
			return true;
		first = first ?: item;
	}
	if (!first)
		return true;

	const char *code =
		text_string(&step->work->validation.arena, json_bytes(json_object_object_get(first->result, "code")));

	return work_deny(step->work, first->denial, code, "%s",
			 json_object_get_string(json_object_object_get(first->result, "message")));
}

static bool is_listed(json_object *list, json_object *warning)
{
	for (size_t i = 0; i < json_length(list); i++)
		if (json_object_equal(json_object_array_get_idx(list, i), warning))
			return true;
	return false;
}

static void put_warnings(json_object *reply, const struct reward_step *step)
{
	auto_json json_object *list = json_object_new_array();
	bool more = false;

	for (size_t i = 0; i < step->count && !more; i++) {
		for (size_t at = 0; at < json_length(step->items[i].warnings) && !more; at++) {
			json_object *warning = json_object_array_get_idx(step->items[i].warnings, at);

			if (is_listed(list, warning))
				continue;
			more = json_length(list) == MOST_WARNINGS;
			json_object_array_add(list,
					      more ? json_word("more fields were ignored") : json_object_get(warning));
		}
	}
	if (json_length(list))
		json_put(reply, "warnings", json_object_get(list));
}

static json_object *reply_of(const struct reward_step *step)
{
	json_object *results = json_object_new_array(), *reply = json_pair("results", results);
	size_t judged = 0, unscored = 0;

	for (size_t i = 0; i < step->count; i++) {
		const struct reward_item *item = &step->items[i];

		judged += json_object_object_get(item->result, "id") != NULL;
		while (item->twin)
			item = item->twin;
		unscored += !json_object_object_get(item->result, "score");
		json_object_array_add(results, json_object_get(item->result));
	}
	put_warnings(reply, step);
	snprintf(step->work->outcome, sizeof step->work->outcome, "items=%zu judged=%zu unscored=%zu", step->count,
		 judged, unscored);
	return reply;
}

json_object *reward_perform(struct work *work, json_object *body)
{
	auto_reward_step struct reward_step step = {0};

	if (!reward_step_read(&step, work, body) || !reward_records_prepare(&step) || !reward_truths_read(&step))
		return NULL;
	step.cpus = (size_t)roster_cpus(work->config);

	struct crew_tasks tasks = {step.queue_count, WORKING_COPIES * largest_item_bytes(&step), reward_item_judge,
				   &step};

	if (!crew_run(work, &tasks) || !was_admitted(&step))
		return NULL;
	reward_records_of_twins(&step);
	return reply_of(&step);
}

int64_t reward_check(struct work *work, json_object *body)
{
	auto_reward_step struct reward_step step = {0};

	return reward_step_read(&step, work, body) ? max64(1, (int64_t)step.queue_count) : 0;
}
