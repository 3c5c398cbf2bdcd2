/* The scheduler's own structures, shared by its connections (scheduler.c), its steps (steps.c) and its sessions
 * (session.c and moving.c). */
#pragma once

#include "core/protocol/load.h"
#include "core/schedule/cache.h"
#include "core/schedule/executor.h"
#include "core/schedule/fair.h"

/* What an epoll event points to. */
enum source {
	SOURCE_LISTENER,
	SOURCE_EXECUTOR,
	SOURCE_CLIENT,
	SOURCE_STEP,
	SOURCE_ARRIVALS,
};

struct client {
	enum source source;
	LIST_ENTRY(client) link;
	int fd;
	char id[CLAIM_ID_SIZE];
	struct share *share; /* NULL until it has a claim */
	LIST_HEAD(, waiter) waiters;
	int open_steps, followers_due;
	struct session *session; /* that it holds or waits for; or NULL */
	TAILQ_ENTRY(client) of_session;
};

/* One client's interest in a step. A compile can have many. */
struct waiter {
	LIST_ENTRY(waiter) of_client;
	TAILQ_ENTRY(waiter) of_step;
	struct client *client;
	struct queued_step *step;
	uint32_t tag;
	int64_t asked_us;
};

enum queued_state {
	QUEUED_WAITING,
	QUEUED_AWAITING_INPUT, /* from its first waiter */
	QUEUED_RUNNING,
	QUEUED_PARKED,  /* answered; it stands for its session's frozen sandbox until the next call takes that over */
	QUEUED_UNCLEAN, /* answered, but its sandbox is not yet known to be gone */
};

struct queued_step {
	enum source source;
	enum queued_state state;
	LIST_ENTRY(queued_step) link;
	struct fair_entry entry;
	struct ask ask;
	struct fds input;
	int control_fd;
	bool cancelled;
	int64_t started_us, credited_us;
	struct queued_step *partner;
	uint64_t pair; /* a number that it shares with its partner; or 0 */
	struct session *session;
	TAILQ_HEAD(, waiter) waiters;
};

/* Where a session is on its way to the next generation. */
enum journey {
	JOURNEY_NONE,
	JOURNEY_ANNOUNCED,
	JOURNEY_SAVING,
	JOURNEY_ARRIVING, /* in the new scheduler */
};

struct session {
	LIST_ENTRY(session) link;
	char id[CLAIM_ID_SIZE];
	int64_t account;
	struct session_terms terms;
	int isolation; /* -1 before its first call */
	int64_t expires_us, held_bytes, held_since_us;
	int64_t idle_gib_us; /* until then */
	int environment_fd;  /* holds its version, even while it has no sandbox; or -1 */
	int saved_fd;        /* its files, while it has no sandbox */
	struct queued_step *parked, *call;
	int steps; /* those two, and any whose sandbox is not yet known to be gone */
	TAILQ_HEAD(, client) clients;
	bool first_has_turn, stateful, state_lost, ending;
	enum journey journey;
};

/* Its last charge is made a few seconds later at most, and only so many sessions can end in that time. */
#define ENDED_SESSIONS 4096

struct ended_session {
	char id[CLAIM_ID_SIZE];
	int64_t idle_gib_us;
};

struct scheduler {
	const struct config *config;
	int epoll_fd;
	struct executor executor;
	struct fair fair;
	struct cache cache;
	LIST_HEAD(, client) clients;
	/* Compiles apart, since each new one looks through those that have not finished. */
	LIST_HEAD(step_list, queued_step) compiles, others;
	LIST_HEAD(, session) sessions;
	int64_t most_sessions, sessions_due_us;
	int departures_fd, arrivals_fd; /* of sessions, during an upgrade; otherwise 0 or -1 */
	bool sessions_leave;
	uint64_t pairs;
	size_t ended_count;
	struct ended_session ended[ENDED_SESSIONS]; /* a ring, which is used only while idle memory has a price */
};

/* A client that cannot take an answer is shut down, and dropped at its next event. */
void client_answer(struct client *client, const struct answer *answer, const struct fds *fds);

void load_measure(const struct scheduler *scheduler, struct load *load);

/* These take over *fds when they need them, and return -1 for a client that broke the protocol. */
int steps_submit(struct scheduler *scheduler, struct client *client, struct ask *ask, struct fds *fds);
int steps_give_input(struct scheduler *scheduler, struct client *client, uint32_t tag, struct fds *fds);
void steps_cancel(struct scheduler *scheduler, struct client *client, uint32_t tag);
void steps_abandon(struct scheduler *scheduler, struct waiter *waiter);

void steps_take_report(struct scheduler *scheduler, struct queued_step *step);
void steps_start_due(struct scheduler *scheduler);
bool steps_exist_for(const struct scheduler *scheduler, const char *id);

/* Ends its sandbox for good. */
void step_stop_sandbox(struct queued_step *step);

/* Answers one of the four asks about a session, now or in its turn. Returns -1 for a client that broke the protocol. */
int session_take_ask(struct scheduler *scheduler, struct client *client, const struct ask *ask);
void session_leave(struct scheduler *scheduler, struct client *client);
struct session *session_named(const struct scheduler *scheduler, const char *id);
bool session_is_busy(const struct session *session);
struct session *session_add(struct scheduler *scheduler, const char *id, int64_t account,
			    const struct session_terms *terms);
void session_finish(struct scheduler *scheduler, struct session *session);

/* Gives it the files that its next call starts from, and takes the descriptor. Without any, it ends. */
void session_restore(struct scheduler *scheduler, struct session *session, int saved_fd);
int64_t session_idle_gib_us(const struct scheduler *scheduler, const char *id);

/* Whether the client may submit this step as a call. If so, `ask` becomes the session's. */
bool session_takes_call(struct scheduler *scheduler, struct client *client, struct ask *ask);

/* Its call has started, and now accounts for its memory. */
void session_wake(struct scheduler *scheduler, struct session *session);

/* A step of the session has its result. Takes the saved files out of *fds, and completes *answer. */
void session_take_result(struct scheduler *scheduler, struct queued_step *step, struct answer *answer, struct fds *fds);

/* Gives out turns, ends sessions that are idle for too long or too large, and frees those that have gone. Returns when
 * to call again, or INT64_MAX. */
int64_t session_tend(struct scheduler *scheduler);

/* Answers ASK_HAND_OVER or ASK_TAKE_OVER. Returns -1 for a client that broke the protocol. */
int moving_take_ask(struct scheduler *scheduler, struct client *client, const struct ask *ask, struct fds *fds);
void moving_take_arrivals(struct scheduler *scheduler);

/* Takes the session's next step towards the new generation, if there is one. */
void moving_tend(struct scheduler *scheduler, struct session *session);
