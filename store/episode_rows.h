/* An episode as it is written, and as it is read back. */
#pragma once

#include "core/base/buffer.h"
#include "store/billing.h"
#include "store/callbacks.h"
#include "store/executions.h"
#include "store/idempotency.h"
#include "store/scoring.h"

#define EPISODE_ID_SIZE 32
#define EPISODE_ID_PREFIX "ep_"
#define EPISODE_MOST_OPEN 1000 /* for each account */
#define EPISODE_OWN_TEXT (-1)  /* in place of a task's position */

struct new_task {
	struct bytes id, input; /* JSON */
	const char *language;
	const char *verdict; /* of a task that is decided already, and will not run */
	int64_t max_price_micros;
	int64_t problem; /* a stored one, pinned by the caller, that the episode holds until it finishes; or 0 */
	struct stake stake;
	struct bytes output;                   /* JSON, of one that is decided; or empty */
	const struct execution_record *record; /* of the same; or NULL */
};

struct new_episode {
	char id[EPISODE_ID_SIZE];
	const struct caller *caller;
	const char *challenge, *dataset; /* one of them is NULL */
	struct idempotency idempotency;
	struct callback_target callback;
	struct prices prices;
	const char *labels; /* these two are for the records of its attempts */
	enum keep keep;
	struct bytes input; /* JSON */
	struct new_task *tasks;
	size_t task_count;
	const struct score_group *groups;
	size_t group_count;
	double pass_score;
	bool lacks_free_records; /* the store sets it: the month had no room for those of the decided tasks */
};

/* In both, strings are borrowed and a number below zero is unknown. */
struct episode_record {
	const char *id, *challenge, *dataset, *status, *cleanup_status;
	int64_t created_us, finished_us, task_count, max_price_micros, charge_micros;
	double score;
	bool passed, texts_expired;
};

struct task_record {
	struct bytes id; /* JSON */
	const char *status, *verdict, *cleanup_status, *execution;
	int64_t time_us, cpu_us, memory_kb, charge_micros;
	double score;
	struct bytes output; /* JSON; empty unless it was asked for and is there */
	int64_t position;
};

/* Which of an episode's tasks are read, and how much of each. All zero is every task, without its output. */
struct task_window {
	int64_t offset, limit;
	bool only_failed; /* those with a verdict other than `accepted` */
	bool with_output;
};

struct episode_reader {
	void (*episode)(const struct episode_record *record, void *context);
	void (*task)(const struct task_record *record, void *context);
	void *context;
	struct task_window window;
	void (*group)(struct bytes id, double score, void *context);
	/* How many of all its tasks have this verdict or, lacking one, this status. */
	void (*count)(const char *word, int64_t tasks, void *context);
};
