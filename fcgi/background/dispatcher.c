#include "fcgi/background/dispatcher.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/scope.h"
#include "fcgi/background/bell.h"
#include "fcgi/background/duty.h"
#include "fcgi/execution/intake.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#define LOOK_EVERY_US (50 * MS_US)
#define STACK_BYTES (512 * 1024)

struct slot {
	LIST_ENTRY(slot) link;
	const struct duty *duty;
	struct share share;
	int hangup_fd, cancel_fd; /* the two ends of a pipe */
	atomic_bool done;
	max_align_t run[];
};

/* Each duty has threads of its own, so that a long queue of one does not hold up an account's others. */
struct queue {
	const struct duty *duty;
	LIST_HEAD(, slot) slots; /* only the dispatcher's thread touches the list */
	bool failing;
};

static struct queue queues[] = {{.duty = &task_duty}, {.duty = &submission_duty}, {.duty = &callback_duty}};

static struct {
	struct station station;
	pthread_attr_t small;
} dispatcher;

static void *run_slot(void *argument)
{
	struct slot *slot = argument;

	slot->duty->run(slot->run);
	slot->done = true;
	bell_ring(dispatcher.station.config, BELL_NEW_WORK);
	return NULL;
}

static void free_slot(struct slot *slot)
{
	close_fd(&slot->hangup_fd);
	close_fd(&slot->cancel_fd);
	free(slot);
}

static bool has_room(const struct queue *queue, const struct share *share)
{
	int64_t all = 0, own = 0, in_part = 0;
	const struct slot *slot;

	LIST_FOREACH (slot, &queue->slots, link) {
		all++;
		own += slot->share.account == share->account;
		in_part += slot->share.account == share->account && slot->share.part == share->part;
	}
	return own < share->most && (!share->most_in_part || in_part < share->most_in_part) &&
	       (own == 0 || all < share->most_of_all);
}

/* Returns as a duty's start() does. */
static int open_slot(struct slot *slot, const void *due, struct error *err)
{
	struct station station = dispatcher.station;
	int ends[2] = {-1, -1};

	if (slot->duty->is_cancelled && pipe2(ends, O_CLOEXEC) < 0)
		return error_set(err, errno, "make a pipe");
	slot->hangup_fd = station.hangup_fd = ends[0];
	slot->cancel_fd = ends[1];
	return slot->duty->start(slot->run, due, &station, err);
}

static int start_one(struct queue *queue, const void *due, struct error *err)
{
	struct share share = queue->duty->share(dispatcher.station.config, due);
	pthread_t thread;

	if (!has_room(queue, &share))
		return 0;
	struct slot *slot = calloc(1, sizeof *slot + queue->duty->run_size);

	if (!slot)
		return error_set(err, errno, "start a thread");
	*slot = (struct slot){.duty = queue->duty, .share = share, .hangup_fd = -1, .cancel_fd = -1};
	int status = open_slot(slot, due, err);

	if (status <= 0) {
		free_slot(slot);
		return status;
	}
	LIST_INSERT_HEAD(&queue->slots, slot, link);
	/* The start is on record, so it must run. Threads come back as others end. */
	while (pthread_create(&thread, &dispatcher.small, run_slot, slot) != 0)
		clock_sleep_us(10 * MS_US);
	return 1;
}

/* One piece for each that is due and has room. Returns how many started. An account whose tier is unavailable must not
 * hold up the others, so a failure is only logged, and only when it is new. */
static int start_round(struct queue *queue)
{
	auto_buffer struct buffer dues = {0};
	struct error err;
	bool failed = queue->duty->list_due(dispatcher.station.store, &dues, &err) < 0;
	int started = 0;

	for (size_t offset = 0; offset < dues.size; offset += queue->duty->due_size) {
		struct error why;
		int status = start_one(queue, dues.data + offset, &why);

		if (status < 0) {
			failed = true;
			err = why;
		}
		started += status > 0;
	}
	if (failed && !queue->failing)
		log_line("%s are waiting: %s", queue->duty->name, err.text);
	queue->failing = failed;
	return started;
}

static void review_slots(struct queue *queue, bool look_for_cancels)
{
	for (struct slot *slot = LIST_FIRST(&queue->slots), *next; slot; slot = next) {
		next = LIST_NEXT(slot, link);
		if (slot->done) {
			LIST_REMOVE(slot, link);
			free_slot(slot);
		} else if (look_for_cancels && slot->cancel_fd >= 0 &&
			   queue->duty->is_cancelled(slot->run, dispatcher.station.store, &(struct error){0}) > 0) {
			close_fd(&slot->cancel_fd);
		}
	}
}

/* A request that waits for its submission is work in progress, so an upgrade that waits for it must let that run. */
static bool may_start(const struct queue *queue)
{
	return intake_order == INTAKE_OPEN ||
	       (intake_order == INTAKE_QUIET && queue->duty == &submission_duty && intake_is_marked(MARK_AWAITS));
}

static void *dispatch(void *unused)
{
	bool is_busy = true;

	for (int64_t next_look_us = 0;;) {
		struct listener listener = bell_listen(dispatcher.station.config, BELL_NEW_WORK);
		bool look = clock_now_us() >= next_look_us;
		int started = 0;

		if (look)
			next_look_us = clock_now_us() + LOOK_EVERY_US;
		/* Before it looks at the intake, so that nothing starts unseen. */
		if (!is_busy)
			intake_mark(MARK_BUSY, true);
		is_busy = intake_order == INTAKE_OPEN;
		for (struct queue *queue = queues; queue < queues + COUNT(queues); queue++) {
			review_slots(queue, look);
			started += may_start(queue) ? start_round(queue) : 0;
			is_busy |= !LIST_EMPTY(&queue->slots);
		}
		if (!is_busy)
			intake_mark(MARK_BUSY, false);
		if (!started)
			bell_wait(listener, next_look_us);
	}
	return unused;
}

int dispatcher_start(const struct config *config, struct store *store, const struct submission_kind *const *kinds,
		     struct error *err)
{
	pthread_t thread;

	dispatcher.station = (struct station){config, store, kinds, -1};
	pthread_attr_init(&dispatcher.small);
	pthread_attr_setstacksize(&dispatcher.small, STACK_BYTES);
	pthread_attr_setdetachstate(&dispatcher.small, PTHREAD_CREATE_DETACHED);
	int code = pthread_create(&thread, &dispatcher.small, dispatch, NULL);

	return code ? error_set(err, code, "start the dispatcher's thread") : 0;
}
