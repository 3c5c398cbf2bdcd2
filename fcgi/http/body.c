/* Reading a request's JSON body, within the budget of budget.h. */
#include "fcgi/http/admit.h"

/* A body up to this size is read before its need is known, so that it need not queue for the worst case. */
#define SMALL_BYTES 65536
/* After it is parsed: the strings, what a route decodes from them, and the sandbox's parcel. */
#define KEPT_COPIES 3

static bool parse(struct request *request, struct buffer *text, const struct json_limits *limits)
{
	struct validation *validation = &request->work.validation;
	struct json_problem problem;

	if (text->size && json_parse(buffer_bytes(text), limits, &request->body, &problem) < 0) {
		auto_json json_object *input = json_object_new_object();

		validation_enter_index(validation, problem.offset);
		validation_report(validation, "json_invalid", input, json_pair("error", json_word(problem.reason)),
				  "JSON decode error");
	} else if (!request->body) {
		validation_report(validation, "missing", NULL, NULL, "Field required");
	}
	return !validation->problems && request_read(request, &(struct field){0}, NULL);
}

size_t body_size(const struct request *request)
{
	return strtoull(request_param(request, "CONTENT_LENGTH"), NULL, 10);
}

bool body_is_large(const struct request *request)
{
	return body_size(request) > SMALL_BYTES;
}

bool body_read(struct request *request)
{
	struct work *work = &request->work;
	const struct config *config = work->config;
	const struct json_limits limits = {config->max_json_depth, config->max_json_containers, JSON_STRICT};
	size_t size = body_size(request);
	auto_buffer struct buffer text = {0};

	if (size > (size_t)(config->max_body_mb * MIB))
		return work_deny(work, DENIAL_TOO_LARGE, "body_too_large", "The body is larger than %lld MiB",
				 (long long)config->max_body_mb);
	if (size > SMALL_BYTES && !work_hold(work, budget_to_parse(config, size)))
		return false;
	if (!buffer_reserve(&text, size + 1))
		return work_deny(work, DENIAL_BUSY, "out_of_memory", "The server is out of memory; try again");
	/* Asking for one byte more also reads the record that ends the stream. */
	buffer_grew(&text, (size_t)FCGX_GetStr(text.data, (int)size + 1, request->fcgi.in));
	if (text.size != size)
		return work_deny(work, DENIAL_INVALID, "bad_request", "The body is not as long as Content-Length says");
	if ((request->route->flags & ROUTE_BODY_RAW) || (!size && (request->route->flags & ROUTE_BODY_OPTIONAL))) {
		request->raw_body = text;
		text = (struct buffer){0};
		return work_hold(work, KEPT_COPIES * size);
	}
	size_t tree = json_tree_bytes(buffer_bytes(&text), &limits);

	if (size <= SMALL_BYTES)
		return work_hold(work, size + tree) && parse(request, &text, &limits);
	if (!work_hold(work, PARSING_COPIES * size + tree) || !parse(request, &text, &limits))
		return false;
	buffer_free(&text);
	return work_hold(work, KEPT_COPIES * size + tree);
}
