#include "core/job/session.h"

#include "core/base/message.h"
#include "core/base/scope.h"
#include "core/job/resume.h"

#include <poll.h>
#include <stdio.h>

#define WAITING_EVERY_MS 500

static enum session_status status_of(const struct answer *answer)
{
	switch (answer->kind) {
	case ANSWER_READY:
		return SESSION_OPEN;
	case ANSWER_FULL:
		return SESSION_SERVER_FULL;
	case ANSWER_ACCOUNT_FULL:
		return SESSION_ACCOUNT_FULL;
	default:
		return SESSION_ENDED;
	}
}

static bool await_either(struct pollfd watched[2], const struct run_hooks *hooks)
{
	int ready;

	while ((ready = (int)TEMP_FAILURE_RETRY(poll(watched, 2, hooks->waiting ? WAITING_EVERY_MS : -1))) == 0)
		if (hooks->waiting)
			hooks->waiting(hooks->context);
	return ready > 0;
}

static enum session_status enter(struct claim *claim, const struct ask *ask, const struct run_hooks *hooks,
				 struct error *err)
{
	struct pollfd watched[] = {{claim->fd, POLLIN, 0}, {hooks->hangup_fd, POLLRDHUP, 0}};
	struct answer answer;

	claim->in_session = true;
	if (message_send(claim->fd, ask, sizeof *ask, NULL) == 0 && await_either(watched, hooks) &&
	    watched[0].revents && message_receive(claim->fd, &answer, sizeof answer, NULL, NULL) == 1)
		return status_of(&answer);
	error_set(err, 0, watched[1].revents ? "the client hung up" : "the scheduler is restarting");
	return SESSION_UNAVAILABLE;
}

enum session_status session_open(struct claim *claim, const struct session_terms *terms, int64_t account_limit,
				 struct error *err)
{
	return enter(claim, &(struct ask){.kind = ASK_OPEN_SESSION, .concurrency = account_limit, .session = *terms},
		     &(struct run_hooks){.hangup_fd = -1}, err);
}

enum session_status session_join(struct claim *claim, const char *id, const struct run_hooks *hooks, struct error *err)
{
	struct ask ask = {.kind = ASK_JOIN_SESSION};

	snprintf(ask.id, sizeof ask.id, "%s", id);
	return enter(claim, &ask, hooks, err);
}

static enum session_status ask_about(const struct config *config, struct ask *ask, const char *id,
				     struct session_terms *terms, struct error *err)
{
	struct answer answer = {0};

	snprintf(ask->id, sizeof ask->id, "%s", id);
	auto_close int fd = claim_greet(config, ask, NULL, &answer, err);

	*terms = answer.session;
	return fd < 0 ? SESSION_UNAVAILABLE : status_of(&answer);
}

enum session_status session_find(const struct config *config, int64_t account, const char *id,
				 struct session_terms *terms, struct error *err)
{
	return ask_about(config, &(struct ask){.kind = ASK_FIND_SESSION, .account = account}, id, terms, err);
}

enum session_status session_end(const struct config *config, int64_t account, const char *id, struct error *err)
{
	return ask_about(config, &(struct ask){.kind = ASK_END_SESSION, .account = account}, id,
			 &(struct session_terms){0}, err);
}

static int ask_to_move(const struct config *config, enum ask_kind kind, int socket_fd, struct error *err)
{
	struct answer answer = {0};
	struct fds fds = FDS_NONE;

	fds.at[0] = socket_fd;
	auto_close int fd = claim_greet(config, &(struct ask){.kind = kind}, &fds, &answer, err);

	return fd < 0 ? -1 : (int)answer.running;
}

int session_hand_over(const struct config *config, int socket_fd, struct error *err)
{
	return ask_to_move(config, ASK_HAND_OVER, socket_fd, err);
}

int session_take_over(const struct config *config, int socket_fd, struct error *err)
{
	return ask_to_move(config, ASK_TAKE_OVER, socket_fd, err);
}
