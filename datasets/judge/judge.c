/* Takes the cases through their stages, a batch of jobs at a time. Each is judged as its jobs end, so that only
 * the output to be kept stays in memory. */
#include "datasets/judge/judge.h"

#include "core/base/scope.h"
#include "datasets/judge/answer.h"
#include "datasets/judge/case_data.h"
#include "datasets/judge/checker.h"
#include "datasets/judge/completion.h"
#include "datasets/judge/harness.h"
#include "datasets/judge/signature/driver.h"
#include "datasets/judge/witness.h"

/* Answers wait whole for their checker, so only this many are produced at a time. */
#define CHECKED_AT_ONCE 32
/* A right answer may be this many times as long as the expected one: by CRLF, blanks, more digits or JSON's escapes. */
#define OUTPUT_SLACK 4
/* A batch ends once it has this many cases with stored texts mapped, or has copied this much of them. */
#define STORED_AT_ONCE 256
#define COPIED_AT_ONCE_BYTES (16 * MIB)
/* Shorter output is not worth a mapping. */
#define LEAST_HELD_BYTES 65536

enum stage {
	STAGE_TO_RUN,
	STAGE_RUNNING,
	STAGE_TO_CHECK,
	STAGE_CHECKING,
	STAGE_DONE,
};

struct progress {
	enum stage stage;
	struct judge_case test; /* the exam's, with its lines tidied */
	struct case_data data;
	size_t first_job; /* in the current batch */
	struct harness harness;
	struct checker_call call;
};

struct trial {
	const struct exam *exam;
	struct case_outcome *outcomes;
	struct progress *progress;
	size_t accepted_prefix; /* the cases before this one are all accepted */

	struct job *jobs;
	struct result *results;
	size_t *job_cases, job_count;
};

static void outcome_free(struct case_outcome *outcome)
{
	result_free(&outcome->result);
	buffer_free(&outcome->returned);
	buffer_free(&outcome->message);
	buffer_free(&outcome->restored);
	buffer_free(&outcome->unapplied);
	free(outcome->witness);
	outcome->witness = NULL;
}

void judge_outcomes_free(struct case_outcome *outcomes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		outcome_free(&outcomes[i]);
}

void judge_out_of_memory(struct case_outcome *outcome)
{
	outcome->verdict = VERDICT_SANDBOX_ERROR;
	outcome->result.faulted = true;
	error_set(&outcome->result.fault, ENOMEM, "judge a case");
}

static struct bytes answer_of(const struct progress *progress, const struct case_outcome *outcome)
{
	if (progress->test.kind == CASE_FUNCTION || outcome->answered_in_file)
		return buffer_bytes(&outcome->returned);
	if (progress->data.texts[TEXT_OF_ANSWER].bytes.size)
		return progress->data.texts[TEXT_OF_ANSWER].bytes;
	return buffer_bytes(&outcome->result.run.out);
}

static void compare_answer(const struct exam *exam, struct progress *progress, struct case_outcome *outcome)
{
	struct comparison comparison = exam->comparison;

	comparison.now_and_then = case_data_release;
	comparison.context = &progress->data;
	bool locates = !progress->test.hidden || exam->witness_bytes;
	int right = answer_compare(&comparison, &progress->test, answer_of(progress, outcome),
				   locates ? &outcome->difference : NULL);

	if (right < 0)
		judge_out_of_memory(outcome);
	else if (!right)
		outcome->verdict = VERDICT_WRONG_ANSWER;
}

/* `keep` is 0 for no limit. */
static void shorten(struct case_outcome *outcome, struct buffer *text, size_t keep)
{
	if (keep && text->size > keep) {
		struct buffer kept = {0};

		buffer_append(&kept, text->data, keep);
		buffer_free(text);
		*text = kept;
		outcome->truncated = true;
	}
	if (text->failed)
		judge_out_of_memory(outcome);
}

static void take_witness(const struct exam *exam, const struct progress *progress, struct case_outcome *outcome)
{
	bool has_answer = progress->test.kind != CASE_ASSERTION;

	outcome->witness = witness_take(&progress->test, has_answer ? answer_of(progress, outcome) : (struct bytes){0},
					outcome, exam->witness_bytes);
}

static void conclude(struct trial *trial, size_t index)
{
	struct case_outcome *outcome = &trial->outcomes[index];
	struct result *result = &outcome->result;
	struct buffer *texts[] = {&result->run.out, &result->run.err, &outcome->returned, &outcome->message};
	size_t keep = trial->exam->keep_output_bytes;

	if (trial->exam->witness_bytes)
		take_witness(trial->exam, &trial->progress[index], outcome);
	if (trial->exam->cases[index].hidden)
		outcome->difference = (struct difference){0};
	for (size_t i = 0; i < COUNT(texts); i++) {
		/* A checker error's message quotes nothing of a hidden case. */
		bool safe = texts[i] == &outcome->message && outcome->verdict == VERDICT_CHECKER_ERROR;

		if (trial->exam->cases[index].hidden && !safe)
			buffer_free(texts[i]);
		shorten(outcome, texts[i], keep);
	}
	/* Every case has a copy of the same compiler messages. */
	shorten(outcome, &result->compile.out, index > 0 ? keep : 0);
	shorten(outcome, &result->compile.err, index > 0 ? keep : 0);
	buffer_free(&result->fetched);
	outcome->truncated |= trial->progress[index].data.texts[TEXT_OF_ANSWER].file.size && result->run.out.size;
	case_data_close(&trial->progress[index].data);
	trial->progress[index].stage = STAGE_DONE;
}

/* Every comparison with NaN is false, so a checker that tests `abs(got - want) > bound` would accept it. */
static bool would_surprise_checker(const struct judge_case *test, struct bytes answer)
{
	return test->kind == CASE_FUNCTION && compare_json_has_non_finite(answer) &&
	       !compare_json_has_non_finite(test->input) && !compare_json_has_non_finite(test->expected);
}

static void read_run(struct trial *trial, size_t index)
{
	const struct exam *exam = trial->exam;
	struct progress *progress = &trial->progress[index];
	const struct judge_case *test = &progress->test;
	struct case_outcome *outcome = &trial->outcomes[index];
	enum harness_status status =
		harness_read(&progress->harness, test, &trial->results[progress->first_job], outcome);

	if (case_data_take_answer(&progress->data, &outcome->result.run, &outcome->result.fault) < 0) {
		outcome->verdict = VERDICT_SANDBOX_ERROR;
		outcome->result.faulted = true;
		conclude(trial, index);
	} else if (status == HARNESS_RUN_AGAIN) {
		*outcome = (struct case_outcome){.guard = GUARD_COMPLETION};
		progress->stage = STAGE_TO_RUN;
	} else if (status == HARNESS_ANSWERED && exam->checker.job.language) {
		progress->stage = STAGE_TO_CHECK;
		if (would_surprise_checker(test, answer_of(progress, outcome))) {
			outcome->verdict = VERDICT_WRONG_ANSWER;
			buffer_append_text(&outcome->message,
					   "the result holds NaN or an infinity, and the case has none");
			conclude(trial, index);
		}
	} else {
		if (status == HARNESS_ANSWERED)
			compare_answer(exam, progress, outcome);
		conclude(trial, index);
	}
}

/* Only once every earlier case has passed, so that the verdicts do not depend on which job ends first. */
static bool should_stop(struct trial *trial)
{
	const struct exam *exam = trial->exam;

	for (; exam->stop_on_failure && trial->accepted_prefix < exam->case_count; trial->accepted_prefix++) {
		if (trial->progress[trial->accepted_prefix].stage != STAGE_DONE)
			return false;
		if (trial->outcomes[trial->accepted_prefix].verdict != VERDICT_ACCEPTED)
			return true;
	}
	return false;
}

static bool job_ended(void *context, size_t job, struct result *result)
{
	struct trial *trial = context;
	size_t index = trial->job_cases[job];

	if (trial->progress[index].stage == STAGE_RUNNING) {
		read_run(trial, index);
	} else if (trial->progress[index].stage == STAGE_CHECKING) {
		const struct judge_case *test = &trial->progress[index].test;
		struct case_outcome *outcome = &trial->outcomes[index];

		checker_read(&trial->exam->checker, "checker", result, test,
			     answer_of(&trial->progress[index], outcome), outcome);
		buffer_free(&result->run.out);
		buffer_free(&result->run.err);
		buffer_free(&result->fetched);
		conclude(trial, index);
	}
	return !should_stop(trial);
}

static int64_t expected_bytes(const struct judge_case *test)
{
	return max64((int64_t)test->expected.size, (int64_t)test->also_accepted.size);
}

static int64_t most_expected_bytes(const struct exam *exam, const struct judge_case *test)
{
	bool spills = test->kind == CASE_STDIN && test->stored_expected;

	if (exam->comparison.mode == COMPARE_UNORDERED && !exam_has_checkers(exam))
		return ANSWER_MOST_UNORDERED_BYTES;
	return (spills ? JOB_MOST_SPILLED_BYTES : JOB_MOST_OUTPUT_BYTES) / OUTPUT_SLACK;
}

/* Decides a case at once if it cannot be run. */
static void take_case(struct trial *trial, size_t index)
{
	struct progress *progress = &trial->progress[index];
	struct case_outcome *outcome = &trial->outcomes[index];
	struct judge_case *test = &progress->test;
	struct misfit misfit;

	*test = trial->exam->cases[index];
	int64_t most_bytes = most_expected_bytes(trial->exam, test);

	/* Opening reads a text, to tidy it. The size of a stored one is known only afterwards. */
	if (expected_bytes(test) <= most_bytes &&
	    case_data_open(&progress->data, trial->exam, test, &outcome->result.fault) < 0) {
		outcome->result.faulted = true;
		progress->stage = STAGE_DONE;
	} else if (expected_bytes(test) > most_bytes) {
		outcome->verdict = VERDICT_CHECKER_ERROR;
		buffer_printf(&outcome->message, "the expected output is larger than %lld MiB",
			      (long long)(most_bytes / MIB));
		progress->stage = STAGE_DONE;
	} else if (test->kind == CASE_FUNCTION && trial->exam->signature &&
		   !wire_from_arguments(trial->exam->signature, test->input, NULL, &misfit)) {
		/* Arguments that are stored apart from their case were not seen when it was read. */
		outcome->verdict = VERDICT_CHECKER_ERROR;
		buffer_printf(&outcome->message, "the case's args do not fit: %s", misfit.why);
		progress->stage = STAGE_DONE;
	}
}

/* Takes the cases of the next batch, and returns where it ends. */
static size_t take_batch(struct trial *trial, size_t first, size_t most)
{
	const struct exam *exam = trial->exam;
	int64_t copied_bytes = 0;
	size_t end = first;

	for (size_t stored = 0; end < exam->case_count && end - first < most && stored < STORED_AT_ONCE &&
				copied_bytes < COPIED_AT_ONCE_BYTES;
	     end++) {
		stored += exam->cases[end].stored_input || exam->cases[end].stored_expected;
		copied_bytes += case_data_copied_bytes(exam, &exam->cases[end]);
		take_case(trial, end);
	}
	return end;
}

/* How much of a program's output is read into memory; 0 for all. */
static int64_t hold_bytes(const struct exam *exam, const struct judge_case *test)
{
	if (test->kind != CASE_STDIN || !test->stored_expected)
		return 0;
	return max64((int64_t)exam->keep_output_bytes ?: exam->config->max_output_mb * MIB, LEAST_HELD_BYTES);
}

/* Adds the jobs of a case's next stage, if it has one, to the batch. */
static void add_jobs(struct trial *trial, size_t index)
{
	struct progress *progress = &trial->progress[index];
	const struct judge_case *test = &progress->test;
	struct case_outcome *outcome = &trial->outcomes[index];
	struct job *jobs = &trial->jobs[trial->job_count];
	size_t count = 0;

	progress->first_job = trial->job_count;
	if (progress->stage == STAGE_TO_CHECK) {
		count = checker_prepare(&progress->call, &trial->exam->checker, test, answer_of(progress, outcome),
					jobs);
		progress->stage = count ? STAGE_CHECKING : STAGE_DONE;
		if (count == 0)
			judge_out_of_memory(outcome);
	} else if (progress->stage == STAGE_TO_RUN) {
		count = harness_prepare(&progress->harness, trial->exam, test, outcome->guard, jobs);
		jobs->output_bytes = OUTPUT_SLACK * expected_bytes(test);
		jobs->hold_bytes = hold_bytes(trial->exam, test);
		if (test->kind == CASE_STDIN)
			jobs->dialect = DIALECT_CONTEST;
		progress->stage = count ? STAGE_RUNNING : STAGE_DONE;
		if (count == 0)
			judge_out_of_memory(outcome);
	}
	case_data_lend(&progress->data, trial->exam, jobs, count);
	for (; count > 0; count--) {
		trial->results[trial->job_count] = (struct result){0};
		trial->job_cases[trial->job_count++] = index;
	}
}

/* False when these cases have nothing left to run. */
static bool run_batch(struct trial *trial, const struct runner *runner, size_t first, size_t end)
{
	trial->job_count = 0;
	for (size_t i = first; i < end; i++)
		add_jobs(trial, i);
	if (trial->job_count > 0)
		runner->run(runner->context, trial->jobs, trial->results, trial->job_count, job_ended, trial);
	/* The runner need not announce a job that it cancelled. */
	for (size_t job = 0; job < trial->job_count; job++)
		job_ended(trial, job, &trial->results[job]);
	for (size_t job = 0; job < trial->job_count; job++)
		result_free(&trial->results[job]);
	for (size_t i = first; i < end; i++) {
		harness_free(&trial->progress[i].harness);
		checker_call_free(&trial->progress[i].call);
	}
	return trial->job_count > 0;
}

void judge_pass_over(struct case_outcome *outcome)
{
	const struct step unmeasured = {
		.time_us = UNMEASURED, .cpu_us = UNMEASURED, .memory_bytes = UNMEASURED, .queue_us = UNMEASURED};

	outcome_free(outcome);
	*outcome = (struct case_outcome){
		.verdict = VERDICT_SKIPPED,
		.passed_over = true,
		.guard = outcome->guard,
		.result = {.cancelled = true, .compile = unmeasured, .run = unmeasured},
	};
}

static void run_cases(const struct runner *runner, const struct exam *exam, struct case_outcome *outcomes)
{
	size_t count = exam->case_count, batch = exam->checker.job.language ? CHECKED_AT_ONCE : count;

	if (count == 0)
		return;

	auto_free struct progress *progress = calloc(count, sizeof *progress);
	auto_free struct job *jobs = calloc(batch * HARNESS_MAX_JOBS, sizeof *jobs);
	auto_free struct result *results = calloc(batch * HARNESS_MAX_JOBS, sizeof *results);
	auto_free size_t *job_cases = calloc(batch * HARNESS_MAX_JOBS, sizeof *job_cases);
	struct trial trial = {exam, outcomes, progress, .jobs = jobs, .results = results, .job_cases = job_cases};

	for (size_t i = 0; i < count; i++)
		outcomes[i] = (struct case_outcome){.guard = exam->guard};
	if (!progress || !jobs || !results || !job_cases) {
		for (size_t i = 0; i < count; i++)
			judge_out_of_memory(&outcomes[i]);
		return;
	}
	for (size_t first = 0, end; first < count && !should_stop(&trial); first = end) {
		end = take_batch(&trial, first, batch);
		while (!should_stop(&trial) && run_batch(&trial, runner, first, end))
			;
	}
	if (should_stop(&trial))
		for (size_t i = trial.accepted_prefix + 1; i < count; i++)
			judge_pass_over(&outcomes[i]);
	for (size_t i = 0; i < count; i++)
		case_data_close(&progress[i].data);
}

void judge_run(const struct runner *runner, const struct exam *exam, struct case_outcome *outcomes)
{
	struct arena arena = {0};
	struct exam whole = *exam;

	if (exam->continues.size)
		whole.program.code = completion_joined(&arena, exam, exam->program.language->id, exam->program.code);
	if (exam->signature && exam->function.data)
		whole.driven = driver_attach(&arena, &whole.program, exam->function, exam->signature);
	for (size_t i = 0; arena.failed && i < exam->case_count; i++) {
		outcomes[i] = (struct case_outcome){.guard = exam->guard};
		judge_out_of_memory(&outcomes[i]);
	}
	if (!arena.failed)
		run_cases(runner, &whole, outcomes);
	arena_free(&arena);
}
