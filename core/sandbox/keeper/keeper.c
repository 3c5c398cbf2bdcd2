#include "core/sandbox/keeper/keeper.h"

#include "core/base/io.h"
#include "core/base/log.h"
#include "core/base/scope.h"
#include "core/sandbox/keeper/loans.h"
#include "core/sandbox/keeper/session.h"

#include <fcntl.h>
#include <sys/prctl.h>

/* Bounds whatever a keeper or its sandbox might accumulate. */
#define MOST_STEPS 1000

/* What needs the host's own mounts, which creating the sandbox may leave. */
static int open_host_files(struct keeper *keeper, const struct host *host, struct fds *step, struct error *err)
{
	if (keeper->spec.spills && keeper->spec.output_bytes > host->config->max_output_mb * MIB)
		streams_spill(&keeper->streams, io_spill_file(host->config->instance.state_dir));
	return loans_prepare(host, &keeper->spec, step, err);
}

static int start_afresh(struct box *box, const struct box_plan *plan, const struct fds *step, struct error *err)
{
	if (box_destroy(box, err) < 0)
		return -1;
	box_release(box);
	return box_create(box, plan, step, err);
}

/* A warm interpreter that fails is never the step's problem: nothing has been released yet, so start again. */
static int create(struct box *box, struct box_plan *plan, struct fds *step, struct error *err)
{
	bool was_kept = box->launch.reusable;
	int status = (was_kept ? box_reuse : box_create)(box, plan, step, err);

	if (status < 0 && was_kept)
		status = start_afresh(box, plan, step, err);
	close_fd(&step->at[PLAN_FD_STARTER]);
	if (status == 0 || !plan->slice)
		return status;
	log_line("using plain exec for one job: %s", err->text);
	plan->slice = 0;
	return start_afresh(box, plan, step, err);
}

/* Takes the program as far as the moment before its first instruction. */
static int hand_over(struct keeper *keeper, int parcel_fd, int64_t input_bytes, struct fds *step, struct error *err)
{
	struct box *box = &keeper->box;
	auto_fds struct fds theirs = FDS_NONE;

	keeper->streams.input_bytes = input_bytes;
	for (int i = 0; i < JOB_MOST_LOANS; i++)
		theirs.at[i == 0 && keeper->spec.input_is_lent ? PROGRAM_FD_STDIN : PROGRAM_FD_LOAN + i] =
			take_fd(&step->at[STEP_FD_LOAN + i]);
	if (keeper->spec.input_is_file && !keeper->spec.input_is_lent &&
	    (theirs.at[PROGRAM_FD_STDIN] = streams_input_file(box->host, parcel_fd, input_bytes, err)) < 0)
		return -1;
	if (keeper->spec.link_role != LINK_SOCKET &&
	    dialogue_open(&keeper->dialogue, take_fd(&step->at[STEP_FD_LINK]), box,
			  min64(keeper->streams.limits[1], JOB_MOST_OUTPUT_BYTES), &theirs, err) < 0)
		return -1;
	if (streams_open(&keeper->streams, parcel_fd, box, &theirs, err) < 0 ||
	    (keeper->spec.ordered && streams_keep_order(&keeper->streams, &theirs, err) < 0))
		return -1;
	if (keeper->spec.link_to_caller)
		keeper->caller_fd = fcntl(step->at[STEP_FD_LINK], F_DUPFD_CLOEXEC, 0);
	theirs.at[PROGRAM_FD_LINK] = take_fd(&step->at[STEP_FD_LINK]);
	theirs.at[PROGRAM_FD_ARTEFACT] = take_fd(&step->at[STEP_FD_ARTEFACT]);
	theirs.at[PROGRAM_FD_PARCEL] = parcel_fd;
	int sent = box_lend(box, &theirs) < 0 ? -1 : box_grant(box, SETUP_STEP, input_bytes, &theirs);

	theirs.at[PROGRAM_FD_PARCEL] = -1;
	if (sent < 0)
		return error_set(err, errno, "hand the job to the sandbox");
	if (box_await(box, SETUP_UNPACKED, err) < 0)
		return -1;
	return box->launch.reusable ? reuse_mark_start(box->reuse, &box->group, err) : 0;
}

static int release(struct keeper *keeper, struct error *err)
{
	return box_grant(&keeper->box, SETUP_GO, 0, NULL) < 0 ? error_set(err, errno, "release the program") : 0;
}

static bool ended_by_itself(const struct keeper *keeper)
{
	return keeper->report.end == STEP_EXITED || keeper->report.end == STEP_SIGNALLED;
}

static int run_once(struct keeper *keeper, struct fds *step, struct error *err)
{
	int status = 0;

	streams_set_tap(&keeper->streams, take_fd(&step->at[STEP_FD_TAP]));
	if (hand_over(keeper, step->at[STEP_FD_PARCEL], keeper->spec.input_bytes, step, err) < 0 ||
	    dialogue_meet(&keeper->dialogue, err) < 0 || watch_start_clock(keeper, err) < 0 ||
	    (keeper->report.end == STEP_NOT_RUN && release(keeper, err) < 0) || watch_until_end(keeper, err) < 0)
		status = -1;
	keeper->box_is_vacant = status == 0 && ended_by_itself(keeper) && box_is_vacant(&keeper->box);
	if (!keeper->box_is_vacant && box_kill(&keeper->box, err) < 0)
		return -1;
	dialogue_close(&keeper->dialogue, keeper->report.end == STEP_EXITED && keeper->report.code == 0);
	return watch_conclude(keeper, status, step->at[STEP_FD_PARCEL], err);
}

/* A session's program is its agent, and its steps are calls to that. */
static int run_session(struct keeper *keeper, struct fds *step, struct error *err)
{
	auto_close int parcel_fd = session_prepare_agent(keeper, &step->at[STEP_FD_LINK], err);

	if (parcel_fd < 0 || hand_over(keeper, parcel_fd, 0, step, err) < 0 || release(keeper, err) < 0)
		return -1;
	return session_keep(keeper, step, err);
}

static enum cleanup_status remove_box(struct box *box)
{
	struct error err;

	if (box_destroy(box, &err) == 0)
		return CLEANUP_DONE;
	log_line("cleanup failed: %s", err.text);
	return CLEANUP_FAILED;
}

static void begin_step(struct keeper *keeper, const struct host *host, const struct box_plan *plan, int control_fd)
{
	int64_t output_bytes = host->config->max_output_mb * MIB;
	struct box box = keeper->box;

	memset(keeper, 0, offsetof(struct keeper, meter.tasks));
	keeper->config = host->config;
	keeper->spec = plan->spec;
	keeper->backend = host->groups.backend;
	keeper->control_fd = control_fd;
	keeper->agent_fd = keeper->caller_fd = -1;
	keeper->dialogue = DIALOGUE_NONE;
	keeper->box = box;
	keeper->streams = (struct streams){.pipes = {-1, -1, -1},
					   .files = {-1, -1, -1},
					   .tap_fd = -1,
					   .turns_fd = -1,
					   .limits = {0, max64(output_bytes, plan->spec.output_bytes), output_bytes}};
	keeper->report = report_unmeasured(STEP_NOT_RUN);
	keeper->outputs = FDS_NONE;
}

/* Setting the CPU quota again refills it, so that the next program does not wait for what this one used. */
static bool can_keep_box(struct keeper *keeper)
{
	return keeper->box_is_vacant && ended_by_itself(keeper) &&
	       reuse_is_clean(keeper->box.reuse, &keeper->box.group) &&
	       (!keeper->limits_cpu || keeper->backend->limit_cpu(&keeper->box.group, keeper->config->job_cpus) == 0);
}

/* Completes the report. Returns whether the sandbox is still there, and clean. */
static bool run_step(struct keeper *keeper, struct box_plan *plan, struct fds *step)
{
	struct error err;

	if (open_host_files(keeper, keeper->box.host, step, &err) < 0 || create(&keeper->box, plan, step, &err) < 0 ||
	    (keeper->spec.session_bytes ? run_session : run_once)(keeper, step, &err) < 0) {
		int saved_fd = take_fd(&keeper->outputs.at[RESULT_FD_SAVED]);

		keeper->report = report_unmeasured(STEP_NOT_RUN);
		keeper->report.fault = err;
		fds_close(&keeper->outputs);
		keeper->outputs.at[RESULT_FD_SAVED] = saved_fd;
	}
	gate_close(&keeper->streams.gate, keeper->streams.pipes);
	close_fd(&keeper->caller_fd);
	dialogue_close(&keeper->dialogue, false);
	bool kept = can_keep_box(keeper);

	keeper->report.cleanup = kept ? CLEANUP_DONE : remove_box(&keeper->box);
	return kept;
}

/* Closing all else also lets the kernel take down the mounts of a sandbox that was not kept. */
static bool await_step(struct box *box, struct box_plan *plan, struct fds *step, int steps_fd, int finished_fd)
{
	int keep[2 + BOX_MOST_FDS] = {steps_fd, finished_fd};

	box_list_fds(box, keep + 2);
	host_become(box->host, "proctor-spare", keep, COUNT(keep));
	return message_receive(steps_fd, plan, sizeof *plan, step, NULL) == 1 &&
	       prctl(PR_SET_NAME, "proctor-keeper") == 0;
}

int keeper_serve(const struct host *host, struct box_plan *plan, struct fds *step, int steps_fd, int finished_fd)
{
	/* Static, so that the pages of their tables cost nothing until they are used. */
	static struct keeper keeper;
	static struct reuse reuse;

	reuse.fds[REUSE_FD_CHANGES] = -1;
	keeper.box = box_in_slot(host, plan->slot, &reuse);
	for (int steps = 1;; steps++) {
		begin_step(&keeper, host, plan, step->at[STEP_FD_CONTROL]);
		bool kept = run_step(&keeper, plan, step), removed = keeper.report.cleanup == CLEANUP_DONE;
		/* Before the report, which may bring the next step. */
		bool goes_on = removed && steps < MOST_STEPS && !plan->spec.session_bytes &&
			       plan->spec.isolation == ISOLATION_NAMESPACES &&
			       message_send(finished_fd, &(pid_t){getpid()}, sizeof(pid_t), NULL) == 0;

		message_send(keeper.control_fd, &keeper.report, sizeof keeper.report, &keeper.outputs);
		if (!kept)
			keeper.box = box_in_slot(host, plan->slot, &reuse);
		if (!goes_on || !await_step(&keeper.box, plan, step, steps_fd, finished_fd))
			return removed && (!kept || remove_box(&keeper.box) == CLEANUP_DONE) ? 0 : -1;
	}
}

int keeper_sweep(const struct host *host, unsigned slot, int control_fd)
{
	struct step_report report = report_unmeasured(STEP_NOT_RUN);
	struct box box = box_in_slot(host, slot, NULL);

	error_set(&report.fault, 0, "the sandbox's keeper died");
	report.cleanup = remove_box(&box);
	message_send(control_fd, &report, sizeof report, NULL);
	return report.cleanup == CLEANUP_DONE ? 0 : -1;
}

void keeper_refuse(int control_fd, const struct error *err)
{
	struct step_report report = report_unmeasured(STEP_NOT_RUN);

	report.fault = *err;
	message_send(control_fd, &report, sizeof report, NULL);
}
