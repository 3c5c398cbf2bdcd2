#include "fcgi/routes/judge0/perform.h"

#include "core/base/clock.h"
#include "core/base/utf8.h"
#include "fcgi/execution/judgement.h"
#include "fcgi/routes/judge0/notation.h"
#include "fcgi/routes/judge0/program.h"
#include "fcgi/routes/judge0/status.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>

#define MOST_COMPILE_OUTPUT_BYTES ((size_t)MIB)
/* A busy program's clock is a little ahead of its CPU time, and must not be taken for a sleeper's. */
#define LEAST_EXTRA_US (SECOND_US / 4)

struct trial {
	struct execution execution;
	const struct attributes *attributes;
	struct job program;
	struct judge_case test;
	struct case_outcome last;
	int64_t runs, cpu_us, memory_bytes; /* the last two are sums, or UNMEASURED */
};

/* How a submission ended, in Judge0's terms and in its record's. */
struct ending {
	enum judge0_status status;
	enum reason reason;
	char message[sizeof(struct error)];
};

static int64_t microseconds(const struct attributes *attributes, enum attribute attribute)
{
	return llround(attributes->numbers[attribute] * (double)SECOND_US);
}

/* As in Judge0, 0 is no limit. */
static int64_t cpu_limit_us(const struct attributes *attributes)
{
	return microseconds(attributes, ATTRIBUTE_CPU_SECONDS) ?: INT64_MAX / 2;
}

static size_t output_limit_bytes(const struct attributes *attributes)
{
	size_t kilobytes = (size_t)attributes->numbers[ATTRIBUTE_FILE_KB];

	return kilobytes ? kilobytes * 1024 : SIZE_MAX;
}

/* The run's own stream 1 or 2, which in some languages starts with the compile's. */
static struct bytes run_output(const struct result *result, int stream)
{
	const struct buffer *run = stream == 1 ? &result->run.out : &result->run.err;
	const struct buffer *compile = stream == 1 ? &result->compile.out : &result->compile.err;

	return text_from(buffer_bytes(run), result->build_in_run && compile->size <= run->size ? compile->size : 0);
}

/* A job has one clock, which counts sleep as well as CPU time, and Judge0 has a limit for each. So the program first
 * gets what a busy one may have. Only one that slept through that is run again, for as long as the wall limit. */
static void run_once(struct trial *trial, const struct job *program)
{
	const struct attributes *attributes = trial->attributes;
	const struct runner runner = execution_runner(&trial->execution);
	const struct step *run = &trial->last.result.run;
	int64_t wall_us = microseconds(attributes, ATTRIBUTE_WALL_SECONDS), cpu_us = cpu_limit_us(attributes);
	struct exam exam = {.program = *program,
			    .cases = &trial->test,
			    .case_count = 1,
			    .witness_bytes = keeping_witness_bytes(trial->execution.work, 1)};

	/* With nothing to compare, the input should reach the program byte for byte. */
	exam.comparison.mode = attributes->given[ATTRIBUTE_EXPECTED_OUTPUT] ? COMPARE_LINES : COMPARE_EXACT;
	exam.program.run_us =
		min64(wall_us, cpu_us + max64(microseconds(attributes, ATTRIBUTE_EXTRA_SECONDS), LEAST_EXTRA_US));
	judge_outcomes_free(&trial->last, 1);
	judge_run(&runner, &exam, &trial->last);
	if (run->end != STEP_TIME_LIMIT || run->cpu_us >= cpu_us || exam.program.run_us == wall_us)
		return;
	exam.program.run_us = wall_us;
	judge_outcomes_free(&trial->last, 1);
	judge_run(&runner, &exam, &trial->last);
}

static struct ending ending(enum judge0_status status, enum reason reason, const char *message)
{
	struct ending made = {status, reason, ""};

	snprintf(made.message, sizeof made.message, "%s", message);
	return made;
}

/* Judge0 has no status for memory. A program that is killed for it has a signal, and one that gives up an exit code. */
static struct ending ending_of_failure(const struct step *run, enum reason reason)
{
	struct ending made = {run->code < 0 ? judge0_status_of_signal(-run->code) : JUDGE0_NZEC, reason,
			      "Memory limit exceeded"};

	if (reason != REASON_MEMORY_LIMIT)
		snprintf(made.message, sizeof made.message,
			 run->code < 0 ? "Caught fatal signal %d" : "Exited with error status %d", abs(run->code));
	return made;
}

static struct ending ending_of(const struct attributes *attributes, const struct case_outcome *outcome)
{
	const struct result *result = &outcome->result;
	enum reason reason = result_reason(result);

	if (result->faulted)
		return ending(JUDGE0_INTERNAL_ERROR, REASON_NONE, result->fault.text);
	if (reason == REASON_CANCELLED)
		return ending(JUDGE0_INTERNAL_ERROR, reason, "The submission was cancelled");
	if (result->run.end == STEP_NOT_RUN)
		return ending(JUDGE0_COMPILATION_ERROR, reason, "");
	if (reason == REASON_OUTPUT_LIMIT || run_output(result, 1).size > output_limit_bytes(attributes) ||
	    run_output(result, 2).size > output_limit_bytes(attributes))
		return ending(JUDGE0_SIGXFSZ, REASON_OUTPUT_LIMIT, "The output is larger than max_file_size");
	if (result->run.cpu_us > cpu_limit_us(attributes))
		return ending(JUDGE0_TIME_LIMIT, REASON_TIME_LIMIT, "Time limit exceeded");
	if (reason == REASON_TIME_LIMIT)
		return ending(JUDGE0_TIME_LIMIT, reason, "Time limit exceeded (wall clock)");
	if (reason != REASON_NONE)
		return ending_of_failure(&result->run, reason);
	if (attributes->given[ATTRIBUTE_EXPECTED_OUTPUT] && outcome->verdict != VERDICT_ACCEPTED)
		return ending(JUDGE0_WRONG_ANSWER, reason, "");
	return ending(JUDGE0_ACCEPTED, reason, "");
}

static void add_measure(int64_t *sum, int64_t value)
{
	*sum = *sum < 0 || value < 0 ? UNMEASURED : *sum + value;
}

static struct ending run_all(struct trial *trial, const struct job *program)
{
	struct ending last;

	do {
		run_once(trial, program);
		last = ending_of(trial->attributes, &trial->last);
		add_measure(&trial->cpu_us, trial->last.result.run.cpu_us);
		add_measure(&trial->memory_bytes, trial->last.result.run.memory_bytes);
		trial->runs++;
	} while (last.status == JUDGE0_ACCEPTED && trial->runs < (int64_t)trial->attributes->numbers[ATTRIBUTE_RUNS]);
	return last;
}

/* Null for no text. A cut falls between characters, or the rest could be read only in base64. */
static void put_text(json_object *reply, const char *name, struct bytes text, size_t most)
{
	if (text.size > most) {
		size_t valid = utf8_valid_prefix(text_until(text, most));

		text.size = most - valid < 4 ? valid : most;
	}
	json_put(reply, name, text.size ? notation_base64(text) : NULL);
}

static void put_compile_output(json_object *reply, const struct step *compile)
{
	auto_buffer struct buffer text = {0};

	if (compile->end == STEP_TIME_LIMIT) {
		buffer_append_text(&text, "Compilation time limit exceeded.");
	} else {
		if (compile->end == STEP_MEMORY_LIMIT || compile->end == STEP_OUTPUT_LIMIT)
			buffer_printf(&text, "The compiler was stopped: %s\n", reason_name(step_reason(compile, true)));
		if (compile->out.size + compile->err.size > MOST_COMPILE_OUTPUT_BYTES)
			buffer_append_text(&text, "Only the start of the compiler's messages is kept.\n");
		text_append(&text, buffer_bytes(&compile->out));
		text_append(&text, buffer_bytes(&compile->err));
	}
	put_text(reply, "compile_output", buffer_bytes(&text), MOST_COMPILE_OUTPUT_BYTES);
}

static json_object *seconds(int64_t total_us, int64_t count)
{
	return total_us < 0 ? NULL : notation_decimal(round((double)total_us / (double)(count * MS_US)) / 1000);
}

static void put_run(json_object *reply, const struct trial *trial, enum judge0_status status)
{
	const struct result *result = &trial->last.result;
	int code = status == JUDGE0_SIGXFSZ ? -SIGXFSZ : status == JUDGE0_TIME_LIMIT ? 0 : result->run.code;

	put_text(reply, "stdout", run_output(result, 1), output_limit_bytes(trial->attributes));
	put_text(reply, "stderr", run_output(result, 2), output_limit_bytes(trial->attributes));
	json_put(reply, "exit_code", json_object_new_int(code > 0 ? code : 0));
	json_put(reply, "exit_signal", code < 0 ? json_object_new_int(-code) : NULL);
	json_put(reply, "time", seconds(trial->cpu_us, trial->runs));
	json_put(reply, "wall_time", seconds(result->run.time_us, 1));
	json_put(reply, "memory", json_measure(trial->memory_bytes, 1024 * trial->runs));
}

/* An archive that cannot be unpacked fails the submission as a compile would. */
static void take_refusal(struct trial *trial, struct result *unzipped)
{
	struct result *result = &trial->last.result;

	*result = *unzipped;
	*unzipped = (struct result){0};
	result->compile = result->run;
	result->run = (struct step){0};
	if (result->compile.end != STEP_EXITED)
		buffer_append_text(&result->compile.err, "additional_files could not be unpacked\n");
}

static struct ending unzip_and_run(struct trial *trial)
{
	struct work *work = trial->execution.work;
	auto_result struct result unzipped = {0};

	if (trial->attributes->texts[ATTRIBUTE_FILES].size) {
		program_unzip(&trial->execution, trial->attributes, &unzipped);
		if (unzipped.faulted || result_reason(&unzipped) != REASON_NONE) {
			take_refusal(trial, &unzipped);
			return ending_of(trial->attributes, &trial->last);
		}
	}
	struct job program = program_job(work, trial->attributes, &unzipped);

	return work->validation.arena.failed ? ending(JUDGE0_INTERNAL_ERROR, REASON_NONE, "the server is out of memory")
					     : run_all(trial, &program);
}

/* Without an expected output the program was only run. */
static void note_outcome(struct trial *trial, enum judge0_status status)
{
	const struct exam exam = {.cases = &trial->test, .case_count = 1};
	struct execution *execution = &trial->execution;
	struct case_outcome *last = &trial->last;

	trial->program =
		(struct job){.code = trial->attributes->texts[ATTRIBUTE_SOURCE_CODE], .input = trial->test.input};
	if (!trial->attributes->given[ATTRIBUTE_EXPECTED_OUTPUT]) {
		execution->evidence = (struct evidence){.job = &trial->program, .result = &last->result};
		return;
	}
	/* These limits are Judge0's own, and an archive is refused before any case has a verdict. */
	last->verdict = status == JUDGE0_TIME_LIMIT          ? VERDICT_TIMEOUT
			: status == JUDGE0_SIGXFSZ           ? VERDICT_OUTPUT_LIMIT
			: status == JUDGE0_COMPILATION_ERROR ? VERDICT_COMPILE_ERROR
							     : last->verdict;
	execution->record.judgement = judgement_of(&exam, last);
	execution->evidence = evidence_of_exam(&exam, last);
	execution->evidence.job = &trial->program;
}

static json_object *run_and_reply(struct trial *trial)
{
	struct ending end = unzip_and_run(trial);
	bool faulted = end.status == JUDGE0_INTERNAL_ERROR && end.reason != REASON_CANCELLED;
	struct error err;

	note_outcome(trial, end.status);
	if (execution_end(&trial->execution, faulted, end.reason, &err) < 0)
		end = ending(JUDGE0_INTERNAL_ERROR, REASON_NONE, err.text);

	json_object *reply = json_pair("status_id", json_object_new_int((int)end.status));

	put_text(reply, "message", bytes_of(end.message), SIZE_MAX);
	if (end.status != JUDGE0_INTERNAL_ERROR)
		put_compile_output(reply, &trial->last.result.compile);
	if (end.status != JUDGE0_INTERNAL_ERROR && end.status != JUDGE0_COMPILATION_ERROR)
		put_run(reply, trial, end.status);
	judge_outcomes_free(&trial->last, 1);
	return reply;
}

json_object *judge0_perform(struct work *work, json_object *body)
{
	keeping_take_request(work, &work->notes, "judge0/submissions", body);

	struct attributes attributes;
	auto_json json_object *errors = attributes_read(work, body, true, &attributes);
	struct trial trial = {.attributes = &attributes};

	if (errors) {
		work_deny(work, DENIAL_INVALID, "invalid_body",
			  "The submission no longer suits the server or the plan: %s",
			  json_serialise(errors).data ?: "");
		return NULL;
	}
	if ((attributes.texts[ATTRIBUTE_FILES].size && !program_admit_zip(work, &attributes)) ||
	    !execution_begin(&trial.execution, work, attributes.language))
		return NULL;
	trial.test = (struct judge_case){CASE_STDIN, .input = attributes.texts[ATTRIBUTE_STDIN],
					 .expected = attributes.texts[ATTRIBUTE_EXPECTED_OUTPUT]};
	return run_and_reply(&trial);
}
