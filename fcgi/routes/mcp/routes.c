/* The transport: one POST holds a message or a batch, and is answered with JSON, or with events once it has lasted a
 * while. Nothing is kept between requests, so GET and DELETE are 405, as the specification allows. */
#include "fcgi/routes/mcp/routes.h"

#include "core/base/clock.h"
#include "fcgi/execution/execution.h"
#include "fcgi/http/admit.h"
#include "fcgi/http/rate.h"
#include "fcgi/http/reply.h"
#include "fcgi/routes/mcp/methods.h"
#include "fcgi/routes/mcp/watch.h"

/* Their results are all held until the last has ended. */
#define MOST_IN_BATCH 16
/* A larger body is taken for work without being read, so that a request above the rate holds no memory. */
#define MOST_STOP_BYTES 4096

/* Takes over `response`, which is NULL if none is due. */
static void respond(struct request *request, int status, json_object *response)
{
	if (request->status && watch_takes_events(request))
		reply_event(request, response ? "message" : NULL, response);
	else if (response)
		reply_json(request, status, response);
	else /* with no type, since older releases of the Java SDK fail on one that they do not expect */
		reply_bytes(request, 202, "", "", bytes_of(""));
}

static bool take_turn(struct request *request, json_object *message)
{
	return methods_stops_work(message) ? rate_take_turn_to_stop(&request->work)
					   : rate_take_turn(request, &(int64_t){0});
}

/* An execution's id, clock and turn in the plan's rate are a request's, so each further call in a batch needs more. */
static bool renew(struct message *message, json_object *value)
{
	struct work *work = &message->request->work;

	/* The worker closes that record later, by the work's id. */
	if (work->unrecorded)
		return message_fail(message, 200, RPC_INTERNAL, "The database is unavailable; try again");
	execution_new_id(work->id);
	work->arrived_us = clock_now_us();
	work->arrived_unix_us = clock_unix_us();
	if (take_turn(message->request, value))
		return true;
	work->denial = DENIAL_NONE;
	return message_fail(message, 200, RPC_INTERNAL, "%s", work->detail);
}

static void serve_batch(struct request *request)
{
	auto_json json_object *responses = json_object_new_array();

	for (size_t i = 0; i < json_length(request->body); i++) {
		struct message message = {request, .in_batch = true};
		json_object *value = json_object_array_get_idx(request->body, i), *result = NULL;

		if (message_read(&message, value) && (!i || !message.id || renew(&message, value)))
			result = methods_perform(&message);
		json_object *response = message_response(&message, result);

		if (response)
			json_object_array_add(responses, response);
	}
	respond(request, 200, json_length(responses) ? json_object_get(responses) : NULL);
}

/* Not by ROUTE_BODY, since JSON-RPC has its own words for a body that is not an object. */
static bool read_in_turn(struct request *request)
{
	bool is_small = body_size(request) <= MOST_STOP_BYTES;

	if (!is_small && !take_turn(request, NULL))
		return false;
	body_read(request);
	if (request->work.denial)
		return false;
	json_release(&request->work.validation.problems);
	return !is_small || take_turn(request, json_length(request->body) ? json_object_array_get_idx(request->body, 0)
									  : request->body);
}

static void route_mcp(struct request *request)
{
	struct message message = {.request = request};
	json_object *result = NULL;

	if (!read_in_turn(request))
		return;
	size_t count = json_length(request->body);

	if (count && count <= MOST_IN_BATCH) {
		serve_batch(request);
		return;
	}
	if (count)
		message_fail(&message, 400, RPC_INVALID_REQUEST, "A batch may have %d messages", MOST_IN_BATCH);
	else if (!request->body)
		message_fail(&message, 400, RPC_PARSE_ERROR, "The body is not JSON, or is nested too deeply");
	else if (message_read(&message, request->body))
		result = methods_perform(&message);
	json_object *response = message_response(&message, result);

	respond(request, message.status ?: 200, response);
}

const struct route mcp_routes[] = {
	{"POST", "mcp", SCOPE_RUN, ROUTE_FOREIGN | ROUTE_STRICT_ORIGIN | ROUTE_RUNS | ROUTE_OWN_TURN, route_mcp},
	{0},
};
