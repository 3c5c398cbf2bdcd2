#include "fcgi/http/reply.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/scope.h"
#include "fcgi/http/warnings.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>

#define JSON_TYPE "application/json"
#define LARGE_REPLY_BYTES ((size_t)256 * 1024)
#define MOST_STALLED_US (2 * SECOND_US)
#define KEEP_ALIVE_EVERY_US (3 * SECOND_US)
#define EXPOSED_HEADERS                                                                                                \
	"X-Request-Id, X-Warning, Retry-After, Location, Content-Disposition, WWW-Authenticate, X-Auth-Token, "        \
	"Mcp-Session-Id, MCP-Protocol-Version, ETag"

static const struct status {
	int code;
	const char *phrase, *headers;
} statuses[] = {
	{200, "OK", ""},
	{201, "Created", ""},
	{202, "Accepted", ""},
	{204, "No Content", ""},
	{304, "Not Modified", ""},
	{307, "Temporary Redirect", ""},
	{400, "Bad Request", ""},
	{401, "Unauthorized", "WWW-Authenticate: Bearer\r\n"},
	{402, "Payment Required", ""},
	{403, "Forbidden", ""},
	{404, "Not Found", ""},
	{405, "Method Not Allowed", ""},
	{409, "Conflict", ""},
	{412, "Precondition Failed", ""},
	{413, "Content Too Large", ""},
	{422, "Unprocessable Content", ""},
	{429, "Too Many Requests", "Retry-After: 1\r\n"},
	{503, "Service Unavailable", "Retry-After: 5\r\n"},
	{504, "Gateway Timeout", "Retry-After: 1\r\n"},
	{500, "Internal Server Error", ""},
};

static void put(struct request *request, struct bytes bytes)
{
	FCGX_PutStr(bytes.data, (int)bytes.size, request->fcgi.out);
}

/* A request that was refused for another cause than its fields may not have been read to the end. */
static bool was_read(int status)
{
	return status < 300 || status == 422;
}

/* The lines that let a page of another origin read the reply, if cors.h has found that it may. */
static void page_headers(const struct request *request, struct buffer *out)
{
	if (request->page != PAGE_NONE)
		buffer_append_text(out, "Vary: Origin\r\n");
	if (request->page > PAGE_UNLISTED)
		buffer_printf(out,
			      "Access-Control-Allow-Origin: %s\r\nAccess-Control-Expose-Headers: " EXPOSED_HEADERS
			      "\r\n",
			      request_param(request, "HTTP_ORIGIN"));
}

/* Leaves the header block open. */
static void put_head(struct request *request, int code, const char *content_type)
{
	const struct status *status = statuses;
	auto_buffer struct buffer more = {0};
	char head[384];

	while (status->code != code && status < statuses + COUNT(statuses) - 1)
		status++;
	snprintf(head, sizeof head, "Status: %d %s\r\n%s%s%sX-Request-Id: %s\r\nX-Content-Type-Options: nosniff\r\n%s",
		 code, status->phrase, *content_type ? "Content-Type: " : "", content_type, *content_type ? "\r\n" : "",
		 request->work.id, status->headers);
	put(request, bytes_of(head));
	put(request, bytes_of(request->headers));
	page_headers(request, &more);
	if (was_read(code))
		warnings_headers(request, &more);
	if (!more.failed)
		put(request, buffer_bytes(&more));
}

static void begin(struct request *request, int status, const char *content_type, const char *headers, size_t size)
{
	char length[64];

	if (!request->status) {
		put_head(request, status, content_type);
		put(request, bytes_of(headers));
		snprintf(length, sizeof length, "Content-Length: %zu\r\n\r\n", size);
		put(request, bytes_of(length));
	}
	request->status = status;
}

/* Programs can print faster than replies leave, and a client need not read at all. Giving one reply up is better than
 * being killed with all of them. Refuses the work and returns false if this one has no room. */
static bool make_room(struct request *request, size_t size)
{
	if (request->route && (request->route->flags & ROUTE_EMBEDDED))
		return true;
	/* The route often still has what the reply was copied from. */
	return size <= LARGE_REPLY_BYTES || budget_try(&request->work.held_by_reply, 2 * size) ||
	       work_deny(&request->work, DENIAL_BUSY, "out_of_memory",
			 "The request was carried out, but too many large replies are being sent to keep this one");
}

void reply_bytes(struct request *request, int status, const char *content_type, const char *headers, struct bytes body)
{
	if (!make_room(request, body.size))
		return;
	begin(request, status, content_type, headers, body.size);
	put(request, body);
}

static void count_piece(void *size, struct bytes piece)
{
	*(size_t *)size += piece.size;
}

static void put_piece(void *request, struct bytes piece)
{
	put(request, piece);
}

void reply_json(struct request *request, int status, json_object *body)
{
	size_t size = 0;

	if (was_read(status))
		warnings_put(request, body);
	if (make_room(request, json_string_bytes(body))) {
		json_write(body, count_piece, &size);
		begin(request, status, JSON_TYPE, "", size);
		json_write(body, put_piece, request);
	}
	json_object_put(body);
}

void reply_unless_refused(struct request *request, int status, json_object *body)
{
	if (body)
		reply_json(request, status, body);
}

int reply_written(struct request *request, const char *content_type, reply_writer *write, void *subject,
		  struct error *err)
{
	size_t size = 0;

	if (write(subject, count_piece, &size, err) < 0)
		return -1;
	begin(request, 200, content_type, "", size);
	/* The client sees that the body is shorter than was promised. */
	if (write(subject, put_piece, request, err) < 0)
		log_line("%s: %s", request->work.id, err->text);
	return 0;
}

void reply_error(struct request *request, int status, const char *code, const char *format, ...)
{
	json_object *body = json_object_new_object();
	char detail[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(detail, sizeof detail, format, args);
	va_end(args);
	json_put(body, "detail", json_word(detail));
	json_put(body, "code", json_word(code));
	if (request->route && (request->route->flags & ROUTE_SAYS_ERROR))
		json_put(body, "error", json_word(detail));
	snprintf(request->work.outcome, sizeof request->work.outcome, "%s", code);
	reply_json(request, status, body);
}

int reply_status_of(enum denial denial)
{
	static const int codes[] = {
		[DENIAL_INVALID] = 400,     [DENIAL_UNPAID] = 402,    [DENIAL_FORBIDDEN] = 403,
		[DENIAL_NOT_FOUND] = 404,   [DENIAL_TOO_LARGE] = 413, [DENIAL_TOO_MANY] = 429,
		[DENIAL_UNAVAILABLE] = 503, [DENIAL_BUSY] = 503,      [DENIAL_CONFLICT] = 409,
	};

	return denial > DENIAL_NONE && denial < COUNT(codes) ? codes[denial] : 500;
}

void reply_refusal(struct request *request)
{
	struct work *work = &request->work;

	if (work->validation.problems && !work->denial) {
		snprintf(work->outcome, sizeof work->outcome, "invalid_body");
		reply_json(request, 422, json_pair("detail", json_object_get(work->validation.problems)));
	}
	/* There may have been no room for that reply. */
	if (work->denial)
		reply_error(request,
			    work->denial == DENIAL_BUSY && request->route && (request->route->flags & ROUTE_PATIENT)
				    ? 504
				    : reply_status_of(work->denial),
			    work->code, "%s", work->detail);
}

/* A program's output stays in memory until its events are read. So a client that falls behind needs room for all that
 * there may be, and is otherwise hung up on, which cancels the program. */
static void put_event_piece(void *context, struct bytes piece)
{
	struct request *request = context;
	int64_t start_us = clock_now_us(), deadline_us = start_us + MOST_STALLED_US - request->stalled_us;

	if (!request->work.held_by_reply.bytes &&
	    poll(&(struct pollfd){request->fcgi.ipcFd, POLLOUT, 0}, 1, clock_poll_ms(deadline_us)) == 0 &&
	    !budget_try(&request->work.held_by_reply, (size_t)(4 * request->work.config->max_output_mb * MIB))) {
		log_line("%s: the client is too slow for its stream, and request_memory_mb is used up",
			 request->work.id);
		shutdown(request->fcgi.ipcFd, SHUT_RDWR);
	}
	request->stalled_us += clock_now_us() - start_us;
	put(request, piece);
}

void reply_event(struct request *request, const char *name, json_object *data)
{
	if (!request->status) {
		request->status = 200;
		put_head(request, 200, "text/event-stream; charset=utf-8");
		put(request, bytes_of("Cache-Control: no-store\r\nX-Accel-Buffering: no\r\n\r\n"));
	}
	if (name) {
		FCGX_FPrintF(request->fcgi.out, "event: %s\ndata: ", name);
		json_write(data, put_event_piece, request);
	}
	put(request, bytes_of(name ? "\n\n" : ":\n\n"));
	FCGX_FFlush(request->fcgi.out);
	request->wrote_us = clock_now_us();
	json_object_put(data);
}

void reply_keep_alive(struct request *request)
{
	int64_t now_us = clock_now_us(), after_us = request->work.config->keep_alive_after_ms * MS_US;

	if (now_us - request->work.arrived_us < after_us ||
	    now_us - request->wrote_us < min64(after_us, KEEP_ALIVE_EVERY_US))
		return;
	if (!request->status) {
		request->status = 200;
		put_head(request, 200, JSON_TYPE);
		put(request, bytes_of("X-Accel-Buffering: no\r\n\r\n"));
	}
	put(request, bytes_of(" "));
	FCGX_FFlush(request->fcgi.out);
	request->wrote_us = now_us;
}
