/* What the scheduler may say to the root processes, and what they answer.
 *
 *   spawner   root. Reads a step_spec, clamps it, picks a uid and forks a keeper.
 *   keeper    root. Makes the cgroup, checks the program's process, then times, kills, measures and removes it.
 *   init      PID 1 of the sandbox, with a uid of its own. Reaps, and tells the keeper how the program ended.
 *   program   confines itself, waits to be checked, and only then receives its step.
 *
 * A step_spec holds no path, uid or mount option. Commands and files travel in a parcel that root never reads. */
#pragma once

#include "core/base/error.h"
#include "core/protocol/step.h"

#include <stdbool.h>

#define BLOCK_SLOTS 1023
#define SANDBOX_SLOTS (2 * BLOCK_SLOTS)
#define UIDS_PER_SLICE (BLOCK_SLOTS + 1) /* a slice's first uid is its inits' */
#define UID_SLICES 64                    /* one for plain exec, one for gVisor, the rest for warm interpreters */
#define GVISOR_SLICE (UID_SLICES - 1)
#define UIDS_PER_BLOCK (UIDS_PER_SLICE * UID_SLICES)

/* An instance with many sessions claims a second block of uids. Its slots are for sessions alone, since a warm
 * interpreter can give out only the uids of one slice. */
static inline unsigned uid_blocks(int64_t max_sessions)
{
	return max_sessions > 512 ? 2 : 1;
}

enum step_start {
	START_EXEC,
	START_WARM_BARE, /* nothing preloaded, so there is least to fork */
	START_WARM,
	START_WARM_PREAMBLE, /* which has run the language's warm_preamble already */
	START_WARM_GUARD,    /* which has imported the judge's guard already */
	START_WARM_EXTRA,
	START_WARM_EXTRA_IMPORTED,
	START_WARM_MODULE, /* `python -m`, which has imported the module's package */
	START_WARM_UNTIL,  /* which has gone on to the language's warm_until */
	START_COUNT,
};

/* Which stored file a loan is, for a node's cache. To root it says only that the file's name must stay hidden. */
struct lent_blob {
	int64_t owner, size; /* of size 0 if the loan is any other file */
	unsigned char hash[32];
};

struct step_spec {
	uint32_t language, start, collect, isolation;
	uint32_t gpu;      /* 0 for none. A client asks with any other number; the scheduler says which, from 1. */
	uint32_t ordered;  /* the tap and RESULT_FD_TURNS give the order of the writes to the two outputs */
	uint64_t revision; /* of the toolchain: when it changes, so may what the root has to show */
	int64_t account;
	int64_t time_us, memory_bytes;
	int64_t input_bytes;     /* standard input is the start of the parcel's file */
	int64_t output_bytes;    /* raises the limits on standard output and on the listed files */
	uint32_t input_is_file;  /* rather than a pipe */
	uint32_t input_is_lent;  /* it is the first loan instead */
	uint32_t spills;         /* large standard output may come back in a file on disk */
	uint32_t link_to_caller; /* rather than to another sandbox */
	uint32_t link_role;
	uint32_t repeatable; /* it may end with STEP_REPEAT, which lets it have a sandbox that serves again */
	struct lent_blob blobs[JOB_MOST_LOANS];
	struct environment_version environment;
	/* Above 0 for a session, whose sandbox outlives the step and takes more by ORDER_CALL: its own memory limit. */
	int64_t session_bytes;
};

static inline bool step_suits_same_sandbox(const struct step_spec *a, const struct step_spec *b)
{
	return a->account == b->account && a->language == b->language && a->revision == b->revision &&
	       a->start == b->start && a->memory_bytes == b->memory_bytes && a->repeatable == b->repeatable &&
	       a->collect == b->collect && a->isolation == b->isolation && a->gpu == b->gpu &&
	       a->session_bytes == b->session_bytes && a->environment.number == b->environment.number;
}

/* Whether its root shows the other languages' files and the package store too. */
static inline bool step_may_install(const struct step_spec *spec)
{
	return spec->session_bytes || spec->collect == COLLECT_ENVIRONMENT;
}

/* The descriptors that come with a step_spec. Closing the other end of the control socket cancels the step. */
enum {
	STEP_FD_CONTROL,
	STEP_FD_PARCEL,
	STEP_FD_ARTEFACT, /* optional: what the compile step left, or the files that a session saved */
	STEP_FD_LINK,     /* optional */
	STEP_FD_TAP,      /* optional: a SOCK_SEQPACKET socket for the output as it appears */
	STEP_FD_LOAN,     /* optional, and those after it: regular files that are open only for reading */
	STEP_FD_COUNT = STEP_FD_LOAN + JOB_MOST_LOANS,
};

/* What a gateway's relay gets in place of a step_spec, with the same descriptors. */
struct relay_step {
	struct step_spec spec;
	char execution[CLAIM_ID_SIZE], session[CLAIM_ID_SIZE]; /* the records that wait for its cleanup */
	uint32_t pool;                                         /* where the scheduler saw room */
	uint64_t pair; /* the same for the two steps of a linked pair; otherwise 0 */
	bool follows;  /* the second of them */
};

/* A message on the tap is the stream's number, 1 or 2, and then its next bytes. The keeper sends what the socket has
 * room for and never waits, so the tap may end early; the result has all of the output. */
#define TAP_MESSAGE_BYTES 16384

enum report_kind {
	REPORT_USAGE = 1,
	REPORT_RESULT,
};

/* From the keeper, on the control socket. */
struct step_report {
	uint32_t kind;
	uint32_t end; /* STEP_NOT_RUN: the sandbox failed, and `fault` says how */
	uint32_t cleanup;
	int32_t code;
	bool busy; /* it wants a CPU, rather than sleeping */
	/* A session's sandbox is frozen, holds `parked_bytes`, and awaits an order. Any other result is the last. */
	bool parked;
	bool state_lost;           /* a session's interpreter ended */
	bool outlived_partner;     /* its input was a link, and had been ended */
	bool final;                /* from a relay: this failure has had its retries */
	char node[NODE_NAME_SIZE]; /* from a relay */
	int64_t time_us, cpu_us, waited_us, memory_bytes, parked_bytes;
	struct error fault;
};

static inline struct step_report report_unmeasured(enum step_end end)
{
	return (struct step_report){.kind = REPORT_RESULT,
				    .end = end,
				    .time_us = UNMEASURED,
				    .cpu_us = UNMEASURED,
				    .memory_bytes = UNMEASURED};
}

/* The descriptors of a REPORT_RESULT: sealed memory files, each absent when empty. But see `spills`. */
enum {
	RESULT_FD_OUT,
	RESULT_FD_ERR,
	RESULT_FD_FILES,
	RESULT_FD_SAVED, /* the files of a session whose sandbox had to end; the next one's STEP_FD_ARTEFACT */
	/* Of ordered output: a uint32_t for each turn, which is how long its stream then was. The first is stdout's. */
	RESULT_FD_TURNS,
};

enum order_kind {
	ORDER_CREDIT = 1, /* `waited_us`: time that a linked sandbox spent waiting for a CPU */
	ORDER_CALL,       /* `spec`, with a parcel and perhaps a tap: the next step of a parked session */
	ORDER_CANCEL,     /* unlike closing the socket, this saves a session's files */
	ORDER_EVICT,      /* a parked session saves its files and gives up its sandbox */
};

/* To the keeper, on the control socket. */
struct step_order {
	uint32_t kind;
	int64_t waited_us;
	struct step_spec spec;
	char execution[32]; /* a call's, for a relay */
};

/* The spawner's only message, sent once earlier sandboxes are gone and a trial sandbox has run. */
struct spawner_status {
	bool ready;
	struct error problem;
};
