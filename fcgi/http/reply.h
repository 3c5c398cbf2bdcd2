/* Answering a request. After reply_keep_alive() has committed to 200, a later status is only logged. */
#pragma once

#include "datasets/json/write.h"
#include "fcgi/http/request.h"

/* Takes over `body`. */
void reply_json(struct request *request, int status, json_object *body);

/* The same for what an operation returned, which is NULL if it refused the work. */
void reply_unless_refused(struct request *request, int status, json_object *body);

/* 200, with JSON that is too large to hold. `write` is called twice, first to count. If that fails, nothing is sent. */
typedef int reply_writer(void *subject, json_sink *sink, void *context, struct error *err);
int reply_written(struct request *request, const char *content_type, reply_writer *write, void *subject,
		  struct error *err);

/* {"detail": text, "code": code}, with the headers that the status calls for. */
void reply_error(struct request *request, int status, const char *code, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

int reply_status_of(enum denial denial);

/* Says why the work was refused, if it was. DENIAL_BUSY is 504 on a patient route, and otherwise 503. */
void reply_refusal(struct request *request);

/* `headers` is "" or whole lines, and `content_type` may be "" for none. */
void reply_bytes(struct request *request, int status, const char *content_type, const char *headers, struct bytes body);

/* Server-sent events. The first call commits to 200. Takes over `data`; with `name` NULL, sends only a comment. */
void reply_event(struct request *request, const char *name, json_object *data);

/* For clients whose timeout counts silence: once a request has waited long enough, commits to 200 and sends a
 * space, which JSON allows, every few seconds. Call it about once a second. */
void reply_keep_alive(struct request *request);
