#include "fcgi/http/cors.h"

#include "core/base/origin.h"
#include "fcgi/http/reply.h"
#include "store/origins.h"

#include <strings.h>

/* No cookie or stored password is ever allowed, so a header can do nothing that the page could not do by itself. "*"
 * covers all but Authorization; the rest are named for clients that predate it. */
#define PREFLIGHT_HEADERS                                                                                              \
	"Access-Control-Allow-Methods: GET, HEAD, POST, PUT, PATCH, DELETE\r\n"                                        \
	"Access-Control-Allow-Headers: Authorization, Content-Type, X-API-Key, X-RapidAPI-Key, X-RapidAPI-Host, "      \
	"X-Auth-Token, X-Auth-User, Idempotency-Key, Mcp-Session-Id, MCP-Protocol-Version, Mcp-Method, Mcp-Name, "     \
	"Last-Event-ID, If-Match, If-None-Match, Proctor-Labels, Proctor-Keep, *\r\n"                                  \
	"Access-Control-Allow-Private-Network: true\r\n"                                                               \
	"Access-Control-Max-Age: 600\r\n"

static const char *origin_of(const struct request *request)
{
	return request_param(request, "HTTP_ORIGIN");
}

static bool operator_lists(const struct config *config, const char *origin)
{
	struct bytes rest = bytes_of(config->allowed_origins), word;

	while (bytes_next_word(&rest, &word))
		if (text_is(word, "*") ||
		    (word.size == strlen(origin) && strncasecmp(word.data, origin, word.size) == 0))
			return true;
	return false;
}

/* Such as the console. A proxy in front of us may have changed `Host`, and then only it or the browser can tell. */
static bool is_own_page(const struct request *request)
{
	const char *host = strstr(origin_of(request), "://");

	return strcmp(request_param(request, "HTTP_SEC_FETCH_SITE"), "same-origin") == 0 ||
	       (host && host[3] &&
		(strcasecmp(host + 3, request_param(request, "HTTP_HOST")) == 0 ||
		 strcasecmp(host + 3, request_param(request, "HTTP_X_FORWARDED_HOST")) == 0));
}

static bool refuse(struct request *request)
{
	request->page = PAGE_UNLISTED;
	reply_error(request, 403, "origin_not_allowed",
		    "A page at this origin may call only with a key, and only if that key's account or the server has "
		    "the origin in `allowed_origins`");
	return false;
}

static bool look_up(struct request *request)
{
	const char *origin = origin_of(request);
	struct error err;
	int found = 0;

	request->page = PAGE_UNLISTED;
	if (origin_check(bytes_of(origin), &err) < 0)
		return true;
	if (operator_lists(request->work.config, origin))
		request->page = PAGE_OF_OPERATOR;
	else if ((found = origins_find_anywhere(request->work.store, origin, &err)) > 0)
		request->page = PAGE_OF_AN_ACCOUNT;
	return work_stored(&request->work, found, &err);
}

bool cors_begin(struct request *request)
{
	if (!*origin_of(request) || is_own_page(request))
		return true;
	if (!look_up(request))
		return false;
	if (strcmp(request->method, "OPTIONS") != 0 || !*request_param(request, "HTTP_ACCESS_CONTROL_REQUEST_METHOD"))
		return true;
	if (request->page == PAGE_UNLISTED)
		return refuse(request);
	reply_bytes(request, 204, "text/plain", PREFLIGHT_HEADERS, bytes_of(""));
	return false;
}

bool cors_admit(struct request *request, bool has_caller)
{
	bool strict = request->route->flags & ROUTE_STRICT_ORIGIN;
	struct work *work = &request->work;
	struct error err;

	/* A page whose name was rebound to this machine passes for our own, but has no key. */
	if (!has_caller)
		return !strict || !*origin_of(request) || request->page > PAGE_UNLISTED || refuse(request);
	if (request->page == PAGE_NONE || request->page == PAGE_OF_OPERATOR)
		return true;
	int listing = origins_find(work->store, work->caller.account.id, origin_of(request), &err);

	if (!work_stored(work, listing, &err))
		return false;
	/* If nobody lists the origin, no preflight of ours let it through. So this is a browser extension, or is
	 * behind a proxy with a policy of its own, and is served until the account makes a list. */
	return listing == ORIGIN_LISTED || (listing == ORIGIN_NO_LIST && request->page == PAGE_UNLISTED && !strict) ||
	       refuse(request);
}
