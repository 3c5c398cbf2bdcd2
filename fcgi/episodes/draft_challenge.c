/* The draft of a challenge's episode. */
#include "core/base/scope.h"
#include "datasets/judge/answer.h"
#include "datasets/judge/completion.h"
#include "datasets/judge/witness.h"
#include "fcgi/episodes/challenge.h"
#include "fcgi/episodes/decided.h"
#include "fcgi/episodes/drafting.h"
#include "fcgi/episodes/languages.h"
#include "fcgi/episodes/output.h"
#include "fcgi/execution/environment.h"
#include "fcgi/execution/execution.h"

struct entry {
	struct bytes name, code, completion;
	json_object *answers;
	bool has_no_code; /* so nothing has to run */
};

static bool check_entry(struct validation *validation, const struct entry *entry, const struct exam *exam)
{
	bool model_only = !exam->program.language,
	     has_code = entry->code.data || (entry->completion.data && !model_only);

	validation_enter(validation, model_only ? "answers" : "code");
	if (model_only ? !entry->answers : !has_code)
		validation_report(validation, "missing", NULL, NULL, "Field required: this challenge %s",
				  model_only ? "is model-only" : "runs code");
	else if (entry->answers && has_code)
		validation_report(validation, "value_error", NULL, NULL, "Send either code or answers");
	else if (model_only && json_object_array_length(entry->answers) != exam->case_count)
		validation_report(validation, "value_error", entry->answers, NULL,
				  "List should have %zu items, one for each task", exam->case_count);
	validation_leave(validation);
	return !validation->problems;
}

/* A task with args expects a JSON value. Any other expects text, which a number or a boolean may stand for. */
static bool is_answer(struct work *work, const struct exam *exam, const struct judge_case *test, json_object *answer,
		      struct bytes given)
{
	if (test->kind != CASE_FUNCTION && !answer)
		return false;
	int right = answer_compare(&exam->comparison, test, given, NULL);

	work->validation.arena.failed |= right < 0;
	return right > 0;
}

static void draft_answer(struct work *work, struct new_episode *episode, const struct exam *exam, size_t index,
			 json_object *answer)
{
	const struct judge_case *test = &exam->cases[index];
	struct new_task *drafted = &episode->tasks[index];
	auto_json json_object *output = json_object_new_object(), *own = json_pair("answer", json_object_get(answer));

	drafted->input = drafting_json(work, answer);
	bool is_text = test->kind != CASE_FUNCTION && json_object_is_type(answer, json_type_string);
	struct bytes given = is_text ? json_bytes(answer) : drafted->input;
	bool right = is_answer(work, exam, test, answer, given);
	struct case_outcome outcome = {.verdict = right ? VERDICT_ACCEPTED : VERDICT_WRONG_ANSWER};
	auto_free struct witness *witness =
		work->notes.keep == KEEP_NONE ? NULL : witness_take(test, given, &outcome, witness_share(1));

	outcome.witness = witness;
	decided_task(work, episode, index,
		     &(struct decision){outcome.verdict, 1, {.cases = test, .outcomes = &outcome, .count = 1}, own});
	/* A right answer to a hidden case is what that case expects. */
	if (!test->hidden)
		output_put_text(output, "answer", given);
	if (test->hidden || !right)
		output_put_case(output, work->config, test);
	drafted->output = drafting_json(work, output);
}

static void draft_without_code(struct work *work, struct new_episode *episode, const struct entry *entry, size_t index)
{
	struct decision decision = {VERDICT_NO_CODE, 1,
				    .evidence = {.completion = entry->completion, .message = DECIDED_NO_CODE}};

	if (index)
		decided_as_first(work, episode, index);
	else
		decided_task(work, episode, index, &decision);
}

static void draft_case(struct work *work, struct new_episode *episode, const struct challenge *challenge,
		       const struct entry *entry, size_t index)
{
	const struct exam *exam = &challenge->exam;
	const struct judge_case *test = &exam->cases[index];
	json_object *item = json_object_array_get_idx(challenge->tasks, index),
		    *id = json_object_object_get(item, "id");
	auto_json json_object *position = json_object_new_int64((int64_t)index);
	struct new_task *drafted = &episode->tasks[index];

	drafted->id = drafting_json(work, id ? id : position);
	drafted->stake = test->stake;
	if (!exam->program.language) {
		draft_answer(work, episode, exam, index, json_object_array_get_idx(entry->answers, index));
		return;
	}
	drafted->input = drafting_json(work, item);
	if (entry->has_no_code) {
		draft_without_code(work, episode, entry, index);
		return;
	}
	drafted->language = exam->program.language->id;
	drafted->max_price_micros = task_max_price(work->config, exam, index, 1);
}

/* They outlive the challenge's JSON, which their ids lie in. */
static void draft_groups(struct work *work, struct new_episode *episode, const struct exam *exam)
{
	struct arena *arena = &work->validation.arena;
	struct score_group *groups = exam->group_count ? arena_array(arena, exam->group_count, sizeof *groups) : NULL;

	episode->groups = groups;
	episode->group_count = groups ? exam->group_count : 0;
	for (size_t i = 0; i < episode->group_count; i++) {
		groups[i] = exam->groups[i];
		groups[i].id = bytes_of(text_string(arena, groups[i].id));
	}
}

/* Settles the entry's code and the exam's language. */
static bool take_code(struct work *work, json_object *body, struct entry *entry, struct exam *exam)
{
	struct validation *validation = &work->validation;

	if (!exam->program.language)
		return true;
	if (!languages_choose(validation, body, exam, !entry->code.data))
		return false;
	struct bytes found = entry->code;

	if (!found.data) {
		found = completion_read(&validation->arena, &work->config->languages, entry->completion, exam);
		entry->code = exam->program.code;
	}
	entry->has_no_code = drafting_is_blank(found);
	return true;
}

/* For the records of tasks that do not run. No route would repeat one of those alone. */
static void take_notes(struct work *work, const struct entry *entry)
{
	auto_json json_object *request = json_pair("challenge", json_text(entry->name));

	work->notes.subject.problem = entry->name.data;
	keeping_take_request(work, &work->notes, NULL, request);
}

bool draft_of_challenge(struct work *work, json_object *body, struct new_episode *episode)
{
	static const struct field fields[] = {
		{"challenge", field_string, offsetof(struct entry, name), true},
		{"code", field_code, offsetof(struct entry, code), false},
		{"completion", field_code, offsetof(struct entry, completion), false},
		{"answers", field_array, offsetof(struct entry, answers), false},
		{0},
	};
	struct challenge challenge = {0};
	struct exam *exam = &challenge.exam;
	auto_json json_object *stored = NULL;
	struct entry entry = {0};
	struct error why = {
		.text = "The challenge no longer suits the server's configuration; PUT it again to see why"};

	if (!fields_read(&work->validation, body, fields, &entry) || !challenge_load(work, entry.name, &stored))
		return false;
	if (!challenge_read(&work->validation, stored, &challenge))
		return drafting_refuse_runtime(work, &why);
	if (!check_entry(&work->validation, &entry, exam) || !take_code(work, body, &entry, exam))
		return false;
	if (exam->program.language && !work_use_environment(work, exam->program.environment, exam->program.language))
		return false;
	if (!challenge_is_available(work, &challenge, &why))
		return drafting_refuse_runtime(work, &why);
	if (!drafting_is_within_limits(work, exam) ||
	    !drafting_make_tasks(work, episode, exam->case_count, challenge.pass_score))
		return false;
	take_notes(work, &entry);
	for (size_t i = 0; i < exam->case_count; i++)
		draft_case(work, episode, &challenge, &entry, i);
	draft_groups(work, episode, exam);
	/* What the tasks share is the challenge without them and their groups, and the code. */
	json_object_object_del(stored, "tasks");
	json_object_object_del(stored, "groups");
	json_put(stored, "memory_limit_MB", json_object_new_int64(exam->program.memory_bytes / MIB));
	languages_settle(exam, stored);
	json_put(stored, "code", entry.code.data ? json_text(entry.code) : NULL);
	episode->challenge = entry.name.data;
	episode->input = drafting_json(work, stored);
	return drafting_has_memory(work);
}
