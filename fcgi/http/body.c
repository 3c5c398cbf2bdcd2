#include "fcgi/http/body.h"

#include "core/base/scope.h"
#include "fcgi/http/fields.h"
#include "fcgi/http/json.h"
#include "fcgi/http/reply.h"

#include <pthread.h>
#include <time.h>

/* Small bodies are bounded by the queue's length, and must not wait behind large ones. */
#define FREE_BYTES 65536
#define WAIT_SECONDS 10

static pthread_mutex_t budget_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t budget_freed = PTHREAD_COND_INITIALIZER;
static size_t budget_used;

static bool take_budget(struct request *request, size_t size)
{
	struct timespec deadline = {time(NULL) + WAIT_SECONDS, 0};
	size_t most = (size_t)(request->config->request_memory_mb * MIB);

	if (size <= FREE_BYTES)
		return true;
	pthread_mutex_lock(&budget_mutex);
	while (budget_used + size > most && pthread_cond_timedwait(&budget_freed, &budget_mutex, &deadline) == 0)
		;
	if (budget_used + size <= most) {
		budget_used += size;
		request->body_budget = size;
	}
	pthread_mutex_unlock(&budget_mutex);
	return request->body_budget;
}

void body_release(struct request *request)
{
	json_release(&request->body);
	if (!request->body_budget)
		return;
	pthread_mutex_lock(&budget_mutex);
	budget_used -= request->body_budget;
	request->body_budget = 0;
	pthread_cond_broadcast(&budget_freed);
	pthread_mutex_unlock(&budget_mutex);
}

static bool parse(struct request *request, struct buffer *text)
{
	struct json_limits limits = {request->config->max_json_depth, request->config->max_json_containers};
	auto_validation struct validation validation = {.request = request};
	struct json_problem problem;

	if (text->size && json_parse(text, &limits, &request->body, &problem) < 0) {
		auto_json json_object *input = json_object_new_object();
		json_object *context = json_object_new_object();

		json_put(context, "error", json_word(problem.reason));
		validation_enter_index(&validation, problem.offset);
		validation_report(&validation, "json_invalid", input, context, "JSON decode error");
	} else if (!request->body) {
		validation_report(&validation, "missing", NULL, NULL, "Field required");
	} else {
		fields_read(&validation, request->body, &(struct field){0}, NULL);
	}
	return !validation_refuse(&validation);
}

bool body_read(struct request *request)
{
	size_t size = strtoull(request_param(request, "CONTENT_LENGTH"), NULL, 10);
	auto_buffer struct buffer text = {0};

	if (size > (size_t)(request->config->max_body_mb * MIB)) {
		reply_error(request, 413, "body_too_large", "The body is larger than %lld MiB",
			    (long long)request->config->max_body_mb);
		return false;
	}
	if (!take_budget(request, size) || !buffer_reserve(&text, size + 1)) {
		reply_busy(request, "queue_full", "Too many large requests are in progress; try again");
		return false;
	}
	/* Asking for one byte more also reads the record that ends the stream. */
	buffer_grew(&text, (size_t)FCGX_GetStr(text.data, (int)size + 1, request->fcgi.in));
	if (text.size != size) {
		reply_error(request, 400, "bad_request", "The body is not as long as Content-Length says");
		return false;
	}
	return parse(request, &text);
}
