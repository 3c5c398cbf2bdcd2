#include "fcgi/episodes/draft.h"

#include "core/base/clock.h"
#include "core/base/pattern.h"
#include "datasets/judge/answer.h"
#include "datasets/judge/completion.h"
#include "datasets/problem/rows.h"
#include "datasets/submit/client_code.h"
#include "fcgi/episodes/challenge.h"
#include "fcgi/episodes/languages.h"
#include "fcgi/episodes/output.h"
#include "fcgi/execution/environment.h"
#include "fcgi/execution/execution.h"

#define NO_CODE_MESSAGE "the answer holds no code"
/* Times max_cases, so that a benchmark fits with several samples of each problem. */
#define COMPLETIONS_PER_CASE 10

int64_t draft_max_task_us(const struct work *work)
{
	int64_t own = work->caller.account.settings.max_task_us;

	return min64(own < 0 ? INT64_MAX : own, work->allowance.most_us);
}

bool draft_is_allowed(struct work *work)
{
	return work->caller.account.settings.allow_new_episodes ||
	       work_deny(work, DENIAL_FORBIDDEN, "episodes_disabled",
			 "This account's settings do not allow new episodes");
}

static bool is_within_limits(struct work *work, const struct exam *exam)
{
	return !exam->program.language || work_within_limits(work, &exam->program, draft_max_task_us(work));
}

bool draft_suits_account(const struct work *work, const struct exam *exam, struct error *why)
{
	struct work trial = {.config = work->config, .caller = work->caller, .allowance = work->allowance};

	if (draft_is_allowed(&trial) && is_within_limits(&trial, exam))
		return true;
	error_set(why, 0, "%s", trial.detail);
	return false;
}

static struct bytes keep_json(struct work *work, json_object *value)
{
	struct bytes text = json_serialise(value);
	struct buffer copy = {.failed = !text.data};

	buffer_append(&copy, text.data, text.size);
	return arena_keep(&work->validation.arena, &copy);
}

static bool has_memory(struct work *work)
{
	return !work->validation.arena.failed || work_out_of_memory(work);
}

static bool make_tasks(struct work *work, struct new_episode *episode, size_t count, double pass_score)
{
	episode->tasks = arena_array(&work->validation.arena, count, sizeof *episode->tasks);
	episode->task_count = count;
	episode->pass_score = pass_score;
	return has_memory(work);
}

static bool refuse_runtime(struct work *work, const struct error *why)
{
	return work_deny(work, DENIAL_UNAVAILABLE, "runtime_unavailable", "%s", why->text);
}

/* Also of the spaces and the byte-order mark that come with text from a web page or an empty file. */
static bool is_blank(struct bytes code)
{
	return pattern_matches("^(?:\\s++|\\xc2\\xa0|\\xe2\\x80[\\x80-\\x8d]|\\xe3\\x80\\x80|\\xef\\xbb\\xbf)*+\\z",
			       code);
}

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
	bool as_text = test->kind != CASE_FUNCTION;

	if (as_text && !answer)
		return false;
	int right = answer_compare(
		&exam->comparison, test,
		as_text && json_object_is_type(answer, json_type_string) ? json_bytes(answer) : given, NULL);

	work->validation.arena.failed |= right < 0;
	return right > 0;
}

/* For a task that needs no sandbox, and so is free. `message` may be NULL. */
static void decide_now(struct work *work, struct new_task *drafted, enum verdict verdict, const char *message)
{
	auto_json json_object *output = message ? json_pair("message", json_word(message)) : NULL;

	drafted->verdict = verdict_name(verdict);
	if (output)
		drafted->output = keep_json(work, output);
}

static void draft_answer(struct work *work, const struct exam *exam, const struct judge_case *test, json_object *answer,
			 struct new_task *drafted)
{
	auto_json json_object *output = json_object_new_object();

	drafted->input = keep_json(work, answer);
	bool right = is_answer(work, exam, test, answer, drafted->input),
	     is_text = test->kind != CASE_FUNCTION && json_object_is_type(answer, json_type_string);

	drafted->verdict = verdict_name(right ? VERDICT_ACCEPTED : VERDICT_WRONG_ANSWER);
	/* A right answer to a hidden case is what that case expects. */
	if (!test->hidden)
		output_put_text(output, "answer", is_text ? json_bytes(answer) : drafted->input);
	if (test->hidden || !right)
		output_put_case(output, work->config, test);
	drafted->output = keep_json(work, output);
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

	drafted->id = keep_json(work, id ? id : position);
	drafted->stake = test->stake;
	if (!exam->program.language) {
		draft_answer(work, exam, test, json_object_array_get_idx(entry->answers, index), drafted);
		return;
	}
	drafted->input = keep_json(work, item);
	if (entry->has_no_code) {
		decide_now(work, drafted, VERDICT_NO_CODE, NO_CODE_MESSAGE);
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
	entry->has_no_code = is_blank(found);
	return true;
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
		return refuse_runtime(work, &why);
	if (!check_entry(&work->validation, &entry, exam) || !take_code(work, body, &entry, exam))
		return false;
	if (exam->program.language && !work_use_environment(work, exam->program.environment, exam->program.language))
		return false;
	if (!challenge_is_available(work, &challenge, &why))
		return refuse_runtime(work, &why);
	if (!is_within_limits(work, exam) || !make_tasks(work, episode, exam->case_count, challenge.pass_score))
		return false;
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
	episode->input = keep_json(work, stored);
	return has_memory(work);
}

/* The limits that evaluation_run() will give the row's jobs. A pickled row's cases are not known until a sandbox has
 * read it, so it is priced as max_cases of them. */
static size_t plan_row(const struct work *work, struct dataset_request *parsed, struct plan *plan)
{
	struct problem *problem = &parsed->problem;
	const struct problem_options *options = &problem->options;
	struct job *job = &plan->exam.program;
	size_t count = (size_t)work->config->max_cases;
	int64_t checker_us = min64(CHECKER_US, work->allowance.most_us);

	if (client_code_is_pickled(problem)) {
		*plan = (struct plan){.family = FAMILY_CASES, .language = LANGUAGE_DEFAULT};
		job->run_us = problem->dataset.class->run_seconds * SECOND_US;
	} else {
		catalog_plan(problem, &(struct answer){parsed->completion, NULL}, plan);
		count = plan->family == FAMILY_CASES ? plan->exam.case_count : 1;
	}
	job->run_us = options->run_us ? options->run_us : job->run_us;
	job->compile_us = options->compile_us ? options->compile_us : min64(job->compile_us, work->allowance.most_us);
	job->memory_bytes = job->memory_bytes ?: work->allowance.job.memory_bytes;
	exam_limit_checkers(&plan->exam, checker_us, checker_us,
			    max64(job->memory_bytes, work->allowance.job.memory_bytes));
	return count;
}

static bool draft_row(struct work *work, struct dataset_request *parsed, struct new_task *drafted)
{
	auto_json json_object *input = json_object_new_object();
	struct plan plan = {0};
	struct exam *exam = &plan.exam;
	struct error why;

	dataset_request_load_row(parsed);
	if (!work_accepts(work, &parsed->problem))
		return false;
	/* The task names its problem: by its version, or by its id if it is built in. */
	if (parsed->problem.version)
		json_put(input, "version", json_object_new_int64(parsed->problem.version));
	else
		json_put(input, "id", json_object_get(parsed->id));
	json_put(input, "completion", json_text(parsed->completion));
	*drafted = (struct new_task){keep_json(work, parsed->id), keep_json(work, input),
				     .problem = parsed->problem.version};
	size_t count = plan_row(work, parsed, &plan);

	if (!work_accepts(work, &parsed->problem))
		return false;
	if (plan.no_code || is_blank(parsed->completion)) {
		decide_now(work, drafted, VERDICT_NO_CODE, NO_CODE_MESSAGE);
		return true;
	}
	if (plan.family == FAMILY_TEXT || plan.objection) {
		decide_now(work, drafted, plan.objection ? VERDICT_WRONG_ANSWER : VERDICT_ACCEPTED, plan.objection);
		return true;
	}
	if (!(exam->program.language = language_find(&work->config->languages, plan.language))) {
		error_set(&why, 0, "no toolchain is set up for %.40s", plan.language);
		return refuse_runtime(work, &why);
	}
	if (!exam_can_run(work, exam, &why))
		return refuse_runtime(work, &why);
	drafted->language = exam->program.language->id;
	drafted->max_price_micros = task_max_price(work->config, exam, 0, count);
	return is_within_limits(work, exam);
}

static void field_completions(struct validation *validation, json_object *value, void *target)
{
	json_object **array = target;
	int64_t most = COMPLETIONS_PER_CASE * validation->config->max_cases;

	field_array(validation, value, array);
	size_t count = *array ? json_object_array_length(value) : 0;

	if (*array && (count == 0 || count > (size_t)most))
		validation_report(validation, count ? "too_long" : "too_short", NULL, NULL,
				  "List should have from 1 to %lld items, not %zu", (long long)most, count);
	for (size_t i = 0; i < count; i++) {
		validation_enter_index(validation, i);
		fields_read(validation, json_object_array_get_idx(value, i), completion_fields,
			    &(struct dataset_request){0});
		validation_leave(validation);
	}
}

bool draft_of_dataset(struct work *work, json_object *body, struct new_episode *episode)
{
	static const struct field fields[] = {DATASET_FIELD("completions", field_completions, results, true), {0}};
	auto_dataset_request struct dataset_request parsed = {0};
	auto_json json_object *shared = json_object_new_object();
	struct problem *problem = &parsed.problem;
	size_t held_bytes = work->held.bytes;
	struct error why;

	if (!work_read_dataset(work, body, fields, &parsed))
		return false;
	if (parsed.provided || problem->options.extract_logic.size)
		problem_refuse(problem, REFUSAL_OPTIONS, "an episode takes no provided_data or custom_extract_logic");
	if (!work_accepts(work, problem) || !make_tasks(work, episode, json_object_array_length(parsed.results), 1))
		return false;
	if (!sandboxes_are_available(work, &why))
		return refuse_runtime(work, &why);
	for (size_t i = 0; i < episode->task_count; i++) {
		fields_read(&work->validation, json_object_array_get_idx(parsed.results, i), completion_fields,
			    &parsed);
		if (!draft_row(work, &parsed, &episode->tasks[i]))
			return false;
		/* Only one row is in memory at a time. */
		budget_try(&work->held, held_bytes);
	}
	json_put(shared, "dataset", json_word(problem->dataset.name));
	json_put(shared, "type", json_word(problem->dataset.class->type));
	json_put(shared, "memory_bytes", json_object_new_int64(work->allowance.job.memory_bytes));
	json_put(shared, "config", json_object_get(json_object_object_get(body, "config")));
	episode->dataset = text_string(&work->validation.arena, bytes_of(problem->dataset.name));
	episode->input = keep_json(work, shared);
	return has_memory(work);
}
