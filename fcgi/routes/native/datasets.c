/* GET datasets, and GET and DELETE datasets/NAME. The first lists the sets that have rows here, where Fusion's
 * list_datasets also names those that have not been added. */
#include "fcgi/routes/native/datasets.h"

#include "datasets/storage/collect.h"
#include "datasets/storage/writer.h"
#include "fcgi/http/query.h"
#include "fcgi/routes/native/routes.h"

#define ID_IN_QUERY "-"
#define MOST_QUERIED_ID_BYTES 4096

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
