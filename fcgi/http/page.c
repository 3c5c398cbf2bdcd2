#include "fcgi/http/page.h"

#include "fcgi/http/query.h"
#include "fcgi/http/reply.h"

#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_LIMIT 50
#define MOST_LIMIT 1000

bool page_read(struct request *request, const char *prefix, struct page *page)
{
	return page_read_up_to(request, prefix, DEFAULT_LIMIT, MOST_LIMIT, page);
}

bool page_read_up_to(struct request *request, const char *prefix, long usual, long most, struct page *page)
{
	int has_cursor = query_read(request, "cursor", page->text, sizeof page->text);

	page->limit = query_count(request, "limit", usual, most);
	page->cursor = has_cursor > 0 ? page->text : NULL;
	if (page->limit && has_cursor >= 0 && (!has_cursor || strncmp(page->text, prefix, strlen(prefix)) == 0))
		return true;
	reply_error(request, 400, "bad_query", "limit must be from 1 to %ld, and cursor the `next` of an earlier page",
		    most);
	return false;
}

bool page_read_numbered(struct request *request, const char *prefix, struct page *page, int64_t *before)
{
	if (!page_read(request, prefix, page))
		return false;
	*before = page->cursor ? strtoll(page->cursor + strlen(prefix), NULL, 10) : INT64_MAX;
	return *before > 0 ||
	       work_deny(&request->work, DENIAL_INVALID, "bad_query", "cursor must be the `next` of an earlier page");
}

json_object *page_id(const char *prefix, int64_t number)
{
	char id[EXECUTION_ID_SIZE];

	snprintf(id, sizeof id, "%s%lld", prefix, (long long)number);
	return json_word(id);
}

void page_reply(struct request *request, const struct page *page, const char *name, json_object *list)
{
	json_object *reply = json_object_new_object(), *next = NULL;
	size_t limit = (size_t)page->limit;

	if (json_object_array_length(list) > limit) {
		json_object_array_del_idx(list, limit, 1);
		next = json_object_object_get(json_object_array_get_idx(list, limit - 1), "id");
	}
	json_put(reply, name, json_object_get(list));
	json_put(reply, "next", json_object_get(next));
	reply_json(request, 200, reply);
}
