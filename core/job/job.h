/* The one way to run code: every route turns its request into jobs and formats their results. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/error.h"
#include "core/config/language.h"
#include "core/protocol/step.h"

struct blob;
struct environment;

struct job_file {
	const char *path; /* absolute inside the sandbox; see path.h */
	struct bytes data;
};

/* A regular file that the run step reads where it lies, without a copy: read-only, seekable, and from its start. */
struct job_loan {
	/* Where it appears, as a symbolic link. NULL makes it standard input in place of `input`; only the first may.
	 */
	const char *path;
	const struct blob *blob; /* opened only when the step is handed over; or NULL for `fd` */
	/* The caller's, of any size. Unless anyone may read the file, it serves only as descriptor 0, and /dev/stdin
	 * cannot be opened. */
	int fd;
};

/* A read-only file that its holder closes. There is none while `size` is 0. */
struct spill {
	int fd;
	int64_t size;
};

/* Borrows everything that it points to. */
struct job {
	const struct language *language;
	struct bytes code;            /* written to the language's source file, after `files` */
	struct bytes input;           /* standard input of the run step */
	const struct job_file *files; /* for both steps, and part of the compile cache's key */
	size_t file_count;
	bool links_files; /* the sources among `files` are part of the program; see build.h */
	/* NUL-terminated words for the compiler, after its defaults. If `options_language` is set, they apply only to
	 * a job in that language: a problem's options for C++ would break an answer in Java. */
	struct bytes compile_options;
	const struct language *options_language;
	const struct job_file *run_files; /* for the run step only */
	size_t run_file_count;
	const struct job_loan *loans; /* at most JOB_MOST_LOANS, and none in a session */
	size_t loan_count;
	const char *const *fetch; /* absolute paths to read back after the last step */
	size_t fetch_count;
	const char *const *args; /* appended to the run command */
	size_t arg_count;
	struct environment *environment; /* or NULL; see environment.h */
	int64_t compile_us, run_us, memory_bytes;
	/* Raises the limit on standard output, and on the fetched files, to this; at most JOB_MOST_OUTPUT_BYTES. */
	int64_t output_bytes;
	/* Above 0, the run's `out` holds no more than this, and longer output stays whole in its `spilled`. The limit
	 * on standard output can then be raised to JOB_MOST_SPILLED_BYTES. */
	int64_t hold_bytes;
	/* Any but DIALECT_PLAIN also makes standard input a read-only regular file, rather than a pipe. */
	enum language_dialect dialect;

	/* A line of the language table (`version`, `prepare`) to run in place of its two steps. */
	const char *command;
	/* Or NULL. Words, written as in that table, that go before the run's command. It then never starts warm. */
	const char *wrapper;
	/* Fetch all of the work directory. */
	bool fetch_all;
	/* Or COLLECT_NOTHING. COLLECT_NAMES or a later one, for the result's `surveyed`, in place of any fetch. */
	enum step_collect survey;
	/* Or NULL. A snapshot, which is put in place before the job's own files. The job must have no compile step, and
	 * in a session must be the first. */
	const struct spill *snapshot;
	const char *removed; /* or NULL. A path to remove, with all beneath it, before the run */
	bool removal_may_fail;
	/* The run steps of this job and the next in the array run at the same time, in two sandboxes, with a link
	 * between them. Neither clock counts the time that the other waits for a CPU. If one fails to compile, the
	 * other is cancelled. */
	bool linked_to_next;
	/* Both have LINK_SOCKET, a stream socket, or neither has; and then neither has any other input. */
	enum link_role link_role;
	/* A bit for each exit code by which a referee ends the game, so that its partner is cancelled. */
	uint64_t final_codes;
	/* Or NULL. One end of a SOCK_STREAM socketpair(), which the run step holds as JOB_LINK_FD to send to its
	 * caller. The caller reads the other end on another thread, and sees its end once claim_run() has returned and
	 * this end is closed. The clock does not count sleep while something sent is unread. Such a job is never tried
	 * again. In a fleet nothing goes the other way. */
	const int *caller_fd;
	bool keeps_order; /* its live output comes in the order of its writes, and a change of stream costs it a wait */
	bool begins_with_guard; /* its code first imports proctor_guard, and no file of its own could shadow a module */
};

struct step {
	enum step_end end;
	int code;        /* the exit code, or minus the signal; -SIGKILL when a limit ended it */
	int64_t time_us; /* the program's clock, which stops while it waits for a CPU */
	int64_t cpu_us, memory_bytes, queue_us;
	bool cached;
	bool outlived_partner;  /* it could see that its linked partner had ended; see enum link_role */
	struct buffer out, err; /* raw bytes */
	struct spill spilled;   /* see hold_bytes */
};

/* What a program did is in the steps. What went wrong on our side is in `fault`, and then the steps say nothing
 * about the program. */
struct result {
	bool faulted;
	struct error fault;
	bool cancelled;
	struct step compile, run;
	bool build_in_run; /* as its language says; the run's output then starts with the compile's */
	enum cleanup_status cleanup;
	struct buffer fetched; /* a parcel; see result_file() */
	struct spill surveyed; /* a sealed parcel; none if the files were too large, or their paths too long */
	bool state_lost;       /* in a session: its variables are gone, by this job or since the last one */
	bool session_ended;
	char node[NODE_NAME_SIZE]; /* in a fleet, the one that ran its last step */
};

enum reason {
	REASON_NONE,
	REASON_EXIT_CODE,
	REASON_SIGNAL,
	REASON_COMPILE_ERROR,
	REASON_TIME_LIMIT,
	REASON_MEMORY_LIMIT,
	REASON_OUTPUT_LIMIT,
	REASON_CANCELLED,
};

#define auto_result __attribute__((cleanup(result_free)))

/* Why the program did not succeed. Check `faulted` first. */
enum reason result_reason(const struct result *result);
enum reason step_reason(const struct step *step, bool is_compile);
const char *reason_name(enum reason reason); /* NULL for REASON_NONE */
const char *cleanup_name(enum cleanup_status status);

/* The step that decided the outcome: the run, or a compile that failed. */
const struct step *result_last_step(const struct result *result);

enum fetch_status {
	FETCH_MISSING, /* or not a regular file */
	FETCH_FOUND,
	FETCH_TOO_LARGE, /* it would have taken the files past max_fetch_mb */
};

enum fetch_status result_file(const struct result *result, const char *path, struct bytes *data);
void result_set_fault(struct result *result, const struct error *err);
void spill_close(struct spill *spill);
void step_clear(struct step *step);
void result_free(struct result *result);
