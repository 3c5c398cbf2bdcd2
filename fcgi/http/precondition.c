#include "fcgi/http/precondition.h"

#include "core/base/pattern.h"
#include "fcgi/http/reply.h"

#include <inttypes.h>
#include <stdio.h>

bool precondition_read(struct request *request, int64_t *revision)
{
	const char *match = request_param(request, "HTTP_IF_MATCH"),
		   *none = request_param(request, "HTTP_IF_NONE_MATCH");

	if (*none && (*match || strcmp(none, "*") != 0))
		return work_deny(&request->work, DENIAL_INVALID, "bad_request",
				 "Send either `If-None-Match: *` or If-Match");
	if (!*match)
		*revision = *none ? REVISION_NONE : REVISION_UNASKED;
	else if (strcmp(match, "*") == 0)
		*revision = REVISION_ANY;
	/* A proxy that compresses makes a tag weak, and a shell takes its quotes away. */
	else if (pattern_matches("^(W/)?(\"?)[1-9]\\d{0,17}\\2\\z", bytes_of(match)))
		*revision = strtoll(match + strspn(match, "W/\""), NULL, 10);
	else
		return work_deny(&request->work, DENIAL_INVALID, "bad_request",
				 "If-Match is `*`, or the one ETag that an earlier reply had");
	return true;
}

void precondition_refuse(struct request *request, int64_t revision, const char *what)
{
	if (revision == REVISION_NONE)
		reply_error(request, 412, "already_exists", "There is a %s of this name already", what);
	else
		reply_error(request, 412, "changed", "The %s has been changed or deleted since it was read", what);
}

void precondition_tag(struct request *request, int64_t revision, char tag[ETAG_SIZE])
{
	snprintf(tag, ETAG_SIZE, "\"%" PRId64 "\"", revision);
	snprintf(request->headers, sizeof request->headers, "ETag: %s\r\n", tag);
}
