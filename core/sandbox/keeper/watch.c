#include "core/sandbox/keeper/watch.h"

#include "core/base/clock.h"
#include "core/base/io.h"
#include "core/base/scope.h"
#include "core/config/toolchain.h"
#include "core/protocol/agent.h"

#include <limits.h>
#include <linux/sockios.h>
#include <signal.h>
#include <sys/ioctl.h>

#define PIPE_BYTES 65536
#define FIRST_TICK_US (10 * MS_US)
#define LONGEST_TICK_US (100 * MS_US)
/* Wall time past which a step that has still not had its share is our failure. */
#define BACKSTOP_FACTOR 50
#define BACKSTOP_EXTRA_US (60 * SECOND_US)

enum {
	WATCH_STATUS = STREAM_WATCHED,
	WATCH_AGENT,
	WATCH_CONTROL,
	WATCH_PARTNER,
	WATCH_COUNT,
};

void watch_stop(struct keeper *keeper, enum step_end end)
{
	keeper->report.end = end;
	keeper->report.code = -SIGKILL;
}

int watch_start_clock(struct keeper *keeper, struct error *err)
{
	const struct box *box = &keeper->box;

	if (meter_start(&keeper->meter, &box->group, box->host->proc_fd, box->program, keeper->config->job_cpus) < 0)
		return error_set(err, errno, "read the sandbox's CPU time");
	if (box->launch.reusable)
		meter_forget_inits_past(&keeper->meter, box->init);
	keeper->tick_us = FIRST_TICK_US;
	keeper->next_tick_us = keeper->meter.sampled.at_us + min64(FIRST_TICK_US, keeper->spec.time_us);
	keeper->backstop_us = keeper->meter.sampled.at_us + BACKSTOP_FACTOR * keeper->spec.time_us + BACKSTOP_EXTRA_US;
	keeper->moved_bytes = keeper->sampled_peak_bytes = 0;
	if (keeper->spec.time_us == 0)
		watch_stop(keeper, STEP_TIME_LIMIT);
	return 0;
}

static void report_usage(struct keeper *keeper)
{
	struct step_report usage = report_unmeasured(STEP_NOT_RUN);

	usage.kind = REPORT_USAGE;
	usage.busy = keeper->meter.busy;
	usage.cpu_us = keeper->meter.cpu_us;
	/* The partner is credited with this. */
	usage.waited_us = keeper->meter.waited_us + (keeper->spec.link_role == LINK_REFEREE ? usage.cpu_us : 0);
	usage.memory_bytes = group_counter(&keeper->box.group, COUNTER_MEMORY);
	keeper->sampled_peak_bytes = max64(keeper->sampled_peak_bytes, usage.memory_bytes);
	/* A scheduler that is not reading must not stop the clock, nor fill the room that the result needs. */
	if (io_wait(keeper->control_fd, POLLOUT, 0))
		message_send(keeper->control_fd, &usage, sizeof usage, NULL);
}

/* A program that fills or empties a pipe sleeps until we get a CPU, which is not its doing. */
static void credit_pipe_waits(struct keeper *keeper, bool always_look)
{
	int64_t moved = keeper->streams.moved[0] + keeper->streams.moved[1] + keeper->streams.moved[2];
	bool was_needed = moved - keeper->moved_bytes >= PIPE_BUF, was_knocked = keeper->streams.was_knocked;

	if (was_needed || was_knocked || always_look)
		meter_credit_own_wait(&keeper->meter, was_knocked || (was_needed && moved >= PIPE_BYTES));
	keeper->streams.was_knocked = false;
	keeper->moved_bytes = moved;
	meter_credit(&keeper->meter, keeper->streams.stalled_us);
	keeper->streams.stalled_us = 0;
}

/* A program that has sent more than its caller has read is taken to be waiting for it. */
static void credit_caller(struct keeper *keeper, int64_t slept_us)
{
	int unread = 0;

	if (keeper->caller_fd < 0 || ioctl(keeper->caller_fd, SIOCOUTQ, &unread) < 0 || !unread)
		return;
	meter_credit(&keeper->meter, slept_us);
	keeper->backstop_us += slept_us;
}

static void end_input(struct keeper *keeper)
{
	close_fd(&keeper->dialogue.input_holder);
	keeper->report.outlived_partner = true;
}

static void take_partners_end(struct keeper *keeper)
{
	if (dialogue_take_end(&keeper->dialogue, &keeper->streams) || keeper->spec.link_role != LINK_REFEREE)
		end_input(keeper);
}

/* Two ticks in a row, since the first may have begun before the partner's last words, and since a program that has
 * just exited is not busy either. */
static void end_input_when_awaited(struct keeper *keeper)
{
	if (!dialogue_withholds_end(&keeper->dialogue))
		return;
	keeper->idle_ticks = keeper->meter.busy ? 0 : keeper->idle_ticks + 1;
	if (keeper->idle_ticks == 2)
		end_input(keeper);
}

static int tick(struct keeper *keeper, int64_t now_us, struct error *err)
{
	const struct box_group *group = &keeper->box.group;
	int64_t slept_before_us = keeper->meter.slept_us;

	/* Setting a quota is slow, and most steps end before one could bite. */
	if (keeper->tick_us == FIRST_TICK_US && keeper->backend->limit_cpu(group, keeper->config->job_cpus) < 0)
		return error_set(err, errno, "limit the sandbox's CPU");
	keeper->limits_cpu = true;
	if (meter_sample(&keeper->meter, now_us, false) < 0)
		return error_set(err, errno, "read the sandbox's CPU time");
	credit_pipe_waits(keeper, true);
	credit_caller(keeper, keeper->meter.slept_us - slept_before_us);
	int64_t left_us = keeper->spec.time_us - meter_time_us(&keeper->meter);

	if (left_us <= 0)
		watch_stop(keeper, STEP_TIME_LIMIT);
	else if (keeper->backend->oom(group, keeper->spec.memory_bytes) != OOM_NONE)
		watch_stop(keeper, STEP_MEMORY_LIMIT);
	else if (now_us > keeper->backstop_us)
		return error_set(err, 0, "the host is too busy to give the program its time");
	end_input_when_awaited(keeper);
	report_usage(keeper);
	keeper->tick_us = min64(2 * keeper->tick_us, LONGEST_TICK_US);
	keeper->next_tick_us = now_us + min64(keeper->tick_us, left_us);
	return 0;
}

static int end_with(struct keeper *keeper, int code, int64_t ended_us, struct error *err)
{
	int64_t slept_before_us = keeper->meter.slept_us;
	struct pollfd parts[] = {{keeper->box.part_pidfds[0], POLLIN, 0}, {keeper->box.part_pidfds[1], POLLIN, 0}};

	/* A program that outlives gVisor's gofer fails, through no fault of its own. */
	if (parts[0].fd >= 0 && poll(parts, COUNT(parts), 0) != 0)
		return error_set(err, 0, "a part of gVisor died");
	credit_pipe_waits(keeper, false);
	if (meter_sample(&keeper->meter, ended_us, true) < 0)
		return error_set(err, errno, "read the sandbox's CPU time");
	keeper->report.end = code < 0 ? STEP_SIGNALLED : STEP_EXITED;
	keeper->report.code = code;
	/* Whether a tick came before the end is chance, and must not decide the verdict. But the last sleep may be only
	 * init's wait for a CPU, so that gets the benefit of the doubt. */
	int64_t doubt_us = min64(LONGEST_TICK_US, max64(0, keeper->meter.slept_us - slept_before_us));

	if (meter_time_us(&keeper->meter) - doubt_us > keeper->spec.time_us)
		watch_stop(keeper, STEP_TIME_LIMIT);
	return 0;
}

static int take_exit(struct keeper *keeper, struct error *err)
{
	struct exit_message message;
	struct pollfd setup = {keeper->box.setup_fd, POLLIN, 0};
	struct setup_message failure;

	close_fd(&keeper->agent_fd);
	if (message_receive(keeper->box.status_fd, &message, sizeof message, NULL, NULL) != 1)
		return error_set(err, 0, "the sandbox's init died");
	if (message.trapped && keeper->box.launch.reusable) {
		meter_sample(&keeper->meter, clock_now_us(), false);
		watch_stop(keeper, STEP_REPEAT);
		return 0;
	}
	if (poll(&setup, 1, 0) == 1 && message_receive(setup.fd, &failure, sizeof failure, NULL, NULL) == 1)
		return error_set(err, 0, "%.*s", (int)sizeof failure.error.text - 1, failure.error.text);
	if (keeper->box.tier->has_own_clock)
		message.ended_us = INT64_MAX;
	return end_with(keeper, message.code, min64(max64(0, message.ended_us), clock_now_us()), err);
}

/* Passes them on unread. If that fails, they are collected as usual. */
static void take_fetched(struct keeper *keeper, const struct agent_reply *reply)
{
	size_t size = (size_t)reply->fetched_bytes;

	if (keeper->spec.collect != COLLECT_LISTED || reply->fetched_bytes < 0 || size > sizeof reply->fetched)
		return;
	auto_close int fd = size ? io_memfd("files") : -1;

	if (size && (io_write_all(fd, reply->fetched, size) < 0 || io_seal(fd) < 0))
		return;
	keeper->outputs.at[RESULT_FD_FILES] = take_fd(&fd);
	keeper->spec.collect = COLLECT_NOTHING;
}

/* The agent has the program's uid, so it is believed only in what the program could have decided anyway. If it has
 * died, init says how. */
static int take_agent_reply(struct keeper *keeper, struct error *err)
{
	struct agent_reply reply;

	if (message_receive(keeper->agent_fd, &reply, sizeof reply, NULL, NULL) != 1) {
		close_fd(&keeper->agent_fd);
		return 0;
	}
	keeper->agent_replied = true;
	keeper->report.state_lost = reply.state_lost;
	take_fetched(keeper, &reply);
	return end_with(keeper, (int)max64(-SIGRTMAX, min64(reply.code, UINT8_MAX)), clock_now_us(), err);
}

static void take_control(struct keeper *keeper)
{
	struct step_order order;

	keeper->abandoned = message_receive(keeper->control_fd, &order, sizeof order, NULL, NULL) != 1;
	if (!keeper->abandoned && order.kind == ORDER_CREDIT) {
		meter_credit(&keeper->meter, order.waited_us);
		return;
	}
	meter_sample(&keeper->meter, clock_now_us(), false);
	watch_stop(keeper, STEP_CANCELLED);
}

int watch_until_end(struct keeper *keeper, struct error *err)
{
	int status = 0;

	while (status == 0 && keeper->report.end == STEP_NOT_RUN) {
		struct pollfd watched[WATCH_COUNT] = {
			[WATCH_STATUS] = {keeper->box.status_fd, POLLIN, 0},
			[WATCH_AGENT] = {keeper->agent_fd, POLLIN, 0},
			[WATCH_CONTROL] = {keeper->control_fd, POLLIN, 0},
			[WATCH_PARTNER] = {keeper->dialogue.socket_fd, POLLIN, 0},
		};
		int64_t wake_us = min64(min64(keeper->next_tick_us, keeper->meter.next_probe_us),
					streams_due_us(&keeper->streams));

		streams_watch(&keeper->streams, watched);
		if (poll(watched, WATCH_COUNT, clock_poll_ms(wake_us)) < 0 && errno != EINTR)
			return error_set(err, errno, "watch the sandbox");
		if (streams_pump(&keeper->streams, watched, err) < 0)
			return -1;
		int64_t now_us = clock_now_us();

		if (watched[WATCH_STATUS].revents) {
			status = take_exit(keeper, err);
		} else if (watched[WATCH_AGENT].revents) {
			status = take_agent_reply(keeper, err);
		} else if (keeper->streams.overflowed) {
			meter_sample(&keeper->meter, now_us, false);
			watch_stop(keeper, STEP_OUTPUT_LIMIT);
		} else if (now_us >= keeper->next_tick_us) {
			status = tick(keeper, now_us, err);
		} else if (watched[WATCH_CONTROL].revents) {
			take_control(keeper);
		} else if (watched[WATCH_PARTNER].revents) {
			take_partners_end(keeper);
		} else if (now_us >= keeper->meter.next_probe_us) {
			meter_probe(&keeper->meter, now_us);
		}
	}
	return status;
}

static int collect(struct keeper *keeper, int parcel_fd, struct error *err)
{
	const struct step_spec *spec = &keeper->spec;
	const struct launch *launch = &keeper->box.launch;
	int64_t budget_bytes = spec->collect == COLLECT_LISTED ? max64(keeper->config->max_fetch_mb * MIB,
								       min64(spec->output_bytes, JOB_MOST_OUTPUT_BYTES))
							       : launch->scratch_bytes;
	const char *directories = spec->collect == COLLECT_SNAPSHOT ? launch->writable_dirs : SANDBOX_WORK_DIR;
	struct collection collection = {spec->collect,     keeper->box.root_fd, parcel_fd,
					spec->input_bytes, budget_bytes,        .directories = directories};

	if (spec->collect == COLLECT_NOTHING || keeper->report.end >= STEP_CANCELLED)
		return 0;
	keeper->outputs.at[RESULT_FD_FILES] = box_collect(&keeper->box, collection, err);
	if (keeper->outputs.at[RESULT_FD_FILES] >= 0)
		return 0;
	if (err->code != EFBIG)
		return -1;
	if (spec->collect < COLLECT_NAMES)
		watch_stop(keeper, STEP_OUTPUT_LIMIT);
	return 0;
}

int watch_conclude(struct keeper *keeper, int status, int parcel_fd, struct error *err)
{
	struct step_report *report = &keeper->report;
	const struct box_group *group = &keeper->box.group;
	enum group_oom oom = keeper->backend->oom(group, keeper->spec.memory_bytes);

	if (oom == OOM_HOST)
		return error_set(err, 0, "the host ran out of memory");
	/* The step's own files can exhaust its memory before it starts. */
	if ((status < 0 && oom == OOM_NONE) || streams_finish(&keeper->streams, &keeper->outputs, err) < 0)
		return -1;
	if (oom == OOM_OWN_LIMIT)
		watch_stop(keeper, STEP_MEMORY_LIMIT);
	else if (keeper->streams.overflowed)
		watch_stop(keeper, STEP_OUTPUT_LIMIT);
	report->time_us = keeper->meter.group ? meter_time_us(&keeper->meter) : 0;
	report->cpu_us = keeper->meter.cpu_us;
	report->memory_bytes = group_programs_share(
		group, reuse_own_peak_bytes(keeper->box.reuse, group_counter(group, COUNTER_PEAK)));
	return collect(keeper, parcel_fd, err);
}
