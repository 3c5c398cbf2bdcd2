/* What can be done with a session, in any protocol. A session's id is that of the execution that opened it.
 * Whatever returns false or NULL here has refused the work, or left problems in its validation. */
#pragma once

#include "core/job/session.h"
#include "core/protocol/parcel.h"
#include "fcgi/execution/execution.h"
#include "fcgi/execution/operation.h"

#define SESSIONS_ROUTE "sessions" /* in the record of that execution */

struct open_session {
	char id[EXECUTION_ID_SIZE];
	int64_t created_us;
	const struct language *language;
	struct environment *environment; /* or NULL */
	struct session_terms terms;
};

operation sessions_open; /* the body may be NULL */
json_object *sessions_fork(struct work *work, const struct open_session *source, json_object *body);
json_object *sessions_list(struct work *work);
json_object *sessions_end(struct work *work, struct bytes id);

/* The work inherits the notes of its opening. */
bool sessions_find(struct work *work, struct bytes id, struct open_session *session);
json_object *sessions_describe(const struct open_session *session);

/* A job in the session's language, with its memory. */
struct job sessions_default_job(const struct work *work, const struct open_session *session);

/* execution_claim(), and then waits for the session. */
bool sessions_enter(struct execution *execution, struct work *work, const struct open_session *session,
		    const struct language *language);

/* Each makes the job of a call from its body: a program, or the installation of `packages`. */
typedef bool session_reader(struct work *work, const struct open_session *session, json_object *body, struct job *job);
session_reader sessions_read_execute, sessions_read_install;

/* Reads the `files` and `packages` that a session opens with into its first job. Returns as fields_read() does. */
bool sessions_read_contents(struct work *work, json_object *body, struct job *job);

/* Runs such a job as an execution. */
bool sessions_call(struct work *work, const struct open_session *session, const struct job *job, struct result *result);

/* Neither recorded nor charged. The first gives the whole path, and the second's *data belongs to the result. */
bool sessions_write_file(struct work *work, const struct open_session *session, struct bytes name, struct bytes data,
			 char path[SANDBOX_PATH_SIZE]);
bool sessions_read_file(struct work *work, const struct open_session *session, struct bytes name, struct result *result,
			struct bytes *data);
bool sessions_remove_file(struct work *work, const struct open_session *session, struct bytes name,
			  char path[SANDBOX_PATH_SIZE]);

/* One page of those in the work directory, in order. */
json_object *sessions_list_files(struct work *work, const struct open_session *session, size_t skipped);

/* Leaves all of its files in result->surveyed: a parcel to give a job as its `snapshot`, or to parcel_map(). */
bool sessions_snapshot(struct work *work, const struct open_session *session, struct result *result);
