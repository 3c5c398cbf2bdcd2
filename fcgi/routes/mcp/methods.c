#include "fcgi/routes/mcp/methods.h"

#include "fcgi/routes/mcp/tools.h"
#include "fcgi/routes/mcp/watch.h"

/* The tools' descriptions quote the account's limits, which the operator may change. */
#define FRESH_MS 300000
#define CANCELLED "notifications/cancelled"

static json_object *introduce(const struct message *message)
{
	json_object *result = json_pair("capabilities", json_pair("tools", json_object_new_object()));

	json_put(result, "instructions", tools_describe(&message->request->work, "instructions"));
	return result;
}

static json_object *cacheable(const struct message *message, json_object *result)
{
	if (message->is_modern) {
		json_put(result, "ttlMs", json_object_new_int(FRESH_MS));
		json_put(result, "cacheScope", json_word("private"));
	}
	return result;
}

static json_object *initialize(struct message *message)
{
	struct bytes wanted = message_text(message->params, "protocolVersion");

	if (!wanted.data) {
		message_fail(message, 200, RPC_INVALID_PARAMS, "`protocolVersion` must be a string");
		return NULL;
	}
	json_object *result = introduce(message);

	json_put(result, "protocolVersion", json_word(message_negotiate(wanted)));
	json_put(result, "serverInfo", message_server_info());
	watch_name_client(message->request);
	return result;
}

static json_object *discover(struct message *message)
{
	json_object *result = introduce(message);

	json_put(result, "supportedVersions", message_versions());
	return cacheable(message, result);
}

static json_object *ping(struct message *message)
{
	(void)message;
	return json_object_new_object();
}

static json_object *list_tools(struct message *message)
{
	if (!message_text(message->params, "cursor").size)
		return cacheable(message, json_pair("tools", tools_describe(&message->request->work, "tools")));
	message_fail(message, 200, RPC_INVALID_PARAMS, "No such cursor: all the tools are on one page");
	return NULL;
}

bool methods_stops_work(json_object *message)
{
	struct bytes method = message_text(message, "method");

	return text_is(method, CANCELLED) ||
	       (text_is(method, "tools/call") &&
		text_is(message_text(message_member(message, "params"), "name"), "close_session"));
}

json_object *methods_perform(struct message *message)
{
	static const struct {
		const char *name;
		bool with_handshake, modern;
		json_object *(*perform)(struct message *message);
	} methods[] = {
		{"initialize", true, false, initialize},    {"ping", true, false, ping},
		{"server/discover", false, true, discover}, {"tools/list", true, true, list_tools},
		{"tools/call", true, true, tools_call},
	};

	if (!message->id) {
		if (text_is(message->method, CANCELLED))
			watch_cancel(message->request, message_member(message->params, "requestId"));
		return NULL;
	}
	for (size_t i = 0; i < COUNT(methods); i++)
		if (text_is(message->method, methods[i].name) &&
		    (message->is_modern ? methods[i].modern : methods[i].with_handshake))
			return methods[i].perform(message);
	/* To an earlier client, 404 would mean that it must begin again. */
	message_fail(message, message->is_modern ? 404 : 200, RPC_NO_METHOD, "Method not found: %.*s",
		     SHOWN(message->method));
	return NULL;
}
