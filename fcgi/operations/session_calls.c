/* The calls to a session that run a program: its own, or a package installer. */
#include "core/base/clock.h"
#include "core/base/scope.h"
#include "datasets/fields/files.h"
#include "fcgi/operations/displays.h"
#include "fcgi/operations/execute.h"
#include "fcgi/operations/sessions.h"

#define MOST_PACKAGES 100
#define LONGEST_PACKAGE 512
#define INSTALL_US (120 * SECOND_US)

static void report_language(struct work *work, const struct job *job, const char *problem)
{
	auto_json json_object *input = json_word(job->language->id);

	validation_report_member(&work->validation, "language", "value_error", input, problem);
}

bool sessions_call(struct work *work, const struct open_session *session, const struct job *job, struct result *result)
{
	struct execution execution;

	if (!sessions_enter(&execution, work, session, job->language))
		return false;
	int64_t waited_us = clock_now_us() - work->arrived_us;

	if (!execution_record_start(&execution))
		return false;
	execution_finish_job(&execution, job, result, NULL);
	result->run.queue_us += waited_us;
	return true;
}

/* Returns as fields_read() does. */
static bool check_sandbox(struct work *work, const struct open_session *session, const struct job *job)
{
	if (!language_shares_sandbox(session->language, job->language))
		report_language(work, job, "This language needs another sandbox than the session's");
	return !work->validation.problems;
}

bool sessions_read_execute(struct work *work, const struct open_session *session, json_object *body, struct job *job)
{
	keeping_take_request(work, &work->notes, NULL, body);
	*job = sessions_default_job(work, session);
	execute_read_call(&work->validation, body, job);
	/* With no time at all it would not begin, so it could not be interrupted. */
	job->run_us = max64(1, job->run_us);
	return check_sandbox(work, session, job) && displays_ask(work, job, true);
}

static void field_packages(struct validation *validation, json_object *value, void *target)
{
	const char **packages = arena_array(&validation->arena, MOST_PACKAGES, sizeof *packages);
	struct job *job = target;
	json_object *list = NULL;

	field_array(validation, value, &list);
	size_t count = list ? json_object_array_length(list) : 0;

	if (list && (!count || count > MOST_PACKAGES)) {
		validation_report(validation, count ? "too_long" : "too_short", NULL, NULL,
				  "List should have 1 to %d items", MOST_PACKAGES);
		return;
	}
	for (size_t i = 0; packages && i < count; i++) {
		json_object *item = json_object_array_get_idx(list, i);
		struct bytes name = bytes_of("?");

		validation_enter_index(validation, i);
		field_string(validation, item, &name);
		if (!name.size || name.size > LONGEST_PACKAGE || strlen(name.data) != name.size || name.data[0] == '-')
			validation_report(validation, "value_error", item, NULL,
					  "Input should name a package, or a file in the session");
		validation_leave(validation);
		packages[i] = name.data;
	}
	job->args = packages;
	job->arg_count = count;
}

bool sessions_read_install(struct work *work, const struct open_session *session, json_object *body, struct job *job)
{
	static const struct field fields[] = {
		{"packages", field_packages, 0, true},
		{"language", field_language, offsetof(struct job, language), false},
		{"timeout", field_timeout, offsetof(struct job, run_us), false},
		{0},
	};

	keeping_take_request(work, &work->notes, NULL, body);
	*job = sessions_default_job(work, session);
	job->run_us = min64(INSTALL_US, work->allowance.most_us);
	fields_read(&work->validation, body, fields, job);
	job->command = job->language->install;
	if (!*job->command)
		report_language(work, job,
				"This language has no package installer; give `language` as python or javascript");
	return work->validation.arena.failed ? work_out_of_memory(work) : check_sandbox(work, session, job);
}

static void field_any_packages(struct validation *validation, json_object *value, void *target)
{
	const struct job *job = target;

	if (json_object_is_type(value, json_type_array) && !json_length(value))
		return;
	field_packages(validation, value, target);
	if (job->arg_count && !*job->language->install)
		validation_report(validation, "value_error", value, NULL,
				  "%s has no package installer; only python and javascript have one",
				  job->language->id);
}

bool sessions_read_contents(struct work *work, json_object *body, struct job *job)
{
	static const struct field fields[] = {
		{"files", field_uploads, 0, false},
		{"packages", field_any_packages, 0, false},
		{0},
	};

	fields_read(&work->validation, body, fields, job);
	if (job->arg_count) {
		job->command = job->language->install;
		job->run_us = min64(INSTALL_US, work->allowance.most_us);
	}
	return work->validation.arena.failed ? work_out_of_memory(work) : !work->validation.problems;
}
