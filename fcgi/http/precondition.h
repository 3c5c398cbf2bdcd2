/* If-Match and If-None-Match, for what has a revision: a number above 0 that every change raises. */
#pragma once

#include "fcgi/http/request.h"
#include "store/revision.h"

#define ETAG_SIZE 24

/* Refuses the work and returns false for a header that asks for something else than this can express. */
bool precondition_read(struct request *request, int64_t *revision);

/* Answers 412, for a write that was held to `revision`. `what` is "challenge", say. */
void precondition_refuse(struct request *request, int64_t revision, const char *what);

/* Gives the reply an ETag, and writes the same to `tag`. */
void precondition_tag(struct request *request, int64_t revision, char tag[ETAG_SIZE]);
