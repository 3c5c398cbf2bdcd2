/* Between a client (a request's thread, the housekeeper, a command) and the scheduler. */
#pragma once

#include "core/job/claim.h"
#include "core/sandbox/protocol.h"

#define SCHEDULER_SOCKET "scheduler.sock"
#define CACHE_KEY_SIZE 32
/* The steps that one claim may have open. Each has at most one answer unread, and that many fit in a socket. */
#define CLAIM_WINDOW 64

enum ask_kind {
	ASK_STATUS = 1,
	ASK_CLAIM,
	ASK_STEP,   /* with its descriptors, or without, to be asked for them when its turn comes */
	ASK_INPUT,  /* those descriptors */
	ASK_CANCEL, /* a result still follows */
};

enum ask_flags {
	ASK_RESUMED = 1,  /* a claim that an earlier scheduler had granted */
	ASK_CACHED = 2,   /* a compile: share it with others that have the same key */
	ASK_LEADER = 4,   /* the first of a linked pair */
	ASK_FOLLOWER = 8, /* the second, with the next tag; it starts at once */
};

struct ask {
	uint32_t kind, flags, tag;
	char id[CLAIM_ID_SIZE];
	int64_t account, concurrency;
	struct step_spec spec;
	unsigned char key[CACHE_KEY_SIZE];
};

enum answer_kind {
	ANSWER_READY = 1,
	ANSWER_FULL,
	ANSWER_UNAVAILABLE, /* report.fault says why */
	ANSWER_WANT_INPUT,
	ANSWER_RESULT,
};

struct answer {
	uint32_t kind, tag;
	bool cached, settled;
	int64_t queue_us, waiting, running;
	struct step_report report;
};
