/* submit: judges one answer. */
#include "datasets/judge/report.h"
#include "fcgi/execution/evaluate.h"
#include "fcgi/execution/keeping.h"
#include "fcgi/execution/notes.h"
#include "fcgi/routes/fusion/routes.h"
#include "fcgi/routes/fusion/run_code.h"

static json_object *text_or_null(struct bytes text)
{
	return text.data ? json_text(text) : NULL;
}

static json_object *test_entry(const struct evaluated_case *listed)
{
	const struct case_outcome *outcome = listed->outcome;
	json_object *entry = json_object_new_object();

	json_put(entry, "passed", json_object_new_boolean(outcome->verdict == VERDICT_ACCEPTED));
	json_put(entry, "exec_info", run_code_reply(&outcome->result));
	json_put(entry, "test_info", json_object_get(listed->info));
	json_put(entry, "verdict", json_word(verdict_name(outcome->verdict)));
	if (outcome->returned.size)
		json_put(entry, outcome->answered_in_file ? "output_file" : "returned",
			 json_text(buffer_bytes(&outcome->returned)));
	report_put_difference(entry, outcome);
	if (outcome->truncated)
		json_put(entry, "truncated", json_object_new_boolean(true));
	return entry;
}

static json_object *eval_result(json_object *id, const struct evaluation *evaluation)
{
	const struct plan *plan = &evaluation->plan;
	json_object *reply = json_object_new_object(), *tests = json_object_new_array();
	json_object *extra = json_object_get(evaluation->extra);

	for (size_t i = 0; i < evaluation->listed_count; i++)
		json_object_array_add(tests, test_entry(&evaluation->listed[i]));
	json_put(extra, "guard", json_word(guard_name(evaluation->guard)));
	json_put(extra, "verdict", json_word(verdict_name(evaluation->verdict)));
	if (evaluation->message)
		json_put(extra, "message", json_text(bytes_of(evaluation->message)));

	json_put(reply, "id",
		 json_object_is_type(id, json_type_double) ? json_object_new_int64(json_object_get_int64(id))
							   : json_object_get(id));
	json_put(reply, "accepted", json_object_new_boolean(evaluation->verdict == VERDICT_ACCEPTED));
	json_put(reply, "extracted_code", json_text(plan->extracted_code));
	json_put(reply, "full_code", text_or_null(plan->full_code));
	json_put(reply, "test_code", text_or_null(plan->test_code));
	json_put(reply, "tests", tests);
	json_put(reply, "extracted_type", json_word(plan->extracted_type));
	json_put(reply, "extra", extra);
	return reply;
}

json_object *submit_perform(struct work *work, json_object *body)
{
	auto_dataset_request struct dataset_request parsed = {0};
	auto_evaluation struct evaluation evaluation = {0};

	keeping_take_request(work, &work->notes, "submit", body);
	if (!work_read_dataset(work, body, completion_fields, &parsed))
		return NULL;
	/* A row that comes with the request may lack an id of its own. */
	if (!work->notes.subject.problem)
		notes_name_problem(work, parsed.id);
	dataset_request_load_row(&parsed);
	evaluate_answer(work, &parsed.problem, parsed.completion, &evaluation, &(struct error){0});
	return !work->denial && work_accepts(work, &parsed.problem) ? eval_result(parsed.id, &evaluation) : NULL;
}
