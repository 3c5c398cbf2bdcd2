/* A session is one sandbox that lasts from job to job. The scheduler owns it, so any process can call it, and it
 * ends when the scheduler does, unless that hands it over in an upgrade. */
#pragma once

#include "core/job/claim.h"

enum session_status {
	SESSION_OPEN,
	SESSION_ENDED, /* or it never was the account's */
	SESSION_SERVER_FULL,
	SESSION_ACCOUNT_FULL,
	SESSION_UNAVAILABLE, /* *err says why */
};

/* Makes the claim's jobs calls to a new session, which has the claim's id. The first of them builds its sandbox. */
enum session_status session_open(struct claim *claim, const struct session_terms *terms, int64_t account_limit,
				 struct error *err);

/* The same for one that exists. Waits until the claims before it have closed, or the hooks' `hangup_fd` hangs up.
 * Of the other hooks it calls only `waiting`. */
enum session_status session_join(struct claim *claim, const char *id, const struct run_hooks *hooks, struct error *err);

enum session_status session_find(const struct config *config, int64_t account, const char *id,
				 struct session_terms *terms, struct error *err);

/* Cancels any call. service_status() says when the sandbox has gone. */
enum session_status session_end(const struct config *config, int64_t account, const char *id, struct error *err);

/* Announces every session on one end of a socket. Called again with -1, it lets each leave as soon as it is idle.
 * Returns how many are still here, or -1. */
int session_hand_over(const struct config *config, int socket_fd, struct error *err);

/* Expects those that have been announced on the other end, and any that will be. */
int session_take_over(const struct config *config, int socket_fd, struct error *err);
