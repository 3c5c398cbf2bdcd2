#include "datasets/judge/report.h"

/* A case's id may be any value that a request could hold. */
static const struct json_limits id_limits = {260, INT32_MAX, JSON_STRICT};

static json_object *id_of(struct bytes text)
{
	json_object *id;

	return json_parse(text, &id_limits, &id, &(struct json_problem){0}) == 0 ? id : NULL;
}

json_object *report_score(double score)
{
	return score < 0 ? NULL : json_object_new_double(score);
}

json_object *report_group(struct bytes id, double score)
{
	json_object *group = json_pair("id", id_of(id));

	json_put(group, "score", report_score(score));
	return group;
}

bool report_is_scored(const struct exam *exam)
{
	return !exam->stop_on_failure || exam->group_count;
}

void report_put_scores(json_object *reply, const struct exam *exam, const struct case_outcome *outcomes)
{
	double scores[SCORING_MOST_GROUPS] = {0};
	double score = outcomes ? exam_score(exam, outcomes, scores) : SCORE_UNKNOWN;

	json_put(reply, "score", report_score(score));
	if (!exam->group_count)
		return;
	json_object *groups = json_object_new_array();

	for (size_t i = 0; i < exam->group_count; i++)
		json_object_array_add(groups, report_group(exam->groups[i].id, outcomes ? scores[i] : SCORE_UNKNOWN));
	json_put(reply, "groups", groups);
}

void report_append_compile(const struct step *compile, struct buffer *text)
{
	buffer_append(text, compile->out.data, compile->out.size);
	buffer_append(text, compile->err.data, compile->err.size);
	if (compile->end != STEP_EXITED && compile->end != STEP_NOT_RUN)
		buffer_printf(text, "The compiler was stopped: %s\n", reason_name(step_reason(compile, false)));
}

void report_put_id(json_object *reply, const struct judge_case *test)
{
	if (test->id.size)
		json_put(reply, "id", id_of(test->id));
}

void report_put_difference(json_object *reply, const struct case_outcome *outcome)
{
	const struct difference *difference = &outcome->difference;

	if (outcome->verdict != VERDICT_WRONG_ANSWER || !difference->line)
		return;
	json_object *shown = json_pair("line", json_object_new_int64((int64_t)difference->line));

	json_put(shown, "expected", json_text((struct bytes){difference->expected.text, difference->expected.size}));
	json_put(shown, "got", json_text((struct bytes){difference->got.text, difference->got.size}));
	json_put(reply, "difference", shown);
}

static json_object *list_of(const struct buffer *paths)
{
	json_object *list = json_object_new_array();

	for (size_t at = 0; at < paths->size; at += strlen(paths->data + at) + 1)
		json_object_array_add(list, json_text(bytes_of(paths->data + at)));
	return list;
}

void report_put_files(json_object *reply, const struct exam *exam, const struct case_outcome *outcomes)
{
	if (exam->task)
		json_put(reply, "restored", list_of(&outcomes->restored));
	if (outcomes->unapplied.size)
		json_put(reply, "unapplied", list_of(&outcomes->unapplied));
}
