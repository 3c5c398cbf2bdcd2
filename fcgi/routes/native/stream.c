/* POST execute/stream: output as server-sent events, then the reply of `execute`. */
#include "core/base/clock.h"
#include "core/base/scope.h"
#include "core/base/utf8.h"
#include "fcgi/execution/environment.h"
#include "fcgi/http/warnings.h"
#include "fcgi/operations/execute.h"
#include "fcgi/routes/native/routes.h"

/* Proxies and clients drop a connection that stays silent. */
#define COMMENT_EVERY_US (5 * SECOND_US)
#define EVENT_BYTES 16384

static const struct field fields[] = {
	{"ordered", field_boolean, offsetof(struct job, keeps_order), false},
	{0},
};

struct channel {
	const char *name;
	struct buffer held; /* the start of a character whose end has not come */
	size_t sent_bytes;  /* of the text, in which invalid bytes have been replaced */
};

struct stream {
	struct request *request;
	struct channel channels[2];
};

static void send_text(struct stream *stream, struct channel *channel, struct bytes bytes)
{
	json_object *event = json_object_new_object(), *text = json_text(bytes);

	channel->sent_bytes += json_bytes(text).size;
	json_put(event, "text", text);
	reply_event(stream->request, channel->name, event);
}

/* Up to the last character, if more bytes could still change what that is. */
static size_t settled_size(struct bytes text)
{
	for (size_t at = 0, size; at < text.size; at += size) {
		int sequence = utf8_sequence((struct bytes){text.data + at, text.size - at});

		size = (size_t)abs(sequence);
		if (sequence < 0 && at + size == text.size)
			return at;
	}
	return text.size;
}

static void on_output(void *context, int number, struct bytes data)
{
	struct stream *stream = context;
	struct channel *channel = &stream->channels[number - 1];
	auto_buffer struct buffer text = channel->held;

	channel->held = (struct buffer){0};
	buffer_append(&text, data.data, data.size);
	size_t size = settled_size(buffer_bytes(&text));

	if (size)
		send_text(stream, channel, (struct bytes){text.data, size});
	buffer_append(&channel->held, buffer_bytes(&text).data + size, text.size - size);
}

static void on_waiting(void *context)
{
	struct request *request = context;

	if (clock_now_us() - request->wrote_us >= COMMENT_EVERY_US)
		reply_event(request, NULL, NULL);
}

/* So that the events add up to the result's text, whatever had not been passed on when the program ended. */
static void send_rest(struct stream *stream, struct channel *channel, json_object *reply)
{
	struct bytes text = json_bytes(json_object_object_get(reply, channel->name));

	while (channel->sent_bytes < text.size) {
		struct bytes rest = {text.data + channel->sent_bytes, text.size - channel->sent_bytes};

		if (rest.size > EVENT_BYTES)
			rest.size = settled_size((struct bytes){rest.data, EVENT_BYTES});
		send_text(stream, channel, rest);
	}
	buffer_free(&channel->held);
}

void route_execute_stream(struct request *request)
{
	struct stream stream = {request, {{.name = "stdout"}, {.name = "stderr"}}};
	struct job job = request->work.allowance.job;
	struct execution execution;
	struct result result;

	keeping_take_request(&request->work, &request->work.notes, "execute", request->body);
	fields_read(&request->work.validation, request->body, fields, &job);
	if (!execute_read(&request->work.validation, request->body, &job) ||
	    !work_use_environment(&request->work, job.environment, job.language) ||
	    !execution_begin(&execution, &request->work, job.language))
		return;
	execution.output = on_output;
	request->work.waiting = on_waiting;
	execution_finish_job(&execution, &job, &result, &stream);
	json_object *reply = execute_reply(&request->work, request->work.id, request->body, &job, &result);

	result_free(&result);
	for (size_t i = 0; i < COUNT(stream.channels); i++)
		send_rest(&stream, &stream.channels[i], reply);
	warnings_put(request, reply);
	reply_event(request, "result", reply);
}
