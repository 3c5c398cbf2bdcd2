/* Opening, forking, finding, listing and ending sessions. */
#include "fcgi/operations/sessions.h"

#include "core/base/clock.h"
#include "core/base/scope.h"
#include "datasets/fields/environment.h"
#include "fcgi/execution/environment.h"
#include "fcgi/execution/notes.h"
#include "fcgi/execution/settle.h"

#include <math.h>
#include <stdio.h>

#define OPENING_US (30 * SECOND_US)
#define GONE_WAIT_US (10 * SECOND_US)
#define LAST_WORDS_BYTES 800

/* Refuses the work and returns false unless it is SESSION_OPEN. */
static bool is_open(struct work *work, enum session_status status, const struct error *err)
{
	static const struct {
		enum denial denial;
		const char *code, *detail;
	} refusals[] = {
		[SESSION_ENDED] = {DENIAL_CONFLICT, "session_ended",
				   "The session has ended: it was deleted, it expired, or the service restarted. Open "
				   "a new one"},
		[SESSION_SERVER_FULL] = {DENIAL_UNAVAILABLE, "sessions_full",
					 "The server has as many sessions as it allows"},
		[SESSION_ACCOUNT_FULL] = {DENIAL_TOO_MANY, "too_many_sessions",
					  "The account has as many sessions as its plan allows; delete one first"},
		[SESSION_UNAVAILABLE] = {DENIAL_UNAVAILABLE, "isolation_unavailable", NULL},
	};

	if (status != SESSION_OPEN)
		work_deny(work, refusals[status].denial, refusals[status].code, "%s",
			  refusals[status].detail ?: err->text);
	return status == SESSION_OPEN;
}

static void append_session(const struct execution_record *record, void *list)
{
	struct open_session session = {.created_us = record->created_us};

	snprintf(session.id, sizeof session.id, "%s", record->id);
	if (strcmp(record->route, SESSIONS_ROUTE) == 0)
		buffer_append(list, &session, sizeof session);
}

static enum session_status look_up(struct work *work, struct open_session *session, struct error *err)
{
	const struct language_table *table = &work->config->languages;
	enum session_status status =
		session_find(work->config, work->caller.account.id, session->id, &session->terms, err);

	session->language = &table->at[session->terms.language < table->count ? session->terms.language : 0];
	if (status == SESSION_OPEN && session->terms.environment.number &&
	    !(session->environment = work_environment_of(work, session->terms.environment.number)))
		return SESSION_ENDED;
	return status;
}

struct finding {
	struct work *work;
	struct buffer found;
};

/* Its labels are its calls' too, and its forks'. */
static void take_opening(const struct execution_record *record, void *context)
{
	struct finding *finding = context;

	append_session(record, &finding->found);
	if (finding->found.size)
		notes_inherit(finding->work, &record->subject);
}

static bool find_record(struct work *work, struct bytes given, struct open_session *session)
{
	struct finding finding = {work, {0}};
	char id[EXECUTION_ID_SIZE];
	struct error err;

	snprintf(id, sizeof id, "%.*s", SHOWN(given));
	int count = execution_get(work->store, work->caller.account.id, id, take_opening, &finding, &err);
	auto_buffer struct buffer found = finding.found;

	if (!work_stored(work, count, &err))
		return false;
	if (found.size && text_is(given, id))
		return memcpy(session, found.data, sizeof *session);
	work_found(work, 0, &err, "session");
	return false;
}

bool sessions_find(struct work *work, struct bytes id, struct open_session *session)
{
	struct error err;

	return find_record(work, id, session) && is_open(work, look_up(work, session, &err), &err);
}

struct job sessions_default_job(const struct work *work, const struct open_session *session)
{
	struct job job = work->allowance.job;

	job.language = session->language;
	job.environment = session->environment;
	job.memory_bytes = min64(session->terms.memory_bytes, work->allowance.most_mb * MIB);
	return job;
}

bool sessions_enter(struct execution *execution, struct work *work, const struct open_session *session,
		    const struct language *language)
{
	struct run_hooks hooks = {work->context, work->hangup_fd, .waiting = work->waiting};
	struct error err;

	if (!work_use_environment(work, session->environment, language) || !execution_require(work, language) ||
	    !execution_claim(execution, work, language))
		return false;
	if (is_open(work, session_join(&execution->claim, session->id, &hooks, &err), &err))
		return true;
	claim_close(&execution->claim);
	return false;
}

json_object *sessions_describe(const struct open_session *session)
{
	json_object *reply = json_object_new_object();

	json_put(reply, "id", json_word(session->id));
	json_put(reply, "language", json_word(session->language->id));
	json_put(reply, "environment", json_word(session->environment ? session->environment->name : NULL));
	json_put(reply, "memory_limit_MB", json_measure(session->terms.memory_bytes, MIB));
	json_put(reply, "idle_ttl", json_measure(session->terms.idle_us, SECOND_US));
	json_put(reply, "created_at", json_time(session->created_us));
	json_put(reply, "expires_at", json_time(clock_unix_us() + session->terms.left_us));
	return reply;
}

static void field_idle_ttl(struct validation *validation, json_object *value, void *target)
{
	int64_t most = validation->config->max_session_idle_seconds;
	double seconds = NAN;

	field_number(validation, value, &seconds);
	if (seconds <= 0)
		validation_report(validation, "greater_than", value, NULL, "Input should be greater than 0");
	else if (seconds > (double)most)
		validation_report(validation, "less_than_equal", value, NULL,
				  "Input should be less than or equal to %lld", (long long)most);
	else if (!isnan(seconds))
		*(int64_t *)target = (int64_t)ceil(seconds) * SECOND_US;
}

static void field_session_language(struct validation *validation, json_object *value, void *target)
{
	const struct language **language = target;

	field_language(validation, value, language);
	if ((*language)->gpu)
		validation_report(validation, "value_error", value, NULL, "A session cannot hold a GPU");
}

/* It builds the sandbox, so a session that is reported open has been seen to work. */
static struct job first_job(const struct work *work, const struct open_session *session)
{
	struct job job = sessions_default_job(work, session);

	job.command = "";
	job.run_us = OPENING_US;
	return job;
}

static bool refuse_opening(struct work *work, const struct job *job, const struct result *result)
{
	enum reason reason = result_reason(result);
	struct bytes why =
		reason == REASON_EXIT_CODE ? buffer_bytes(&result->run.err) : bytes_of(reason_name(reason) ?: "");

	/* An installer says most at the end. */
	why = text_from(why, why.size > LAST_WORDS_BYTES ? why.size - LAST_WORDS_BYTES : 0);
	if (result->faulted || (!job->arg_count && !job->file_count))
		return work_deny(work, DENIAL_UNAVAILABLE, "sandbox_error", "The session could not start: %s",
				 result->faulted ? result->fault.text : why.data);
	return work_deny(work, DENIAL_CONFLICT, job->arg_count ? "install_failed" : "file_refused",
			 "No session was opened, since its %s could not be put in place: %s",
			 job->arg_count ? "packages" : "files", why.data);
}

static bool run_first_job(struct work *work, struct execution *execution, const struct job *job)
{
	auto_result struct result result = {0};

	execution->cleanup = CLEANUP_PENDING;
	execution_finish_job(execution, job, &result, NULL);
	if (!result.faulted && result_reason(&result) == REASON_NONE)
		return true;
	session_end(work->config, work->caller.account.id, work->id, &(struct error){0});
	return refuse_opening(work, job, &result);
}

/* `source`, unless NULL, is the session whose files it starts with. They are copied only once there is room for it. */
static json_object *start(struct work *work, struct open_session *session, struct job job,
			  const struct open_session *source)
{
	const struct config *config = work->config;
	auto_result struct result copied = {0};
	struct execution execution;
	struct error err;

	/* The session is found by this, whichever route opened it. */
	work->route = SESSIONS_ROUTE;
	if (!settle_admits_session(work) || !execution_require(work, session->language) ||
	    !execution_claim(&execution, work, session->language))
		return NULL;
	memcpy(session->id, work->id, sizeof session->id);
	session->created_us = work->arrived_unix_us;
	session->terms.language = (uint32_t)(session->language - config->languages.at);
	session->terms.left_us = session->terms.idle_us;
	job.snapshot = source ? &copied.surveyed : NULL;
	enum session_status status = session_open(&execution.claim, &session->terms,
						  work->caller.account.max_sessions ?: config->account_sessions, &err);
	bool opened = is_open(work, status, &err) && (!source || sessions_snapshot(work, source, &copied)) &&
		      execution_record_start(&execution) && run_first_job(work, &execution, &job);

	claim_close(&execution.claim);
	return opened ? sessions_describe(session) : NULL;
}

json_object *sessions_open(struct work *work, json_object *body)
{
	static const struct field fields[] = {
		{"language", field_session_language, offsetof(struct open_session, language), false},
		{"idle_ttl", field_idle_ttl, offsetof(struct open_session, terms.idle_us), false},
		{"memory_limit_MB", field_memory, offsetof(struct open_session, terms.memory_bytes), false},
		{0},
	};
	struct open_session session = {.language = work->allowance.job.language,
				       .terms = {.memory_bytes = work->allowance.job.memory_bytes,
						 .idle_us = work->config->session_idle_seconds * SECOND_US}};

	if (body)
		fields_read(&work->validation, body, fields, &session);
	if ((body && !environment_read(&work->validation, body, &session.environment)) ||
	    !work_use_environment(work, session.environment, session.language))
		return NULL;
	if (session.environment)
		session.terms.environment = session.environment->version;
	struct job job = first_job(work, &session);

	return !body || sessions_read_contents(work, body, &job) ? start(work, &session, job, NULL) : NULL;
}

json_object *sessions_fork(struct work *work, const struct open_session *source, json_object *body)
{
	static const struct field fields[] = {
		{"idle_ttl", field_idle_ttl, offsetof(struct open_session, terms.idle_us), false},
		{0},
	};
	struct open_session session = *source;

	if (body && !fields_read(&work->validation, body, fields, &session))
		return NULL;
	return start(work, &session, first_job(work, &session), source);
}

json_object *sessions_list(struct work *work)
{
	auto_json json_object *list = json_object_new_array();
	auto_buffer struct buffer found = {0};
	struct open_session session;
	struct error err;

	int listed = execution_list_lasting(work->store, work->caller.account.id, SESSIONS_ROUTE, append_session,
					    &found, &err);

	if (!work_stored(work, listed, &err))
		return NULL;
	for (size_t at = 0; at < found.size; at += sizeof session) {
		memcpy(&session, found.data + at, sizeof session);
		enum session_status status = look_up(work, &session, &err);

		if (status == SESSION_ENDED)
			continue;
		if (!is_open(work, status, &err))
			return NULL;
		json_object_array_add(list, sessions_describe(&session));
	}
	return json_pair("sessions", json_object_get(list));
}

static bool await_gone(const struct work *work, const char *id)
{
	int64_t deadline_us = clock_now_us() + GONE_WAIT_US;
	struct error err;
	int settled;

	while ((settled = settle_execution(work->config, work->store, id, false, &err)) == 0 &&
	       clock_now_us() < deadline_us)
		clock_sleep_us(5 * MS_US);
	return settled > 0;
}

json_object *sessions_end(struct work *work, struct bytes id)
{
	struct open_session session;
	struct error err;

	if (!find_record(work, id, &session))
		return NULL;
	enum session_status status = session_end(work->config, work->caller.account.id, session.id, &err);

	if (status != SESSION_ENDED && !is_open(work, status, &err))
		return NULL;
	json_object *reply = json_object_new_object();

	json_put(reply, "id", json_word(session.id));
	json_put(reply, "status", json_word("ended"));
	json_put(reply, "cleanup_status",
		 json_word(cleanup_name(await_gone(work, session.id) ? CLEANUP_DONE : CLEANUP_PENDING)));
	return reply;
}
