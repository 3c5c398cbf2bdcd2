#include "fcgi/http/rate.h"

#include "core/base/clock.h"
#include "core/base/scope.h"
#include "fcgi/http/reply.h"

#include <fcntl.h>
#include <poll.h>

#define MINUTE_US (60 * SECOND_US)
/* What a key may ask in a minute besides its work, however low the plan's rate is. An open console needs half. */
#define LEAST_SPARE_RATE 300
/* Keys cost nothing, so together they get only as much as this many. */
#define SPARE_KEYS 4
#define SPARE_SLOTS 2
/* A report over millions of records is not one request's worth of the server, so it takes a turn for each of these. */
#define TURN_CPU_US (40 * MS_US)

enum lane {
	LANE_MANAGE,
	LANE_STOP,
	LANE_WORK,
};

/* It holds a minute's requests, and refills evenly. Each is a slot in a file that all workers share, so that counting
 * takes no database commit. */
struct bucket {
	int64_t per_minute; /* under another plan, it starts afresh */
	int64_t full_at_us;
};

struct slot {
	const char *file;
	int64_t index, per_minute;
};

static enum lane lane_of(const struct route *route)
{
	bool starts_nothing = strcmp(route->method, "GET") == 0 || strcmp(route->method, "DELETE") == 0;

	if (route->flags & ROUTE_STOPS)
		return LANE_STOP;
	if (route->flags & (ROUTE_FOREIGN | ROUTE_OF_WORK))
		return LANE_WORK;
	return starts_nothing || (route->flags & ROUTE_MANAGES) ? LANE_MANAGE : LANE_WORK;
}

bool rate_is_for_work(const struct route *route)
{
	return lane_of(route) == LANE_WORK;
}

static struct slot work_slot(const struct account *account)
{
	return (struct slot){"rates", account->id, account->max_requests_per_minute};
}

static int64_t interval_us(const struct slot *slot)
{
	return (MINUTE_US + slot->per_minute - 1) / slot->per_minute;
}

/* Returns a descriptor of its own, since that is what the slot's lock belongs to; or -1. */
static int lock_bucket(const struct config *config, const struct slot *slot, struct bucket *bucket)
{
	char path[CONFIG_PATH_SIZE + 64];
	struct flock lock = {
		.l_type = F_WRLCK, .l_start = slot->index * (off_t)sizeof *bucket, .l_len = sizeof *bucket};
	auto_close int fd = open(config_run_path(config, slot->file, path), O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	*bucket = (struct bucket){0};
	if (fd < 0 || TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_SETLKW, &lock)) < 0 ||
	    pread(fd, bucket, sizeof *bucket, lock.l_start) < 0)
		return -1;
	if (bucket->per_minute != slot->per_minute)
		*bucket = (struct bucket){slot->per_minute, 0};
	return take_fd(&fd);
}

static int save_bucket(int fd, const struct slot *slot, const struct bucket *bucket)
{
	return pwrite(fd, bucket, sizeof *bucket, slot->index * (off_t)sizeof *bucket) == sizeof *bucket ? 1 : -1;
}

/* Returns 1 and when the turn is; 0 if more than `most_ahead` requests would be waiting, with this one; or -1. */
static int take_turn(const struct config *config, const struct slot *slot, int64_t most_ahead, int64_t *turn_us)
{
	struct bucket bucket;
	auto_close int fd = lock_bucket(config, slot, &bucket);
	int64_t now_us = clock_now_us(), each_us = interval_us(slot);

	if (fd < 0)
		return -1;
	bucket.full_at_us = max64(bucket.full_at_us, now_us) + each_us;
	*turn_us = bucket.full_at_us - slot->per_minute * each_us;
	if (*turn_us - now_us > most_ahead * each_us)
		return 0;
	return save_bucket(fd, slot, &bucket);
}

struct rate_use rate_use_of(const struct work *work)
{
	struct slot slot = work_slot(&work->caller.account);
	struct bucket bucket;
	auto_close int fd = lock_bucket(work->config, &slot, &bucket);
	int64_t full_in_us = fd < 0 ? 0 : max64(0, bucket.full_at_us - clock_now_us()), each_us = interval_us(&slot);

	return (struct rate_use){min64((full_in_us + each_us - 1) / each_us, slot.per_minute), full_in_us};
}

/* The key's bucket, and then its account's. One busy key leaves the others their turns, and no number of `run` keys
 * takes those of a key that can revoke them, nor any lesser keys those of an admin. */
static struct slot spare_slot(const struct caller *caller, enum lane lane, bool of_account)
{
	int64_t rate = max64(caller->account.max_requests_per_minute, LEAST_SPARE_RATE);
	int64_t group = 3 * caller->account.id + (caller->scope >= SCOPE_FULL) + (caller->scope >= SCOPE_ADMIN);

	return of_account ? (struct slot){"spare-rates", LANE_WORK * group + lane, SPARE_KEYS * rate}
			  : (struct slot){"key-rates", LANE_WORK * caller->key_id + lane, rate};
}

/* A bucket that cannot be read stops nothing here: a full disk is one more reason to want these routes. */
static bool take_spare_turn(struct work *work, enum lane lane)
{
	for (int i = 0; i < SPARE_SLOTS; i++) {
		struct slot slot = spare_slot(&work->caller, lane, i);

		if (take_turn(work->config, &slot, 0, &(int64_t){0}) == 0)
			return work_deny(
				work, DENIAL_TOO_MANY, "rate_limited",
				"Besides its work, %s may make %lld such requests a minute, and fewer heavy ones",
				i ? "an account" : "a key", (long long)slot.per_minute);
	}
	return true;
}

bool rate_take_turn_to_stop(struct work *work)
{
	return !work->caller.account.max_requests_per_minute || take_spare_turn(work, LANE_STOP);
}

void rate_charge_effort(const struct request *request, int64_t cpu_us)
{
	const struct work *work = &request->work;
	int64_t turns = work->caller.account.max_requests_per_minute ? cpu_us / TURN_CPU_US : 0;

	for (int i = 0; turns && i < SPARE_SLOTS; i++) {
		struct slot slot = spare_slot(&work->caller, lane_of(request->route), i);
		struct bucket bucket;
		auto_close int fd = lock_bucket(work->config, &slot, &bucket);

		bucket.full_at_us = max64(bucket.full_at_us, clock_now_us()) + turns * interval_us(&slot);
		if (fd >= 0)
			save_bucket(fd, &slot, &bucket);
	}
}

bool rate_take_turn(struct request *request, int64_t *turn_us)
{
	struct work *work = &request->work;
	struct slot slot = work_slot(&work->caller.account);
	bool patient = request->route->flags & ROUTE_PATIENT;

	*turn_us = 0;
	if (!slot.per_minute || request->route->scope == SCOPE_NONE)
		return true;
	if (!rate_is_for_work(request->route))
		return take_spare_turn(work, lane_of(request->route));
	/* Not for every client: a trainer would use up its owner's turns, and get a 429 that it cannot handle. */
	if ((request->route->flags & ROUTE_MANAGES) && *request_param(request, "HTTP_ORIGIN"))
		return take_spare_turn(work, LANE_MANAGE);
	/* Each waiting request holds a thread, so one account may have only so many. */
	int taken = take_turn(work->config, &slot, patient ? (work->config->max_waiting + 7) / 8 : 0, turn_us);

	if (taken > 0)
		return true;
	if (taken < 0)
		return work_deny(work, DENIAL_BUSY, "rate_unavailable",
				 "The request rate cannot be checked; try again");
	if (patient)
		return work_deny(work, DENIAL_BUSY, "queue_full",
				 "Too many requests are waiting for the plan's request rate; try again");
	return work_deny(work, DENIAL_TOO_MANY, "rate_limited", "The plan allows %lld requests a minute",
			 (long long)slot.per_minute);
}

bool rate_await_turn(struct request *request, int64_t turn_us)
{
	while (turn_us && clock_now_us() < turn_us) {
		reply_keep_alive(request);
		if (poll(&(struct pollfd){request->fcgi.ipcFd, POLLRDHUP, 0}, 1,
			 clock_poll_ms(min64(turn_us, clock_now_us() + SECOND_US / 2))) > 0)
			return work_deny(&request->work, DENIAL_BUSY, "queue_full",
					 "The client left while it waited for the plan's request rate");
	}
	return true;
}
