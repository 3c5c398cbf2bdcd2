/* An operation that is stored now and carried out later, by the housekeeper. This is all that a protocol needs for
 * that. A function here that returns false has refused the work, or left problems in its validation. */
#pragma once

#include "fcgi/execution/operation.h"
#include "store/submissions.h"

struct submission;

/* An operation that can be put off. Each is listed in fcgi/routes/routes.c, where the housekeeper finds it. */
struct submission_kind {
	const char *name; /* stored with the submission, and the route of its records */
	operation *perform;

	/* The rest is optional. */

	/* Checks a body without running it. Returns the most records that it can need, or 0 after refusing it. By
	 * default `perform` is rehearsed: it runs until it asks for a sandbox, so it refuses just what it would refuse
	 * at once. */
	int64_t (*check)(struct work *work, json_object *body);
	bool keeps_request; /* it can still be read after the submission has run */

	const char *callback_method; /* POST by default */
	/* From a finished submission with all its parts. By default it is submission_result(). */
	json_object *(*callback_body)(struct work *work, const struct submission *submission);
	bool callback_takes_any_status; /* only a try that got no answer is repeated */
};

struct order {
	json_object *body;
	struct callback_target callback; /* zeroed, or from fcgi/outbound/target.h */
	char id[EXECUTION_ID_SIZE];      /* what it was given, which is also its execution's */
};

/* Checks each order, and then the account's quota, spending limit and backlog, and stores all of them or none.
 * `idempotency` may be NULL. Otherwise there is one order, and the caller should look for a replay both before this and
 * after it fails, since a twin of its request may have won a race. */
bool submission_submit(struct work *work, const struct submission_kind *kind, struct order *orders, size_t count,
		       const struct idempotency *idempotency);

/* The default check. */
int64_t submission_rehearse(struct work *work, operation *perform, json_object *body);

struct submission {
	struct submission_state state;
	json_object *request; /* if it was asked for and is kept */
	json_object *reply;   /* if it was asked for and the status is SUBMISSION_COMPLETED */
};

enum submission_parts {
	SUBMISSION_REQUEST = 1,
	SUBMISSION_REPLY = 2,
	SUBMISSION_INSIST = 4, /* not a part: the client cannot ask again, so an upgrade does not end its wait */
};

#define auto_submission __attribute__((cleanup(submission_free)))

/* Fills a zeroed *submission with one of the caller's account. Returns 1; 0 when there is none, which refuses nothing;
 * or -1 after refusing the work.
 *
 * It first waits up to `wait_us` for it to finish. The wait ends early when the client hangs up, when the service is
 * stopping or must be quiet for an upgrade, and when the account has hundreds of requests waiting already. */
int submission_find(struct work *work, const char *id, int64_t wait_us, unsigned parts, struct submission *submission);
void submission_free(struct submission *submission);

static inline bool submission_is_finished(const struct submission *submission)
{
	return submission->state.status >= SUBMISSION_COMPLETED;
}

/* The reply of a completed one, and for any other its id and status, with the `code` and `detail` of a failure. */
json_object *submission_result(const struct submission *submission);

/* Neither does anything to one that the account lacks. The first leaves a finished one as it is, and the second an
 * unfinished one. */
bool submission_cancel(struct work *work, const char *id);
bool submission_delete(struct work *work, const char *id);

/* An id in the form of a UUID of version 4, for protocols whose clients expect one. Its 25 hexadecimal digits fill the
 * x's of xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxx00000, so nothing more is stored. The second is false for any other text. */
#define SUBMISSION_UUID_SIZE 37
void submission_id_to_uuid(const char *id, char uuid[SUBMISSION_UUID_SIZE]);
bool submission_id_from_uuid(struct bytes uuid, char id[EXECUTION_ID_SIZE]);
