#include "fcgi/routes/fusion/routes.h"

static void route_ping(struct request *request)
{
	reply_json(request, 200, json_word("pong"));
}

static void route_run_code(struct request *request)
{
	reply_unless_refused(request, 200, run_code_perform(&request->work, request->body));
}

static void route_run_jupyter(struct request *request)
{
	reply_unless_refused(request, 200, run_jupyter_perform(&request->work, request->body));
}

static void route_submit(struct request *request)
{
	reply_unless_refused(request, 200, submit_perform(&request->work, request->body));
}

const struct route fusion_routes[] = {
	{"POST", "run_code", SCOPE_RUN, ROUTE_BODY | ROUTE_PATIENT | ROUTE_FOREIGN | ROUTE_RUNS, route_run_code},
	{"POST", "run_jupyter", SCOPE_RUN, ROUTE_BODY | ROUTE_PATIENT | ROUTE_FOREIGN | ROUTE_RUNS, route_run_jupyter},
	{"POST", "submit", SCOPE_RUN, ROUTE_BODY | ROUTE_PATIENT | ROUTE_FOREIGN | ROUTE_RUNS, route_submit},
	{"GET", "list_datasets", SCOPE_RUN, ROUTE_PATIENT | ROUTE_FOREIGN, route_list_datasets},
	{"POST", "list_ids", SCOPE_RUN, ROUTE_BODY | ROUTE_PATIENT | ROUTE_FOREIGN, route_list_ids},
	{"POST", "get_prompts", SCOPE_RUN, ROUTE_BODY | ROUTE_PATIENT | ROUTE_FOREIGN, route_get_prompts},
	{"POST", "get_prompt_by_id", SCOPE_RUN, ROUTE_BODY | ROUTE_PATIENT | ROUTE_FOREIGN | ROUTE_MANAGES,
	 route_get_prompt_by_id},
	{"POST", "get_metrics", SCOPE_RUN, ROUTE_BODY | ROUTE_PATIENT | ROUTE_FOREIGN, route_get_metrics},
	{"POST", "get_metrics_function", SCOPE_RUN, ROUTE_BODY | ROUTE_PATIENT | ROUTE_FOREIGN,
	 route_get_metrics_function},
	{"GET", "ping", SCOPE_RUN, ROUTE_PATIENT | ROUTE_FOREIGN, route_ping},
	{0},
};
