/* Sessions: whose turn it is, what each holds while it is idle, and when it ends. */
#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/scope.h"
#include "core/config/folders.h"
#include "core/schedule/state.h"

#include <string.h>
#include <sys/stat.h>

struct session *session_named(const struct scheduler *scheduler, const char *id)
{
	struct session *session;

	LIST_FOREACH (session, &scheduler->sessions, link)
		if (strncmp(session->id, id, CLAIM_ID_SIZE) == 0)
			break;
	return session;
}

static int64_t idle_gib_us(const struct session *session, int64_t now_us)
{
	return session->idle_gib_us +
	       (int64_t)((__int128)session->held_bytes * (now_us - session->held_since_us) >> 30);
}

int64_t session_idle_gib_us(const struct scheduler *scheduler, const char *id)
{
	if (!*id || !scheduler->config->price_idle_gib_second_micros)
		return 0;
	const struct session *session = session_named(scheduler, id);

	for (size_t i = 0; !session && i < scheduler->ended_count && i < ENDED_SESSIONS; i++)
		if (strncmp(scheduler->ended[i].id, id, CLAIM_ID_SIZE) == 0)
			return scheduler->ended[i].idle_gib_us;
	return session ? idle_gib_us(session, clock_now_us()) : 0;
}

static void forget(struct scheduler *scheduler, struct session *session)
{
	if (scheduler->config->price_idle_gib_second_micros) {
		struct ended_session *ended = &scheduler->ended[scheduler->ended_count++ % ENDED_SESSIONS];

		memcpy(ended->id, session->id, CLAIM_ID_SIZE);
		ended->idle_gib_us = session->idle_gib_us;
	}
	LIST_REMOVE(session, link);
	close_fd(&session->environment_fd);
	free(session);
}

static bool is_away(const struct session *session)
{
	return session->journey == JOURNEY_SAVING || session->journey == JOURNEY_ARRIVING;
}

bool session_is_busy(const struct session *session)
{
	return is_away(session) || session->call || !TAILQ_EMPTY(&session->clients);
}

static void answer_with(struct client *client, enum answer_kind kind, const struct session *session)
{
	struct answer answer = {.kind = kind};

	if (session) {
		answer.session = session->terms;
		answer.session.left_us =
			session_is_busy(session) ? session->terms.idle_us : session->expires_us - clock_now_us();
	}
	client_answer(client, &answer, NULL);
}

static void hold_memory(struct scheduler *scheduler, struct session *session, int64_t bytes)
{
	int64_t now_us = clock_now_us();

	session->idle_gib_us = idle_gib_us(session, now_us);
	session->held_since_us = now_us;
	fair_park(&scheduler->fair, bytes - session->held_bytes);
	session->held_bytes = bytes;
}

void session_finish(struct scheduler *scheduler, struct session *session)
{
	session->ending = true;
	scheduler->sessions_due_us = 0;
	close_fd(&session->saved_fd);
	hold_memory(scheduler, session, 0);
	for (struct client *client; (client = TAILQ_FIRST(&session->clients)); session->first_has_turn = false) {
		TAILQ_REMOVE(&session->clients, client, of_session);
		client->session = NULL;
		if (!session->first_has_turn)
			answer_with(client, ANSWER_NO_SESSION, NULL);
	}
	if (session->parked)
		step_stop_sandbox(session->parked);
	if (session->call && session->call->state == QUEUED_RUNNING)
		step_stop_sandbox(session->call);
}

static void join(struct scheduler *scheduler, struct session *session, struct client *client)
{
	client->session = session;
	TAILQ_INSERT_TAIL(&session->clients, client, of_session);
	scheduler->sessions_due_us = 0;
}

struct session *session_add(struct scheduler *scheduler, const char *id, int64_t account,
			    const struct session_terms *terms)
{
	struct session *session = malloc(sizeof *session);

	if (!session)
		return NULL;
	*session = (struct session){.account = account, .terms = *terms, .isolation = -1, .saved_fd = -1};
	session->terms.idle_us = max64(0, min64(terms->idle_us, INT32_MAX * SECOND_US));
	session->terms.memory_bytes = max64(1, terms->memory_bytes);
	session->environment_fd =
		terms->environment.number ? folder_hold_environment(scheduler->config, terms->environment.number) : -1;
	memcpy(session->id, id, CLAIM_ID_SIZE);
	TAILQ_INIT(&session->clients);
	LIST_INSERT_HEAD(&scheduler->sessions, session, link);
	return session;
}

void session_restore(struct scheduler *scheduler, struct session *session, int saved_fd)
{
	struct stat saved;

	session->saved_fd = saved_fd;
	if (session->ending || fstat(saved_fd, &saved) < 0)
		session_finish(scheduler, session);
	else
		hold_memory(scheduler, session, saved.st_size);
}

static void open_session(struct scheduler *scheduler, struct client *client, const struct ask *ask)
{
	int64_t all = 0, own = 0;
	struct session *session;

	LIST_FOREACH (session, &scheduler->sessions, link) {
		all++;
		own += !session->ending && session->account == client->share->account;
	}
	if (own >= ask->concurrency) {
		answer_with(client, ANSWER_ACCOUNT_FULL, NULL);
	} else if (all >= scheduler->most_sessions ||
		   !(session = session_add(scheduler, client->id, client->share->account, &ask->session))) {
		answer_with(client, ANSWER_FULL, NULL);
	} else {
		join(scheduler, session, client);
	}
}

int session_take_ask(struct scheduler *scheduler, struct client *client, const struct ask *ask)
{
	bool on_claim = ask->kind == ASK_OPEN_SESSION || ask->kind == ASK_JOIN_SESSION;
	struct session *session = session_named(scheduler, ask->id);

	if (on_claim != !!client->share || client->session)
		return -1;
	if (ask->kind == ASK_OPEN_SESSION) {
		open_session(scheduler, client, ask);
	} else if (!session || session->ending ||
		   session->account != (on_claim ? client->share->account : ask->account)) {
		answer_with(client, ANSWER_NO_SESSION, NULL);
	} else if (ask->kind == ASK_JOIN_SESSION) {
		join(scheduler, session, client);
	} else {
		answer_with(client, ANSWER_READY, session);
		if (ask->kind == ASK_END_SESSION)
			session_finish(scheduler, session);
	}
	return 0;
}

void session_leave(struct scheduler *scheduler, struct client *client)
{
	struct session *session = client->session;

	if (!session)
		return;
	session->first_has_turn &= client != TAILQ_FIRST(&session->clients);
	TAILQ_REMOVE(&session->clients, client, of_session);
	client->session = NULL;
	session->expires_us = clock_now_us() + session->terms.idle_us;
	scheduler->sessions_due_us = 0;
}

bool session_takes_call(struct scheduler *scheduler, struct client *client, struct ask *ask)
{
	struct session *session = client->session;

	if (!session || session->call || !session->first_has_turn || client != TAILQ_FIRST(&session->clients))
		return false;
	/* Its account has been moved to another tier, which its sandbox cannot follow. */
	if (session->isolation >= 0 && (uint32_t)session->isolation != ask->spec.isolation) {
		session_finish(scheduler, session);
		return false;
	}
	session->isolation = (int)ask->spec.isolation;
	ask->flags &= ASK_STATEFUL | ASK_TELL_LOSS;
	ask->spec.language = session->terms.language;
	ask->spec.session_bytes = session->terms.memory_bytes;
	ask->spec.environment = session->terms.environment;
	ask->spec.gpu = 0;
	return true;
}

void session_take_result(struct scheduler *scheduler, struct queued_step *step, struct answer *answer, struct fds *fds)
{
	struct session *session = step->session;
	struct step_report *report = &answer->report;
	bool was_call = session->call == step;

	scheduler->sessions_due_us = 0;
	if (!was_call && session->parked != step)
		return;
	if (was_call) {
		session->call = NULL;
		session->expires_us = clock_now_us() + session->terms.idle_us;
		session->stateful |= !!(step->ask.flags & ASK_STATEFUL);
	}
	session->parked = report->parked ? step : NULL;
	session->state_lost |= report->state_lost || (session->stateful && !report->parked);
	session->stateful &= report->parked;
	session->saved_fd = -1;
	if (!report->parked)
		session_restore(scheduler, session, take_fd(&fds->at[RESULT_FD_SAVED]));
	else if (session->ending)
		session_finish(scheduler, session);
	else
		hold_memory(scheduler, session, max64(0, report->parked_bytes));
	report->state_lost = session->state_lost;
	answer->session_ended = session->ending;
	/* A call is cancelled because nobody is listening any more. */
	if (was_call && report->end != STEP_CANCELLED && (step->ask.flags & ASK_TELL_LOSS))
		session->state_lost = false;
}

/* Idle sessions must leave room for steps. The one that goes is the largest of the account that holds the most. */
static void evict(struct scheduler *scheduler)
{
	struct session *session, *other, *chosen = NULL;
	int64_t most_bytes = 0;

	LIST_FOREACH (session, &scheduler->sessions, link) {
		int64_t bytes = session->held_bytes;

		LIST_FOREACH (other, &scheduler->sessions, link)
			bytes += session->held_bytes && other->account == session->account ? other->held_bytes : 0;
		if (bytes > most_bytes) {
			most_bytes = bytes;
			chosen = session;
		}
	}
	if (!chosen)
		return;
	log_line("%s: the session ends, since idle sessions hold three quarters of memory_budget_mb", chosen->id);
	session_finish(scheduler, chosen);
}

static void tend_one(struct scheduler *scheduler, struct session *session, int64_t now_us)
{
	bool never_started = !session->parked && session->saved_fd < 0;

	if (!session->ending && !session_is_busy(session) && (now_us >= session->expires_us || never_started))
		session_finish(scheduler, session);
	moving_tend(scheduler, session);
	if (!is_away(session) && !session->call && !session->first_has_turn && !TAILQ_EMPTY(&session->clients)) {
		session->first_has_turn = true;
		answer_with(TAILQ_FIRST(&session->clients), ANSWER_READY, session);
	}
	if (session->ending && !session->steps && session->journey != JOURNEY_ARRIVING)
		forget(scheduler, session);
}

int64_t session_tend(struct scheduler *scheduler)
{
	struct session *session, *next;

	if (LIST_EMPTY(&scheduler->sessions))
		return INT64_MAX;
	int64_t now_us = clock_now_us();

	if (now_us < scheduler->sessions_due_us)
		return scheduler->sessions_due_us;
	while (fair_parked_too_much(&scheduler->fair))
		evict(scheduler);
	for (session = LIST_FIRST(&scheduler->sessions); session; session = next) {
		next = LIST_NEXT(session, link);
		tend_one(scheduler, session, now_us);
	}
	scheduler->sessions_due_us = now_us + 3600 * SECOND_US;
	LIST_FOREACH (session, &scheduler->sessions, link)
		if (!session->ending && !session_is_busy(session))
			scheduler->sessions_due_us = min64(scheduler->sessions_due_us, session->expires_us);
	return scheduler->sessions_due_us;
}

void session_wake(struct scheduler *scheduler, struct session *session)
{
	close_fd(&session->saved_fd);
	hold_memory(scheduler, session, 0);
}
