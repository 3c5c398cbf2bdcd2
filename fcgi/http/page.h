/* Lists that come a page at a time, newest first: ?limit= and ?cursor= in, and `next` out. */
#pragma once

#include "fcgi/http/request.h"

struct page {
	long limit;
	const char *cursor; /* or NULL */
	char text[EXECUTION_ID_SIZE];
};

/* `prefix` starts the ids of the list. Answers 400 and returns false for a query that is not valid. */
bool page_read(struct request *request, const char *prefix, struct page *page);
bool page_read_up_to(struct request *request, const char *prefix, long usual, long most, struct page *page);

/* The same for a list whose ids are page_id()s. *before is above every number that the page may have. */
bool page_read_numbered(struct request *request, const char *prefix, struct page *page, int64_t *before);
json_object *page_id(const char *prefix, int64_t number);

/* `list` holds up to limit + 1 objects with an `id`: the extra one tells that there is another page. */
void page_reply(struct request *request, const struct page *page, const char *name, json_object *list);
