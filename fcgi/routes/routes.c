#include "fcgi/routes/routes.h"

#include "fcgi/console/pages.h"
#include "fcgi/routes/account/routes.h"
#include "fcgi/routes/fusion/routes.h"
#include "fcgi/routes/judge0/routes.h"
#include "fcgi/routes/mcp/routes.h"
#include "fcgi/routes/native/background.h"
#include "fcgi/routes/native/routes.h"
#include "fcgi/routes/replay.h"
#include "fcgi/routes/trainers/routes.h"

/* The first route that matches serves a request. */
static const struct route *const protocols[] = {
	fusion_routes, native_routes, account_routes, trainer_routes, judge0_routes, mcp_routes, replay_routes, NULL,
};

const struct router routes = {protocols, console_route};

const struct submission_kind *const submission_kinds[] = {
	&execute_kind, &judge_kind, &reward_kind, &judge0_kind, NULL,
};
