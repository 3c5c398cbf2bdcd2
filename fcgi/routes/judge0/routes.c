#include "fcgi/routes/judge0/routes.h"

#define JUDGE0 (ROUTE_FOREIGN | ROUTE_AUTH_TOKEN | ROUTE_SAYS_ERROR)
#define WITH_BODY (JUDGE0 | ROUTE_BODY | ROUTE_BODY_RAW)

/* What Judge0 keeps for `X-Auth-User` needs a full key, so that a key in a browser reaches only what it has tokens for.
 */
const struct route judge0_routes[] = {
	{"POST", "judge0/submissions", SCOPE_RUN, WITH_BODY | ROUTE_RUNS, judge0_route_create},
	{"POST", "judge0/submissions/batch", SCOPE_RUN, WITH_BODY | ROUTE_RUNS, judge0_route_create_batch},
	{"GET", "judge0/submissions/batch", SCOPE_RUN, JUDGE0, judge0_route_show_batch},
	{"GET", "judge0/submissions/*", SCOPE_RUN, JUDGE0, judge0_route_show},
	{"GET", "judge0/submissions", SCOPE_FULL, JUDGE0, judge0_route_list},
	{"DELETE", "judge0/submissions/*", SCOPE_FULL, JUDGE0, judge0_route_delete},
	{"GET", "judge0/languages", SCOPE_RUN, JUDGE0, judge0_route_languages},
	{"GET", "judge0/languages/all", SCOPE_RUN, JUDGE0, judge0_route_all_languages},
	{"GET", "judge0/languages/*", SCOPE_RUN, JUDGE0, judge0_route_language},
	{"GET", "judge0/statuses", SCOPE_RUN, JUDGE0, judge0_route_statuses},
	{"GET", "judge0/about", SCOPE_RUN, JUDGE0, judge0_route_about},
	{"GET", "judge0/version", SCOPE_RUN, JUDGE0, judge0_route_version},
	{"GET", "judge0/license", SCOPE_RUN, JUDGE0, judge0_route_license},
	{"GET", "judge0/isolate", SCOPE_RUN, JUDGE0, judge0_route_isolate},
	{"GET", "judge0/config_info", SCOPE_RUN, JUDGE0, judge0_route_config_info},
	{"GET", "judge0/system_info", SCOPE_RUN, JUDGE0, judge0_route_system_info},
	{"GET", "judge0/workers", SCOPE_RUN, JUDGE0, judge0_route_workers},
	{"GET", "judge0/statistics", SCOPE_FULL, JUDGE0, judge0_route_statistics},
	{"POST", "judge0/authenticate", SCOPE_RUN, JUDGE0, judge0_route_allowed},
	{"POST", "judge0/authorize", SCOPE_FULL, JUDGE0, judge0_route_allowed},
	{0},
};
