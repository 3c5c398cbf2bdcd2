#include "fcgi/http/dispatch.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/scope.h"
#include "fcgi/http/admit.h"
#include "fcgi/http/cors.h"
#include "fcgi/http/rate.h"
#include "fcgi/http/reply.h"
#include "fcgi/http/threads.h"
#include "fcgi/metrics/counters.h"

#include <stdio.h>

const struct route *route_at(const struct router *router, size_t index)
{
	for (const struct route *const *routes = router->protocols; *routes; routes++)
		for (const struct route *route = *routes; route->method; route++)
			if (!index--)
				return route;
	return NULL;
}

/* A client may put /api/sandbox in front of any compatibility path. */
static const char *strip_prefixes(const char *path)
{
	static const char *const prefixes[] = {"/api/sandbox/", "/v1/"};

	for (size_t i = 0; i < COUNT(prefixes); i++)
		if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
			path += strlen(prefixes[i]) - 1;
	return path + (*path == '/');
}

static bool matches(const struct route *route, struct bytes path)
{
	const char *at = path.data;

	for (const char *pattern = route->path; *pattern; pattern++) {
		size_t size = *pattern != '*' ? *at == *pattern : pattern[1] ? strcspn(at, "/") : strlen(at);

		if (!size)
			return false;
		at += size;
	}
	return !*at;
}

/* Sets request->route, or answers 404, 405 or 307 and returns false. */
static bool route_select(struct request *request)
{
	struct bytes path = bytes_of(strip_prefixes(request->path));
	const char *method = strcmp(request->method, "HEAD") == 0 ? "GET" : request->method;
	bool other_method = false, extra_slash = false;
	char location[160];
	size_t index = 0;

	if (strcmp(method, "GET") == 0 && (request->route = request->router->page(request->path)))
		return true;
	for (const struct route *const *routes = request->router->protocols; *routes; routes++)
		for (const struct route *route = *routes; route->method; route++, index++) {
			if (matches(route, path) && strcmp(route->method, method) == 0) {
				request->route = route;
				request->route_index = index;
				request->argument = path.data + strcspn(route->path, "*");
				return true;
			}
			other_method |= matches(route, path);
			extra_slash |= path.size && path.data[path.size - 1] == '/' &&
				       bytes_equal(bytes_of(route->path), (struct bytes){path.data, path.size - 1});
		}
	if (other_method) {
		reply_error(request, 405, "method_not_allowed", "Method Not Allowed");
	} else if (extra_slash) {
		snprintf(location, sizeof location, "Location: %.*s\r\n", (int)strlen(request->path) - 1,
			 request->path);
		reply_bytes(request, 307, "application/json", location, bytes_of(""));
	} else {
		reply_error(request, 404, "not_found", "Not Found");
	}
	return false;
}

static void keep_alive(void *request)
{
	reply_keep_alive(request);
}

/* The turn is taken before the body is read, so that a request above the rate holds no memory. It is awaited after,
 * since nginx sends no more of a body once a reply has been kept alive. */
static void handle_in_turn(struct request *request)
{
	unsigned flags = request->route->flags;
	int64_t turn_us = 0;

	if (((flags & ROUTE_OWN_TURN) || rate_take_turn(request, &turn_us)) &&
	    (!(flags & ROUTE_BODY) || body_read(request)) && (!(flags & ROUTE_RUNS) || notes_admit(request)) &&
	    rate_await_turn(request, turn_us))
		request->route->handle(request);
}

static void dispatch(struct request *request)
{
	struct work *work = &request->work;

	if (request->draining) {
		work_deny(work, DENIAL_BUSY, "shutting_down", "The service is stopping");
		return;
	}
	if (!auth_check(request))
		return;
	work->route = request->route->path;
	work->hangup_fd = request->fcgi.ipcFd;
	work->waiting = request->route->flags & ROUTE_PATIENT ? keep_alive : NULL;
	work->context = request;
	work_open(work);
	bool is_work = rate_is_for_work(request->route), may_wait = is_work || body_is_large(request);
	int64_t cpu_us = is_work ? 0 : clock_thread_cpu_us();

	if (may_wait && !threads_enter(work))
		return;
	handle_in_turn(request);
	if (may_wait)
		threads_leave(work);
	if (!is_work)
		rate_charge_effort(request, clock_thread_cpu_us() - cpu_us);
}

void request_serve(struct request *request)
{
	struct work *work = &request->work;

	execution_new_id(work->id);
	work->arrived_us = clock_now_us();
	work->arrived_unix_us = clock_unix_us();
	request->method = request_param(request, "REQUEST_METHOD");
	request->path = request_param(request, "DOCUMENT_URI");
	request->route_index = SIZE_MAX;
	if (cors_begin(request) && route_select(request))
		dispatch(request);
	reply_refusal(request);
	json_release(&request->body);
	json_release(&request->warnings);
	buffer_free(&request->raw_body);
	work_close(work);
	counters_add_request(request->route_index, request->status, clock_now_us() - work->arrived_us);
	/* The route's pattern and not the path, in which a client may have put its key. */
	log_line("%s %.16s %s %d account=%s %.1fms %s", work->id, request->method,
		 request->route ? request->route->path : "-", request->status,
		 *work->caller.account.name ? work->caller.account.name : "-",
		 (double)(clock_now_us() - work->arrived_us) / (double)MS_US, work->outcome);
}
