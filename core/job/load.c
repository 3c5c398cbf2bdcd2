#include "core/job/load.h"

#include "core/base/io.h"
#include "core/base/message.h"
#include "core/base/scope.h"
#include "core/job/resume.h"

/* It has answered on this connection a moment ago. */
#define ANSWER_WAIT_MS 5000

int service_load(const struct config *config, struct load *load, struct error *err)
{
	auto_close int fd = claim_greet(config, &(struct ask){.kind = ASK_STATUS}, NULL, &(struct answer){0}, err);

	if (fd < 0)
		return -1;
	if (message_send(fd, &(struct ask){.kind = ASK_LOAD}, sizeof(struct ask), NULL) < 0 ||
	    !io_wait(fd, POLLIN, ANSWER_WAIT_MS) || message_receive(fd, load, sizeof *load, NULL, NULL) != 1)
		return error_set(err, 0, "the scheduler does not answer; see the service's log");
	return 0;
}
