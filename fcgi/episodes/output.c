#include "fcgi/episodes/output.h"

#include "core/base/log.h"
#include "core/base/scope.h"
#include "datasets/judge/report.h"

/* Of each text. */
#define KEPT_OUTPUT_BYTES 16384

void output_put_text(json_object *output, const char *name, struct bytes text)
{
	json_put(output, name,
		 json_text((struct bytes){text.data, (size_t)min64((int64_t)text.size, KEPT_OUTPUT_BYTES)}));
	if (text.size > KEPT_OUTPUT_BYTES)
		json_put(output, "truncated", json_object_new_boolean(true));
}

void output_put_outcome(json_object *output, const struct case_outcome *outcome, bool hidden)
{
	const struct result *result = &outcome->result;
	const struct step *step = result_last_step(result);
	enum reason reason = result_reason(result);

	if (result->faulted) {
		output_put_text(output, "message", bytes_of(result->fault.text));
		return;
	}
	output_put_text(output, "stdout", buffer_bytes(&step->out));
	output_put_text(output, "stderr", buffer_bytes(&step->err));
	/* A program could spell out a hidden input in the way that it ends. */
	if (!hidden && step->end == STEP_EXITED)
		json_put(output, "exit_code", json_object_new_int(step->code));
	else if (!hidden && reason == REASON_SIGNAL)
		json_put(output, "signal", json_object_new_int(-step->code));
	if (outcome->returned.size)
		output_put_text(output, outcome->answered_in_file ? "output_file" : "returned",
				buffer_bytes(&outcome->returned));
	report_put_difference(output, outcome);
	if (outcome->message.size)
		output_put_text(output, "message", buffer_bytes(&outcome->message));
}

static void put_case_text(json_object *output, const char *name, const struct config *config, struct bytes text,
			  const struct blob *stored)
{
	struct error err;

	if (stored && blob_map(config, stored, &text, &err) < 0) {
		log_line("%s", err.text);
		return;
	}
	if (text.data)
		output_put_text(output, name, text);
	if (stored)
		blob_unmap(&text);
}

void output_put_case(json_object *output, const struct config *config, const struct judge_case *test)
{
	static const char *const inputs[] = {
		[CASE_STDIN] = "stdin", [CASE_FUNCTION] = "args", [CASE_ASSERTION] = "test", [CASE_NAMED] = "test"};

	if (test->hidden) {
		json_put(output, "hidden", json_object_new_boolean(true));
		return;
	}
	put_case_text(output, inputs[test->kind], config, test->input, test->stored_input);
	put_case_text(output, "expected", config, test->expected, test->stored_expected);
}
