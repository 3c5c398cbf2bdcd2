/* One HTTP request, from nginx, on its own thread. */
#pragma once

#include "fcgi/execution/work.h"

#include <fcgiapp.h>

struct request;

enum route_flags {
	ROUTE_BODY = 1, /* takes a JSON object */
	/* For verl, which retries only 504 and gives up on silence: a full queue is 504 rather than 503, and a long
	 * wait is kept alive with spaces. */
	ROUTE_PATIENT = 2,
	ROUTE_BODY_OPTIONAL = 4,
	ROUTE_BODY_RAW = 8,        /* any bytes, in place of JSON */
	ROUTE_FOREIGN = 16,        /* in another product's protocol, whose replies have no `warnings` */
	ROUTE_AUTH_TOKEN = 32,     /* the key may also come as X-Auth-Token or X-Auth-User, in a header or the query */
	ROUTE_SAYS_ERROR = 64,     /* a refusal repeats its `detail` as `error` */
	ROUTE_STRICT_ORIGIN = 128, /* refuses every page of another origin that is not listed; see cors.h */
	/* For rate.h. Otherwise a GET or DELETE of our own protocol manages, and all the rest is work. */
	ROUTE_MANAGES = 256,   /* of a foreign route, this holds only when a web page asks, as the console does */
	ROUTE_STOPS = 512,     /* it can end work or spending, and starts none */
	ROUTE_OF_WORK = 1024,  /* a GET or DELETE that is a part of some work */
	ROUTE_EMBEDDED = 2048, /* its reply is a part of the program, and so takes no memory */
	ROUTE_RUNS = 4096,     /* it runs code, and so takes the notes of notes.h */
	ROUTE_OWN_TURN = 8192, /* only its body tells whether it stops work, so it takes its turn itself */
};

struct route {
	const char *method;
	const char *path; /* a final "*" matches the rest, and any other one segment */
	enum scope scope; /* SCOPE_NONE needs no key */
	unsigned flags;
	/* Replies; or refuses the work, or leaves problems in its validation, and the reply is made of that. */
	void (*handle)(struct request *request);
};

struct router {
	/* Each protocol's routes, by their path below /api/sandbox/ and up to a NULL method; and then NULL. */
	const struct route *const *protocols;
	/* The route that serves a GET of this whole path, or NULL. */
	const struct route *(*page)(const char *path);
};

/* A query parameter that a route asked for. */
struct parameter {
	const char *name;
	const char *found; /* in the query, or NULL */
	bool repeats;      /* see query_each() */
};

/* The web page that a request comes from, by who lists its origin. Those after PAGE_UNLISTED may read the reply. */
enum calling_page {
	PAGE_NONE, /* or one of our own */
	PAGE_UNLISTED,
	PAGE_OF_AN_ACCOUNT,
	PAGE_OF_OPERATOR,
};

struct request {
	FCGX_Request fcgi;
	const struct router *router;
	struct work work; /* its id is the X-Request-Id */

	const char *method, *path;
	const struct route *route;
	size_t route_index;   /* see route_at(); SIZE_MAX for a page, or with no route */
	const char *argument; /* the path from the route's first "*" on */
	json_object *body;    /* an object, for routes that take one; freed with the request */
	struct buffer raw_body;
	struct parameter parameters[24];
	size_t parameter_count;
	json_object *warnings; /* an array, or NULL; see warnings.h */
	bool warned;           /* they have been collected */
	bool draining;         /* the service is stopping, and takes no new work */
	enum calling_page page;
	char headers[64]; /* whole lines that a route adds to its reply */

	int status;         /* 0 until the status line has been sent */
	int64_t wrote_us;   /* when a byte was last sent */
	int64_t stalled_us; /* how long its events have waited for the client to read */
};

/* A FastCGI parameter, or "". */
static inline const char *request_param(const struct request *request, const char *name)
{
	return FCGX_GetParam(name, request->fcgi.envp) ?: "";
}

/* fields_read() of the body. */
static inline bool request_read(struct request *request, const struct field *table, void *target)
{
	return fields_read(&request->work.validation, request->body, table, target);
}
