/* An executor's link to the fleet. It pulls tickets while the machine has room, and hands their steps to the spawner
 * in the scheduler's stead. It holds no key and no database. */
#pragma once

#include "core/config/access.h"
#include "core/protocol/wire.h"

#include <signal.h>

/* As offer_survey(). It is called about once a second, on a thread of its own. */
typedef int node_survey_fn(const struct config *config, struct wire_offer *offer, struct error *err);

/* Returns after SIGTERM, once its steps have ended or drain_seconds have passed. */
int node_main(const struct config *config, const struct access *access, int spawner_fd, node_survey_fn *survey);

/* As SIGTERM, but a new version follows, so the gateway goes on admitting work for this node. */
#define NODE_REPLACED_SIGNAL SIGUSR1
