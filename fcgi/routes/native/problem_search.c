/* GET datasets/NAME/problems. */
#include "core/base/utf8.h"
#include "datasets/problem/rows.h"
#include "fcgi/http/page.h"
#include "fcgi/http/query.h"
#include "fcgi/routes/native/routes.h"

#include <stdio.h>

#define CURSOR_PREFIX "after_"
#define MOST_QUERY_BYTES 256
/* Of a brief entry's prompt, and how many of them precede what was sought. */
#define BRIEF_BYTES 200
#define BRIEF_LEAD_BYTES 30
/* What json-c needs for an entry of the list besides its text. */
#define ENTRY_BYTES 2048

/* The statement as the row has it. A class's prompt adds instructions, and may need options. */
static struct bytes statement_of(struct problem *problem)
{
	static const char *const columns[] = {"prompt", "content", "description", "code"};

	for (size_t i = 0; i < (problem->dataset.is_native ? 1 : COUNT(columns)); i++)
		if (json_object_is_type(problem_value(problem, columns[i]), json_type_string))
			return problem_text(problem, columns[i]);
	return TEXT("");
}

struct search {
	struct page page;
	char sought[MOST_QUERY_BYTES + 1];
	bool brief;
};

/* The whole characters around `at`, with an ellipsis where there are more. */
static struct bytes piece_of(struct arena *arena, struct bytes text, size_t at)
{
	size_t start = at > BRIEF_LEAD_BYTES ? at - BRIEF_LEAD_BYTES : 0;

	while (start < at && utf8_sequence(text_from(text, start)) < 0)
		start++;

	struct bytes rest = text_from(text, start);
	struct bytes piece =
		rest.size > BRIEF_BYTES ? text_until(rest, utf8_valid_prefix(text_until(rest, BRIEF_BYTES))) : rest;

	return text_fill(arena, "{}{}{}", bytes_of(start ? "…" : ""), piece,
			 bytes_of(piece.size < rest.size ? "…" : ""));
}

/* Its entry of the list, or NULL if it is not sought. */
static json_object *entry_of(struct problem *problem, const char *sought, bool brief)
{
	json_object *id = problem_id(problem);
	struct bytes statement = statement_of(problem);
	const char *found = strcasestr(statement.data, sought);

	if (!id || (!found && !strcasestr(json_object_get_string(id), sought)))
		return NULL;
	if (brief)
		statement = piece_of(&problem->arena, statement, found ? (size_t)(found - statement.data) : 0);
	if (!problem_reserve(problem, ENTRY_BYTES + statement.size))
		return NULL;

	json_object *entry = json_pair("id", json_object_get(id));

	json_put(entry, "prompt", json_text(statement));
	return entry;
}

/* Hundreds of MBPP's problems hold "2", and its problem 2 comes after the test split. */
static json_object *exact_entry(struct problem *problem, const struct search *search)
{
	rows_load(problem, bytes_of(search->sought));
	if (problem->refusal != REFUSAL_NOT_FOUND)
		return problem_refused(problem) ? NULL : entry_of(problem, "", search->brief);
	problem->refusal = REFUSAL_NONE;
	return NULL;
}

static bool read_query(struct request *request, struct search *search, struct row_cursor *cursor)
{
	struct page *page = &search->page;
	char *end = NULL;

	if (!page_read(request, CURSOR_PREFIX, page) || !query_flag(request, "brief", &search->brief))
		return false;
	if (page->cursor)
		cursor->position = strtoll(page->cursor + strlen(CURSOR_PREFIX), &end, 10);
	if (query_read(request, "q", search->sought, sizeof search->sought) >= 0 &&
	    (!end || (!*end && cursor->position >= 0)))
		return true;
	return work_deny(&request->work, DENIAL_INVALID, "bad_query",
			 "q has at most %d bytes, and cursor must be the `next` of an earlier page", MOST_QUERY_BYTES);
}

void route_problems(struct request *request)
{
	auto_json json_object *list = json_object_new_array();
	auto_problem struct problem problem = {0};
	char next[EXECUTION_ID_SIZE] = "";
	struct row_cursor cursor = {.position = -1, .options = ROWS_UNLISTED};
	struct bytes name = text_before(bytes_of(request->argument), "/");
	struct search search = {0};
	bool has_more = false;

	/* Passing over the rows whose text lacks the word is quicker, so the time tells what hidden cases hold. */
	if (request->work.caller.scope >= SCOPE_FULL)
		cursor.sought = search.sought;
	if (!read_query(request, &search, &cursor) || !work_open_dataset(&request->work, name, &problem))
		return;

	auto_json json_object *exact = *search.sought && !search.page.cursor ? exact_entry(&problem, &search) : NULL;

	while (!has_more && rows_next(&problem, &cursor)) {
		auto_json json_object *entry = entry_of(&problem, search.sought, search.brief);

		has_more = entry && json_length(list) == (size_t)search.page.limit;
		if (!entry || has_more)
			continue;
		json_object_array_add(list, json_object_get(entry));
		snprintf(next, sizeof next, CURSOR_PREFIX "%lld", (long long)cursor.position);
	}
	if (!work_accepts(&request->work, &problem))
		return;

	json_object *reply = json_pair("problems", json_object_get(list));

	json_put(reply, "next", json_word(has_more ? next : NULL));
	if (exact)
		json_put(reply, "exact", json_object_get(exact));
	reply_json(request, 200, reply);
}
