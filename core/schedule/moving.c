/* Sessions on their way from the scheduler of one generation to that of the next, during an upgrade. Each is announced
 * before the new one serves, so that calls wait for it there. It follows as a snapshot once its last call here ends. */
#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/scope.h"
#include "core/schedule/state.h"

#include <fcntl.h>
#include <string.h>
#include <sys/epoll.h>

enum move_kind {
	MOVE_COMING = 1,
	MOVE_ARRIVED, /* with the snapshot */
	MOVE_ENDED,
};

/* Two versions of Proctor exchange this. If its size differs between them, the sessions just end, so change the size
 * whenever its meaning or the format of a snapshot changes. */
struct move {
	int64_t kind, account, isolation, state_lost;
	int64_t environment, is_image, memory_bytes, idle_us, left_us, idle_gib_us;
	char id[64], language[64];
};

static void send_move(const struct scheduler *scheduler, const struct session *session, enum move_kind kind)
{
	const struct language_table *languages = &scheduler->config->languages;
	const struct session_terms *terms = &session->terms;
	struct move move = {.kind = kind,
			    .account = session->account,
			    .isolation = session->isolation,
			    .state_lost = session->state_lost,
			    .environment = terms->environment.number,
			    .is_image = terms->environment.is_image,
			    .memory_bytes = terms->memory_bytes,
			    .idle_us = terms->idle_us,
			    .left_us = session->expires_us - clock_now_us(),
			    .idle_gib_us = session_idle_gib_us(scheduler, session->id)};
	struct fds fds = FDS_NONE;

	memcpy(move.id, session->id, CLAIM_ID_SIZE);
	memcpy(move.language, languages->at[terms->language < languages->count ? terms->language : 0].id,
	       sizeof languages->at->id);
	fds.at[0] = kind == MOVE_ARRIVED ? session->saved_fd : -1;
	if (message_send(scheduler->departures_fd, &move, sizeof move, &fds) < 0 && kind == MOVE_ARRIVED)
		log_line("%s: the session ends, since the new version did not take it: %s", session->id,
			 strerror(errno));
}

void moving_tend(struct scheduler *scheduler, struct session *session)
{
	if (scheduler->departures_fd <= 0 || session->journey == JOURNEY_ARRIVING)
		return;
	if (session->ending) {
		if (session->journey != JOURNEY_NONE && !session->steps)
			send_move(scheduler, session, MOVE_ENDED);
		return;
	}
	if (session->journey == JOURNEY_NONE)
		send_move(scheduler, session, MOVE_COMING);
	if (session->journey == JOURNEY_NONE || !session->parked)
		session->journey = JOURNEY_ANNOUNCED;
	if (!scheduler->sessions_leave || session_is_busy(session))
		return;
	if (session->parked) {
		session->journey = JOURNEY_SAVING;
		if (message_send(session->parked->control_fd, &(struct step_order){.kind = ORDER_EVICT},
				 sizeof(struct step_order), NULL) < 0)
			session_finish(scheduler, session);
	} else {
		send_move(scheduler, session, MOVE_ARRIVED);
		session->journey = JOURNEY_NONE;
		session_finish(scheduler, session);
	}
}

static void expect(struct scheduler *scheduler, const struct move *move)
{
	const struct language_table *languages = &scheduler->config->languages;
	const struct language *language = language_find(languages, move->language);
	struct session_terms terms = {.environment = {move->environment, (uint32_t)move->is_image},
				      .language = language ? (uint32_t)(language - languages->at) : 0,
				      .memory_bytes = move->memory_bytes,
				      .idle_us = move->idle_us};
	struct session *session = language ? session_add(scheduler, move->id, move->account, &terms) : NULL;

	if (session)
		session->journey = JOURNEY_ARRIVING;
}

static void take_move(struct scheduler *scheduler, const struct move *move, struct fds *fds)
{
	struct session *session = session_named(scheduler, move->id);

	if (!session && move->kind == MOVE_COMING)
		expect(scheduler, move);
	if (!session || session->journey != JOURNEY_ARRIVING)
		return;
	session->journey = JOURNEY_NONE;
	session->isolation = (int)move->isolation;
	session->state_lost = move->state_lost;
	session->expires_us = clock_now_us() + min64(move->left_us, session->terms.idle_us);
	session->idle_gib_us = move->idle_gib_us;
	session_restore(scheduler, session, take_fd(&fds->at[0]));
}

void moving_take_arrivals(struct scheduler *scheduler)
{
	struct session *session;
	int got;

	do {
		auto_fds struct fds fds = FDS_NONE;
		struct move move;

		got = message_receive(scheduler->arrivals_fd, &move, sizeof move, &fds, NULL);
		move.id[CLAIM_ID_SIZE - 1] = move.language[sizeof move.language - 1] = '\0';
		if (got == 1)
			take_move(scheduler, &move, &fds);
	} while (got == 1);
	scheduler->sessions_due_us = 0;
	if (got < 0 && errno == EAGAIN)
		return;
	epoll_ctl(scheduler->epoll_fd, EPOLL_CTL_DEL, scheduler->arrivals_fd, NULL);
	close_fd(&scheduler->arrivals_fd);
	LIST_FOREACH (session, &scheduler->sessions, link)
		if (session->journey == JOURNEY_ARRIVING) {
			session->journey = JOURNEY_NONE;
			session_finish(scheduler, session);
		}
}

static int take_over(struct scheduler *scheduler, int *fd)
{
	static enum source arrivals = SOURCE_ARRIVALS;

	if (scheduler->arrivals_fd > 0 ||
	    epoll_ctl(scheduler->epoll_fd, EPOLL_CTL_ADD, *fd, &(struct epoll_event){EPOLLIN, {&arrivals}}) < 0)
		return -1;
	scheduler->arrivals_fd = take_fd(fd);
	moving_take_arrivals(scheduler);
	return 0;
}

/* An earlier upgrade may have been called off after its announcements. */
static void hand_over(struct scheduler *scheduler, int *fd)
{
	struct session *session;

	if (scheduler->departures_fd > 0)
		close(scheduler->departures_fd);
	scheduler->departures_fd = take_fd(fd);
	LIST_FOREACH (session, &scheduler->sessions, link) {
		if (session->journey == JOURNEY_ANNOUNCED)
			session->journey = JOURNEY_NONE;
		moving_tend(scheduler, session);
	}
}

int moving_take_ask(struct scheduler *scheduler, struct client *client, const struct ask *ask, struct fds *fds)
{
	struct answer answer = {.kind = ANSWER_READY};
	struct session *session;
	int *fd = &fds->at[0];

	if (client->share || (*fd >= 0 && fcntl(*fd, F_SETFL, O_NONBLOCK) < 0))
		return -1;
	if (ask->kind == ASK_TAKE_OVER && take_over(scheduler, fd) < 0)
		return -1;
	scheduler->sessions_leave = ask->kind == ASK_HAND_OVER && *fd < 0;
	if (*fd >= 0)
		hand_over(scheduler, fd);
	LIST_FOREACH (session, &scheduler->sessions, link)
		answer.running += !session->ending && scheduler->departures_fd > 0;
	scheduler->sessions_due_us = 0;
	client_answer(client, &answer, NULL);
	return 0;
}
