#include "core/job/claim.h"

#include "core/base/io.h"
#include "core/base/message.h"
#include "core/base/scope.h"
#include "core/job/resume.h"
#include "core/protocol/scheduler.h"

#include <stdio.h>

/* Long enough for a restart of the scheduler, and shorter than a patient client's 30 s of silence. */
#define ANSWER_WAIT_MS 15000

static _Thread_local struct {
	bool wanted;
	int fd;
} kept = {false, -1};

void claim_keep_connection(bool keep)
{
	kept.wanted = keep;
	if (!keep)
		close_fd(&kept.fd);
}

int claim_greet(const struct config *config, const struct ask *ask, const struct fds *fds, struct answer *answer,
		struct error *err)
{
	char path[CONFIG_PATH_SIZE + 64];

	/* The supervisor holds the listener, so a connection made while the scheduler restarts just waits. One that
	 * the dying scheduler had accepted is lost, and made again. */
	for (int attempt = kept.fd >= 0 ? -1 : 0; attempt < 3; attempt++) {
		auto_close int fd = kept.fd >= 0
					    ? take_fd(&kept.fd)
					    : message_connect(config_run_path(config, scheduler_socket(config), path));

		if (fd < 0)
			return error_set(err, errno, "the service is stopping, or its scheduler is down");
		if (message_send(fd, ask, sizeof *ask, fds) < 0)
			continue;
		if (!io_wait(fd, POLLIN, ANSWER_WAIT_MS))
			break;
		if (message_receive(fd, answer, sizeof *answer, NULL, NULL) == 1)
			return take_fd(&fd);
	}
	return error_set(err, 0, "the scheduler does not answer; see the service's log");
}

static enum claim_status request_claim(struct claim *claim, uint32_t flags, struct error *err)
{
	struct ask ask = {
		.kind = ASK_CLAIM, .flags = flags, .account = claim->account, .concurrency = claim->concurrency};
	struct answer answer = {0};

	memcpy(ask.id, claim->id, sizeof ask.id);
	claim->fd = claim_greet(claim->config, &ask, NULL, &answer, err);
	if (claim->fd < 0)
		return CLAIM_UNAVAILABLE;
	if (answer.kind == ANSWER_READY)
		return CLAIM_GRANTED;
	claim_close(claim);
	*err = answer.report.fault;
	return answer.kind == ANSWER_FULL ? CLAIM_QUEUE_FULL : CLAIM_UNAVAILABLE;
}

enum claim_status claim_open(struct claim *claim, const struct config *config, int64_t account, int64_t concurrency,
			     const char *id, struct error *err)
{
	*claim = (struct claim){.config = config, .fd = -1, .account = account, .concurrency = concurrency};
	snprintf(claim->id, sizeof claim->id, "%s", id);
	return request_claim(claim, 0, err);
}

int claim_resume(struct claim *claim, struct error *err)
{
	close_fd(&claim->fd);
	return request_claim(claim, ASK_RESUMED, err) == CLAIM_GRANTED ? 0 : -1;
}

/* Every step has been answered by now, but a session's turn may still be announced. */
void claim_close(struct claim *claim)
{
	if (claim->fd >= 0 && kept.wanted && kept.fd < 0 && !claim->in_session &&
	    message_send(claim->fd, &(struct ask){.kind = ASK_RELEASE}, sizeof(struct ask), NULL) == 0)
		kept.fd = take_fd(&claim->fd);
	close_fd(&claim->fd);
}

int service_status(const struct config *config, const char *id, struct service_status *status, struct error *err)
{
	struct ask ask = {.kind = ASK_STATUS};
	struct answer answer = {0};

	snprintf(ask.id, sizeof ask.id, "%s", id);
	auto_close int fd = claim_greet(config, &ask, NULL, &answer, err);

	if (fd < 0)
		return -1;
	*status = (struct service_status){answer.kind == ANSWER_READY,
					  answer.report.fault,
					  config->instance.cgroup_version,
					  answer.waiting,
					  answer.running,
					  answer.settled,
					  answer.queued,
					  answer.idle_gib_us};
	return 0;
}
