/* Judges one item of `reward`. It is `judge` on a copy of the item, as a work of its own, so it has the same verdict,
 * record and charge, and may be told no more of hidden cases. */
#include "core/base/clock.h"
#include "datasets/fields/spelling.h"
#include "datasets/judge/sequence.h"
#include "fcgi/execution/crew.h"
#include "fcgi/operations/judge.h"
#include "fcgi/operations/reward_result.h"
#include "fcgi/operations/reward_step.h"

#include <search.h>
#include <strings.h>

/* A step does not lose an item to a moment in which the queue was full. */
#define BUSY_PATIENCE_US (20 * SECOND_US)
#define BUSY_PAUSE_US (SECOND_US / 5)
#define MOST_WARNINGS 8
#define ANY_DEPTH 8

struct attempt {
	struct reward_step *step;
	struct reward_item *item;
	struct work work;
	json_object *body;
	struct sequence sequence;
};

static bool add_copy(json_object *body, const char *name, json_object *value)
{
	json_object *copy = NULL;

	if (json_object_deep_copy(value, &copy, NULL) == 0 && json_object_object_add(body, name, copy) == 0)
		return true;
	json_object_put(copy);
	return false;
}

/* What the request says of the language or the tolerance comes before what the ground truth implies. */
static bool add_truth(json_object *body, const struct truth *truth)
{
	bool copied = true;

	json_object_object_foreach (truth->fields, name, value) {
		bool gives_way = !text_among(bytes_of(name), "dataset problem") &&
				 spelling_have(body, &(struct spelling){.name = name});

		copied = copied && (!value || gives_way || add_copy(body, name, value));
	}
	return copied;
}

static bool copy_item(const struct reward_item *item, json_object *body)
{
	bool copied = body;

	for (size_t i = 0; copied && i < item->field_count; i++)
		if (!item->truth || strcasecmp(item->fields[i]->name, "ground_truth") != 0)
			copied = add_copy(body, item->fields[i]->name, item->fields[i]->value);
	return copied && (!item->truth || add_truth(body, item->truth));
}

/* Two replies often differ only in their words, and two items only in a note that nothing reads. */
static void find_twin(struct attempt *attempt, const struct exam *exam, struct bytes extracted)
{
	struct reward_item *item = attempt->item;
	struct digest digest = item->tests;

	for (size_t i = 0; i < item->field_count; i++)
		if (!given_is_answer(item->fields[i]) && spelling_was_asked(attempt->body, item->fields[i]->name))
			digest_add_plain(&digest, item->fields[i]->digest);
	digest_add(&digest, bytes_of(exam->program.language ? exam->program.language->id : ""));
	digest_add(&digest, exam->program.code);
	digest_add(&digest, extracted);
	/* A session's files are not in the digest, so only the same session is the same answer. */
	digest_add(&digest, exam->changes ? json_bytes(spelling_get(attempt->body, "session")) : TEXT(""));
	/* Empty code is run, and a reply without any is not. */
	digest_add(&digest, spelling_have(attempt->body, &(struct spelling){.name = "code"}) ? TEXT("code") : TEXT(""));

	pthread_mutex_lock(&attempt->step->mutex);
	/* After an earlier attempt the tree may have the item already. */
	if (digest_compare(&item->judged, &(struct digest){0}) == 0)
		item->judged = digest;

	char **first = tsearch(&item->judged, &attempt->step->judged, digest_compare);

	if (first && *first != (char *)&item->judged)
		item->twin = (const struct reward_item *)(*first - offsetof(struct reward_item, judged));
	pthread_mutex_unlock(&attempt->step->mutex);
}

/* Takes the further readings off the end of the cases. */
static bool set_readings_apart(struct attempt *attempt, struct exam *exam)
{
	const struct truth *truth = attempt->item->truth;
	struct sequence *sequence = &attempt->sequence;
	size_t count = truth ? json_length(truth->doubtful) : 0;

	if (!count)
		return true;

	size_t *doubtful = arena_array(&attempt->work.validation.arena, count, sizeof *doubtful);

	if (!doubtful)
		return work_out_of_memory(&attempt->work);
	for (size_t i = 0; i < count; i++)
		doubtful[i] = (size_t)json_object_get_int64(json_object_array_get_idx(truth->doubtful, i));
	sequence->doubtful = doubtful;
	sequence->doubtful_count = count;
	sequence->readings = exam->cases + truth->case_count;
	sequence->reading_count = (exam->case_count - truth->case_count) / count;
	exam->case_count = truth->case_count;
	return true;
}

static bool before_running(void *context, struct exam *exam, struct bytes extracted)
{
	struct attempt *attempt = context;

	find_twin(attempt, exam, extracted);
	if (attempt->item->twin || !set_readings_apart(attempt, exam))
		return false;
	if (attempt->sequence.all_or_nothing || attempt->sequence.doubtful_count)
		exam->sequence = &attempt->sequence;
	return true;
}

/* A default is named as it was sent, and so alike for every item. */
static void add_warning(const struct ignored *ignored, void *context)
{
	struct reward_item *item = context;
	struct bytes top =
		*ignored->path ? (struct bytes){ignored->path, strcspn(ignored->path, "[.")} : bytes_of(ignored->key);
	auto_buffer struct buffer text = {0};
	const struct given *given = NULL;

	for (size_t i = 0; i < item->field_count; i++)
		if (text_is(top, item->fields[i]->name))
			given = item->fields[i];
	if (!given || json_length(item->warnings) == MOST_WARNINGS)
		return;
	if (!given->is_default)
		buffer_printf(&text, "items[%zu].", item->index);
	buffer_append_text(&text, ignored->path);
	spelling_append_key(bytes_of(ignored->key), &text);
	buffer_append_text(&text, " was ignored");
	spelling_explain(ignored, &text);
	item->warnings = item->warnings ?: json_object_new_array();
	json_object_array_add(item->warnings, json_text(buffer_bytes(&text)));
}

/* While the database is down each try takes long, so the first to give up on it ends them all. */
bool reward_waits_for_room(struct reward_step *step, const struct work *own)
{
	int64_t now_us = clock_now_us();
	bool busy = own->denial == DENIAL_BUSY;

	pthread_mutex_lock(&step->mutex);
	step->busy_since_us = busy ? step->busy_since_us ?: own->arrived_us : 0;
	bool patient = busy && now_us - step->busy_since_us < BUSY_PATIENCE_US;

	step->store_failed |= busy && !patient && strcmp(own->code, "store_unavailable") == 0;
	pthread_mutex_unlock(&step->mutex);
	if (patient)
		clock_sleep_us(BUSY_PAUSE_US);
	return patient && !work_is_abandoned(step->work);
}

static struct reward_refusal earlier_refusal(struct reward_step *step, const struct reward_item *item)
{
	pthread_mutex_lock(&step->mutex);
	bool store_failed = step->store_failed;

	pthread_mutex_unlock(&step->mutex);
	if (store_failed)
		return (struct reward_refusal){DENIAL_BUSY, "store_unavailable", "The database is locked or full"};
	return item->truth ? item->truth->refusal : item->refusal;
}

/* False if it should be tried again. */
static bool try_item(struct attempt *attempt)
{
	static const struct field fields[] = {
		{"all_or_nothing", field_boolean, offsetof(struct sequence, all_or_nothing), false},
		{0},
	};
	struct reward_step *step = attempt->step;
	struct reward_item *item = attempt->item;
	struct work *work = &attempt->work;
	struct reward_refusal refusal = earlier_refusal(step, item);
	auto_json json_object *body = json_object_new_object(), *reply = NULL;

	attempt->body = body;
	/* The reward function would send so many in several requests. */
	work->validation.most_cases = item->truth ? PROBLEM_MAX_CASES : 0;
	if (refusal.denial)
		work_deny(work, refusal.denial, refusal.code, "%s", refusal.detail);
	else if (!copy_item(item, body))
		work_out_of_memory(work);
	else if (fields_read(&work->validation, body, fields, &attempt->sequence))
		reply = judge_with_hook(work, body, &(struct judge_hook){before_running, attempt});
	if (item->twin)
		return true;
	if (!refusal.denial && reward_waits_for_room(step, work))
		return false;
	if (reply)
		spelling_each_ignored(body, ANY_DEPTH, add_warning, item);
	item->denial = work->denial;
	item->result = reply ? reward_result(reply, attempt->sequence.all_or_nothing, step->case_results)
			     : reward_refusal(work);
	return true;
}

void reward_item_judge(void *context, size_t place)
{
	struct reward_step *step = context;
	const struct config *config = step->work->config;
	struct reward_item *item = step->queue[place];

	for (bool done = false; !done;) {
		struct attempt attempt = {step, item, .sequence = {step->all_or_nothing, .config = config}};

		attempt.sequence.one_at_a_time = step->queue_count - place > step->cpus;
		attempt.sequence.suspects_key = item->tests;
		crew_open_work(step->work, &attempt.work);
		attempt.work.notes = item->notes;
		attempt.work.ended = &item->record;
		done = try_item(&attempt);
		reward_records_remember(step, item);
		crew_close_work(&attempt.work);
	}
}
