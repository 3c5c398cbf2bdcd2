/* GET datasets, GET and DELETE datasets/NAME, and GET datasets/NAME/problems. The first lists the sets that have rows
 * here, where Fusion's list_datasets also names those that have not been added. */
#include "fcgi/routes/native/datasets.h"

#include "core/base/utf8.h"
#include "datasets/storage/collect.h"
#include "datasets/storage/writer.h"
#include "fcgi/http/page.h"
#include "fcgi/http/query.h"
#include "fcgi/routes/native/routes.h"

#include <stdio.h>

#define CURSOR_PREFIX "after_"
#define MOST_QUERY_BYTES 256
#define ID_IN_QUERY "-"
#define MOST_QUERIED_ID_BYTES 4096
/* Of a brief entry's prompt, and how many of them precede what was sought. */
#define BRIEF_BYTES 200
#define BRIEF_LEAD_BYTES 30
/* What json-c needs for an entry of the list besides its text. */
#define ENTRY_BYTES 2048

struct listing {
	json_object *list;
	bool for_operator;
};

static struct stored_dataset starter_set(void)
{
	return (struct stored_dataset){.row_count = rows_starter_count(),
				       .listed_count = rows_starter_count(),
				       .name = DATASET_STARTER,
				       .type = DATASET_NATIVE_TYPE,
				       .source = "built in"};
}

static json_object *describe_set(const struct stored_dataset *set)
{
	json_object *item = json_pair("name", json_word(set->name));

	json_put(item, "type", json_word(set->type));
	json_put(item, "problems", json_object_new_int64(set->listed_count));
	json_put(item, "owner", json_word(set->owner == OWNER_OPERATOR ? "operator" : "account"));
	json_put(item, "rows", json_object_new_int64(set->row_count));
	return item;
}

static void add_set(const struct stored_dataset *set, void *context)
{
	const struct listing *listing = context;
	json_object *item = describe_set(set);

	if (listing->for_operator)
		json_put(item, "source", json_word(set->source));
	json_object_array_add(listing->list, item);
}

static void add_draft(const struct stored_dataset *draft, void *list)
{
	json_object *item = json_pair("name", json_word(draft->name));

	json_put(item, "problems", json_object_new_int64(draft->row_count));
	json_put(item, "updated_at", json_time(draft->created_us));
	json_object_array_add(list, item);
}

json_object *datasets_describe(const struct config *config, struct store *store, const struct account *account,
			       struct error *err)
{
	struct stored_dataset starter = starter_set();
	struct listing listing = {json_object_new_array(), !account};
	auto_json json_object *reply = json_pair("datasets", listing.list);
	int64_t owner = account ? account->id : OWNER_OPERATOR, used_bytes = dataset_storage_bytes(store, owner, err);
	json_object *drafts = json_object_new_array(), *storage = json_pair("used_bytes", json_measure(used_bytes, 1));

	json_put(storage, "max_bytes", json_measure(writer_quota_bytes(config, account) ?: -1, 1));
	json_put(reply, "interrupted_imports", drafts);
	json_put(reply, "storage", storage);
	add_set(&starter, &listing);
	if (used_bytes < 0 || dataset_list(store, owner, add_set, &listing, err) < 0 ||
	    dataset_list_drafts(store, owner, add_draft, drafts, err) < 0)
		return NULL;
	return json_object_get(reply);
}

void route_datasets(struct request *request)
{
	struct work *work = &request->work;
	struct error err;
	json_object *reply = datasets_describe(work->config, work->store, &work->caller.account, &err);

	if (work_stored(work, reply ? 0 : -1, &err))
		reply_json(request, 200, reply);
}

void route_dataset(struct request *request)
{
	auto_problem struct problem problem = {0};
	struct stored_dataset set = starter_set();

	if (!work_open_dataset(&request->work, bytes_of(request->argument), &problem))
		return;
	if (strcmp(problem.dataset.name, DATASET_STARTER) != 0 && !rows_find_set(&problem, &set))
		problem_refuse(&problem, REFUSAL_NOT_FOUND, "the dataset has just been removed");
	if (work_accepts(&request->work, &problem))
		reply_json(request, 200, describe_set(&set));
}

bool datasets_read_address(struct request *request, struct bytes *name, struct bytes *key)
{
	char id[MOST_QUERIED_ID_BYTES + 1];

	*name = text_before(bytes_of(request->argument), "/");
	*key = text_after(text_after(bytes_of(request->argument), "/"), "/");

	/* Clients and nginx tidy a path, so there `a//b` and `x/../a/b` would both be the problem `a/b`. */
	int found = text_is(*key, ID_IN_QUERY) ? query_read(request, "id", id, sizeof id) : 0;

	if (found > 0)
		*key = text_fill(&request->work.validation.arena, "{}", bytes_of(id));
	return found >= 0 || work_deny(&request->work, DENIAL_INVALID, "bad_query",
				       "id has at most %d bytes, and no NUL", MOST_QUERIED_ID_BYTES);
}

void route_delete_dataset(struct request *request)
{
	struct work *work = &request->work;
	auto_problem struct problem problem = {0};
	struct bytes name = bytes_of(request->argument);
	struct error err;
	int removed = catalog_name(name, &problem.dataset, &err) < 0
			      ? 0
			      : collect_dataset(work->config, work->store, work->caller.account.id,
						problem.dataset.name, &err);

	if (!removed && work_open_dataset(work, name, &problem))
		work_deny(work, DENIAL_FORBIDDEN, "not_owner", "The dataset '%s' is the operator's",
			  problem.dataset.name);
	else if (removed && work_stored(work, removed, &err))
		reply_json(request, 200, json_pair("deleted", json_word(request->argument)));
}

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
	char *end = NULL, brief[8] = "false";

	if (!page_read(request, CURSOR_PREFIX, page))
		return false;
	if (query_read(request, "brief", brief, sizeof brief) < 0 ||
	    !text_among_folded(bytes_of(*brief ? brief : "0"), "true false 1 0"))
		return work_deny(&request->work, DENIAL_INVALID, "bad_query", "brief must be true or false");
	search->brief = text_among_folded(bytes_of(brief), "true 1");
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
