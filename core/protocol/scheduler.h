/* Between a client (a request's thread, the housekeeper, a command) and the scheduler.
 *
 * A job is what a route asks core to run, and the scheduler never sees one. It sees claims, each a request's place
 * in it, and their steps, each one sandbox of a job: a compile or a run. */
#pragma once

#include "core/protocol/spawner.h"

#define CACHE_KEY_SIZE 32
/* The steps that one claim may have open. Each has at most one answer unread, and that many fit in a socket. */
#define CLAIM_WINDOW 64

enum ask_kind {
	ASK_STATUS = 1,
	ASK_CLAIM,
	ASK_STEP,   /* with its descriptors, or without, to be asked for them when its turn comes */
	ASK_INPUT,  /* those descriptors */
	ASK_CANCEL, /* a result still follows */
	/* On a claim. Its steps are the session's calls once these are answered, which for a join is when the claims
	 * before it have gone. A new session has the claim's id. */
	ASK_OPEN_SESSION,
	ASK_JOIN_SESSION,
	/* Without a claim. */
	ASK_FIND_SESSION,
	ASK_END_SESSION,
	ASK_RELEASE, /* ends the claim as closing would, unanswered, and leaves the connection for another */
	ASK_LOAD,    /* without a claim; answered with a struct load */
	/* For an upgrade, without a claim, and with a socket between the two schedulers. Asked again without one, a
	 * hand-over lets the sessions go. The answer's `running` counts those that are still to leave. */
	ASK_HAND_OVER,
	ASK_TAKE_OVER,
};

enum ask_flags {
	ASK_RESUMED = 1,    /* a claim that an earlier scheduler had granted */
	ASK_CACHED = 2,     /* a compile: share it with others that have the same key */
	ASK_LEADER = 4,     /* the first of a linked pair */
	ASK_FOLLOWER = 8,   /* the second, with the next tag; it starts at once */
	ASK_STATEFUL = 16,  /* a call that leaves variables in its session */
	ASK_TELL_LOSS = 32, /* a call whose client is told of variables lost since the last such call */
};

struct ask {
	uint32_t kind, flags, tag;
	char id[CLAIM_ID_SIZE];
	int64_t account, concurrency;
	struct step_spec spec;
	struct session_terms session;
	unsigned char key[CACHE_KEY_SIZE];
};

enum answer_kind {
	ANSWER_READY = 1,
	ANSWER_FULL,
	ANSWER_UNAVAILABLE, /* report.fault says why */
	ANSWER_WANT_INPUT,
	ANSWER_RESULT,
	ANSWER_NO_SESSION,
	ANSWER_ACCOUNT_FULL, /* of sessions */
};

struct answer {
	uint32_t kind, tag;
	bool cached, settled, session_ended;
	int64_t queue_us, waiting, running, queued, idle_gib_us;
	struct step_report report;
	struct session_terms session;
};
