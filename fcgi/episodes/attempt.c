#include "fcgi/episodes/attempt.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "datasets/classes/catalog.h"
#include "datasets/judge/report.h"
#include "datasets/submit/evaluation.h"
#include "fcgi/episodes/challenge.h"
#include "fcgi/episodes/output.h"
#include "fcgi/execution/judgement.h"

struct ending {
	enum verdict verdict;
	enum reason reason;
	json_object *output;
	double partial_score;
	struct judgement judgement;
	json_object *kept; /* its result, if the episode asks for that */
};

struct relay {
	job_finished *finished;
	void *context;
	size_t whole; /* the jobs that came to an end of their own */
};

static bool count_and_relay(void *context, size_t index, struct result *result)
{
	struct relay *relay = context;

	relay->whole += result_reason(result) != REASON_CANCELLED;
	return !relay->finished || relay->finished(relay->context, index, result);
}

static void run_jobs(void *context, const struct job *jobs, struct result *results, size_t count,
		     job_finished *finished, void *finished_context)
{
	struct attempt_run *run = context;
	struct relay relay = {finished, finished_context, 0};

	if (work_is_abandoned(&run->work))
		for (size_t i = 0; i < count; i++)
			results[i] = (struct result){.cancelled = true};
	else
		execution_run(&run->execution, jobs, results, count, count_and_relay, &relay);
	run->interrupted |= relay.whole < count && work_is_abandoned(&run->work);
}

static bool admit(void *context, const struct language *language)
{
	const struct attempt_run *run = context;
	struct error err;

	return execution_can_run(&run->work, language, &err) || err.code == EAGAIN;
}

/* `test` is NULL where the tests are part of the program. */
static void describe(struct ending *ending, const struct config *config, const struct judge_case *test,
		     const struct case_outcome *outcome)
{
	if (!outcome->result.faulted)
		ending->reason = result_reason(&outcome->result);
	output_put_outcome(ending->output, outcome, test && test->hidden);
	if (test && (test->hidden || outcome->verdict != VERDICT_ACCEPTED))
		output_put_case(ending->output, config, test);
}

static void note_result(const struct work *work, struct ending *ending, struct judgement judgement,
			struct evidence evidence)
{
	ending->judgement = judgement;
	ending->kept = work->notes.keep == KEEP_NONE ? NULL : evidence_describe(&evidence);
}

static void judge_case(struct attempt_run *run, json_object *shared, json_object *input, struct ending *ending)
{
	struct challenge challenge = {0};
	json_object *tasks = json_object_new_array();
	struct case_outcome outcome;

	json_object_array_add(tasks, json_object_get(input));
	json_put(shared, "tasks", tasks);
	keeping_take_request(&run->work, &run->work.notes, "challenge", shared);
	if (!challenge_read(&run->work.validation, shared, &challenge))
		return;
	challenge.exam.program.code = json_bytes(json_object_object_get(shared, "code"));
	challenge.exam.witness_bytes = keeping_witness_bytes(&run->work, 1);
	judge_run(&(struct runner){run_jobs, run}, &challenge.exam, &outcome);
	note_result(&run->work, ending, judgement_of(&challenge.exam, &outcome),
		    evidence_of_exam(&challenge.exam, &outcome));
	ending->verdict = outcome.verdict;
	ending->partial_score = outcome.verdict == VERDICT_WRONG_ANSWER ? outcome.partial_score : 0;
	describe(ending, run->work.config, challenge.exam.cases, &outcome);
	judge_outcomes_free(&outcome, 1);
}

/* As in load_inputs(), it waits as long as it takes, and empty-handed. What it has read by then is small. */
static void wait_for_room(struct problem *problem, size_t bytes)
{
	struct attempt_run *run = problem->owner;
	size_t total = run->work.held.bytes + bytes;

	while (!budget_hold(&run->work.held, total, clock_now_us()))
		budget_try(&run->work.held, 0);
}

/* The episode holds the version that it began with, whatever has become of the dataset. */
static void load_row(struct attempt_run *run, struct bytes type, json_object *input, struct dataset_request *parsed)
{
	struct problem *problem = &parsed->problem;
	int64_t version = json_object_get_int64(json_object_object_get(input, "version"));

	catalog_lookup(parsed->name, &problem->dataset);
	catalog_use(&problem->dataset, catalog_class(type));
	problem->store = run->work.store;
	problem->reserve = wait_for_room;
	problem->owner = run;
	parsed->id = json_object_object_get(input, "id");
	if (!problem->dataset.class) {
		problem_refuse(problem, REFUSAL_FAULT, "there is no longer a class %.*s", SHOWN(type));
	} else if (version) {
		rows_load_version(problem, version);
	} else if (parsed->id) {
		dataset_request_load_row(parsed);
	} else {
		/* Before problems had versions, each task had a copy of its row. */
		problem->row = json_object_get(json_object_object_get(input, "row"));
		problem->as_released = true;
	}
	problem->reserve = NULL;
}

static double row_score(const struct evaluation *evaluation)
{
	const struct exam *exam = &evaluation->plan.exam;
	bool scored = evaluation->outcome_count == exam->case_count && report_is_scored(exam);

	return scored && evaluation->verdict != VERDICT_CHECKER_ERROR ? exam_score(exam, evaluation->outcomes, NULL)
								      : 0;
}

/* `submit` has to refuse a problem whose checker is broken, but an item has a verdict for that. */
static bool has_verdict(struct problem *problem, const struct evaluation *evaluation)
{
	if (!problem_refused(problem))
		return evaluation->outcomes;
	return evaluation->concluded && evaluation->verdict == VERDICT_CHECKER_ERROR &&
	       problem->refusal == REFUSAL_ROW && !problem->arena.failed;
}

/* By the case that decided it, or else the first. */
static void describe_row(struct ending *ending, const struct config *config, const struct evaluation *evaluation)
{
	const struct plan *plan = &evaluation->plan;
	const struct case_outcome *deciding = judge_summarise(evaluation->outcomes, evaluation->outcome_count).deciding;
	int64_t index = deciding ? deciding - evaluation->outcomes : 0;
	bool has_cases = plan_runs_cases(plan);

	describe(ending, config, has_cases ? &plan->exam.cases[index] : NULL, &evaluation->outcomes[index]);
	if (deciding && has_cases)
		json_put(ending->output, "case", json_object_new_int64(index));
	else if (deciding && plan->tests.size)
		output_put_text(ending->output, "test", plan->tests);
	if (deciding && plan->extracted_code.size)
		output_put_text(ending->output, "extracted_code", plan->extracted_code);
	if (evaluation->message)
		output_put_text(ending->output, "message", bytes_of(evaluation->message));
}

static void keep_as_submission(struct attempt_run *run, json_object *shared, json_object *input)
{
	auto_json json_object *body = json_pair("dataset", json_object_get(json_object_object_get(shared, "dataset")));

	json_put(body, "id", json_word(run->execution.record.subject.problem));
	json_put(body, "completion", json_object_get(json_object_object_get(input, "completion")));
	json_put(body, "config", json_object_get(json_object_object_get(shared, "config")));
	keeping_take_request(&run->work, &run->work.notes, "submit", body);
}

static void judge_row(struct attempt_run *run, json_object *shared, json_object *input, struct ending *ending)
{
	auto_dataset_request struct dataset_request parsed = {.problem.config = run->work.config};
	auto_evaluation struct evaluation evaluation = {.undescribed = true,
							.witnessed = run->work.notes.keep != KEEP_NONE};
	struct bytes completion = json_bytes(json_object_object_get(input, "completion"));
	struct problem *problem = &parsed.problem;
	struct sandboxes sandboxes = {{run_jobs, run},
				      admit,
				      run->work.allowance.most_us,
				      json_object_get_int64(json_object_object_get(shared, "memory_bytes")),
				      .max_memory_mb = run->work.allowance.most_mb};

	keep_as_submission(run, shared, input);
	if (!fields_read(&run->work.validation, shared, dataset_fields, &parsed))
		return;
	load_row(run, json_bytes(json_object_object_get(shared, "type")), input, &parsed);
	if (!problem_refused(problem))
		evaluation_run(problem, &sandboxes, completion, &evaluation);
	note_result(&run->work, ending, judgement_of_evaluation(problem, &evaluation),
		    judgement_evidence(&evaluation, completion));
	if (!has_verdict(problem, &evaluation)) {
		ending->verdict = work_is_abandoned(&run->work) && !run->execution.faulted ? VERDICT_SKIPPED
											   : VERDICT_SANDBOX_ERROR;
		output_put_text(ending->output, "message", bytes_of(problem->why.text));
		return;
	}
	ending->verdict = evaluation.verdict;
	ending->partial_score = row_score(&evaluation);
	describe_row(ending, run->work.config, &evaluation);
}

struct input_key {
	const char *episode;
	int64_t position;
};

static int read_input(const struct work *work, const void *key, struct buffer *text, struct error *err)
{
	const struct input_key *input = key;

	return episode_input(work->store, input->episode, input->position, text, err);
}

/* Waits for room as long as it takes. Each try starts empty-handed, or two tasks could wait for each other. */
static void load_inputs(struct attempt_run *run, json_object **shared, json_object **input)
{
	struct input_key own = {run->episode.id, EPISODE_OWN_TEXT},
			 task = {run->episode.id, run->execution.record.task};
	struct work *work = &run->work;
	struct error err;

	do {
		json_release(shared);
		budget_try(&work->held, 0);
		work->arrived_us = clock_now_us();
		if (stored_load(work, read_input, &own, shared, &err) >= 0 &&
		    stored_load(work, read_input, &task, input, &err) >= 0)
			return;
	} while (err.code == EBUSY);
	log_line("%s: %s", run->episode.id, err.text);
}

static void judge(struct attempt_run *run, struct ending *ending)
{
	auto_json json_object *shared = NULL, *input = NULL;

	load_inputs(run, &shared, &input);
	if (shared && input)
		(run->episode.of_dataset ? judge_row : judge_case)(run, shared, input, ending);
	if (!shared || !input || run->work.validation.problems)
		output_put_text(ending->output, "message",
				bytes_of("the task cannot be read, or no longer suits the server's configuration"));
}

void attempt_run(struct attempt_run *run)
{
	auto_json json_object *output = json_object_new_object();
	struct ending ending = {VERDICT_SANDBOX_ERROR, REASON_NONE, output, .kept = NULL};
	struct execution_record *record = &run->execution.record;
	auto_arena struct arena kept = {0};
	struct error err;

	run->work.episode = run->episode.id;
	judge(run, &ending);
	/* A test whose program was stopped under it may well have failed, and that is no verdict. */
	bool faulted = ending.verdict == VERDICT_SANDBOX_ERROR,
	     cancelled = ending.verdict == VERDICT_SKIPPED || run->interrupted;

	execution_conclude(&run->execution, faulted, cancelled ? REASON_CANCELLED : ending.reason);
	if (!cancelled)
		record->judgement = faulted ? judgement_of_fault() : ending.judgement;
	keeping_seal(&kept, run->work.config, &run->work.notes, &(struct evidence){.described = ending.kept}, record);
	json_release(&ending.kept);
	run->attempt.verdict = faulted || cancelled ? NULL : verdict_name(ending.verdict);
	run->attempt.partial_score = ending.partial_score;
	run->attempt.output = json_serialise(output);
	for (bool logged = false; attempt_finish(run->work.store, &run->attempt, &err) < 0; logged = true) {
		if (!logged)
			log_line("%s: %s", run->work.id, err.text);
		clock_sleep_us(SECOND_US);
		/* A disk may have room for the rest. */
		keeping_give_up(record);
	}
	buffer_free(&run->attempt.subject);
	work_close(&run->work);
}
