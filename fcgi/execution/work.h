/* One piece of work for an account: a request, or an attempt at a task. It records why it was refused, and whoever
 * brought it says that in their own protocol. */
#pragma once

#include "core/job/environment.h"
#include "fcgi/execution/budget.h"
#include "fcgi/fields/dataset.h"
#include "store/executions.h"

#include <stdatomic.h>

/* The database holds these numbers, so a new one goes last. */
enum denial {
	DENIAL_NONE,
	DENIAL_INVALID,
	DENIAL_UNPAID,
	DENIAL_FORBIDDEN,
	DENIAL_NOT_FOUND,
	DENIAL_TOO_LARGE,
	DENIAL_TOO_MANY,
	DENIAL_UNAVAILABLE, /* something of ours is missing or has failed */
	DENIAL_BUSY,        /* there is no room now, so the same work may be tried again */
	DENIAL_CONFLICT,    /* with the state of what it names */
};

/* Work that is only being checked is refused when it first asks for a sandbox, and has then passed. */
enum rehearsal {
	REHEARSAL_NONE,
	REHEARSAL_UNDER_WAY,
	REHEARSAL_PASSED,
};

/* See environment.h. */
struct held_environment {
	struct held_environment *next;
	struct environment environment;
	int fd;
	enum denial denial; /* what using it would come to */
	const char *code;
	struct error why;
};

/* See notes.h and keeping.h. */
struct notes {
	struct subject subject;
	enum keep keep;
	const struct kept_request *request; /* or NULL */
};

struct work {
	/* Whoever brings the work gives these, and then calls work_open(). */
	const struct config *config;
	struct store *store;
	struct caller caller;
	char id[EXECUTION_ID_SIZE]; /* in the log, and of its execution if it has one */
	const char *route;          /* in that execution's record */
	int64_t arrived_us, arrived_unix_us;
	int hangup_fd;                  /* a hang-up there cancels its jobs */
	void (*waiting)(void *context); /* optional; called about once a second while they wait or run */
	void *context;
	struct deferral *deferral; /* in the background, and otherwise NULL. A part of the work needs it too */
	enum rehearsal rehearsal;
	const char *episode; /* of an attempt, which gets the environments that this began with; or NULL */

	struct notes notes;             /* for its record */
	json_object *warnings;          /* about those; an array, or NULL */
	struct execution_record *ended; /* optional; gets a copy of its record, whose strings are borrowed */

	struct allowance allowance;
	struct validation validation; /* of what it asks for. Any problem there refuses it */
	struct holding held, held_by_reply;
	struct pins pins; /* the stored problems that it uses */
	struct held_environment *environments;
	bool uses_image;
	enum denial denial;
	const char *code; /* of the denial: a word that a client can act on */
	char detail[1024];

	char outcome[96]; /* for the log */
	bool unrecorded;  /* its record is still open, because the database refused the outcome */
	size_t items;     /* of a batch, which has a record for each in place of one of its own */
};

/* Set in a worker that takes no new requests, where a wait for later news should end. */
extern atomic_bool work_service_is_stopping;

void work_open(struct work *work);

/* Frees the validation, and gives back all that the work holds of the budget. */
void work_close(struct work *work);

/* Whether whoever brought it has hung up. */
bool work_is_abandoned(const struct work *work);

/* A validation apart from the work's own, for what was stored earlier. */
struct validation work_validation(const struct work *work);

/* These refuse the work, unless it has been refused already, and return false. */
bool work_deny(struct work *work, enum denial denial, const char *code, const char *format, ...)
	__attribute__((format(printf, 4, 5)));
bool work_out_of_memory(struct work *work);

/* The rest return true, or refuse the work and return false. */

/* Each takes what a function of store/ returned: -1 with *err, which goes to the log; or else anything, a count of
 * `what`, or an enum admission. */
bool work_stored(struct work *work, int status, const struct error *err);
bool work_found(struct work *work, int count, const struct error *err, const char *what);
bool work_admitted(struct work *work, int admission, const struct error *err);

/* Holds a job's limits, which were stored, against the account's ceiling on memory and the given one on time. */
bool work_within_limits(struct work *work, const struct job *job, int64_t most_us);

/* Raises what the work holds of the budget, waiting a while for room. */
bool work_hold(struct work *work, size_t bytes);

/* Lets a problem find the datasets that the caller sees, and hold their rows for as long as the work lasts. */
void work_prepare_problem(struct work *work, struct problem *problem);

/* Reads `dataset`, `config` and the caller's own fields, and finds the class. */
bool work_read_dataset(struct work *work, json_object *body, const struct field *own_fields,
		       struct dataset_request *parsed);

/* Points the problem at the stored set of that name that the caller sees. */
bool work_open_dataset(struct work *work, struct bytes name, struct problem *problem);

/* Passes on the problem's refusal, if it has one. */
bool work_accepts(struct work *work, struct problem *problem);
