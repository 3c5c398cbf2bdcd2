/* The draft of a dataset's episode. */
#include "core/base/clock.h"
#include "datasets/problem/rows.h"
#include "datasets/submit/client_code.h"
#include "fcgi/episodes/challenge.h"
#include "fcgi/episodes/decided.h"
#include "fcgi/episodes/drafting.h"
#include "fcgi/execution/execution.h"
#include "fcgi/execution/notes.h"

/* Times max_cases, so that a benchmark fits with several samples of each problem. */
#define COMPLETIONS_PER_CASE 10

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

/* False if it has to run. */
static bool decide_row(struct work *work, struct new_episode *episode, size_t position,
		       const struct dataset_request *parsed, const struct plan *plan)
{
	bool has_no_code = plan->no_code || drafting_is_blank(parsed->completion), has_cases = plan_runs_cases(plan);

	if (!has_no_code && plan->family != FAMILY_TEXT && !plan->objection)
		return false;

	auto_json json_object *own = json_pair("id", json_object_get(parsed->id));
	struct decision decision = {
		has_no_code       ? VERDICT_NO_CODE
		: plan->objection ? VERDICT_WRONG_ANSWER
				  : VERDICT_ACCEPTED,
		/* A pickled row's cases have not been read. */
		has_cases ? (int64_t)plan->exam.case_count ?: UNMEASURED : 1,
		{.completion = parsed->completion,
		 .extracted = plan->extracted_code,
		 .message = has_no_code ? DECIDED_NO_CODE : plan->objection},
		own,
	};

	json_put(own, "completion", json_text(parsed->completion));
	notes_name_problem(work, parsed->id);
	decided_task(work, episode, position, &decision);
	return true;
}

static bool draft_row(struct work *work, struct new_episode *episode, size_t position, struct dataset_request *parsed)
{
	struct new_task *drafted = &episode->tasks[position];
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
	*drafted = (struct new_task){drafting_json(work, parsed->id), drafting_json(work, input),
				     .problem = parsed->problem.version};
	size_t count = plan_row(work, parsed, &plan);

	if (!work_accepts(work, &parsed->problem))
		return false;
	if (decide_row(work, episode, position, parsed, &plan))
		return true;
	if (!(exam->program.language = language_find(&work->config->languages, plan.language))) {
		error_set(&why, 0, "no toolchain is set up for %.40s", plan.language);
		return drafting_refuse_runtime(work, &why);
	}
	if (!exam_can_run(work, exam, &why))
		return drafting_refuse_runtime(work, &why);
	drafted->language = exam->program.language->id;
	drafted->max_price_micros = task_max_price(work->config, exam, 0, count);
	return drafting_is_within_limits(work, exam);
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
	if (!work_accepts(work, problem) ||
	    !drafting_make_tasks(work, episode, json_object_array_length(parsed.results), 1))
		return false;
	if (!sandboxes_are_available(work, &why))
		return drafting_refuse_runtime(work, &why);
	episode->dataset = text_string(&work->validation.arena, bytes_of(problem->dataset.name));
	json_put(shared, "dataset", json_word(problem->dataset.name));
	json_put(shared, "config", json_object_get(json_object_object_get(body, "config")));
	work->notes.subject.dataset = episode->dataset;
	keeping_take_request(work, &work->notes, "submit", shared);
	for (size_t i = 0; i < episode->task_count; i++) {
		fields_read(&work->validation, json_object_array_get_idx(parsed.results, i), completion_fields,
			    &parsed);
		if (!draft_row(work, episode, i, &parsed))
			return false;
		/* Only one row is in memory at a time. */
		budget_try(&work->held, held_bytes);
	}
	json_put(shared, "type", json_word(problem->dataset.class->type));
	json_put(shared, "memory_bytes", json_object_new_int64(work->allowance.job.memory_bytes));
	episode->input = drafting_json(work, shared);
	return drafting_has_memory(work);
}
