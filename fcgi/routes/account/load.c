/* GET service/load: what runs and waits now, for whom, and on which machines. */
#include "core/job/load.h"
#include "core/base/clock.h"
#include "core/base/scope.h"
#include "core/config/roster.h"
#include "core/config/tiers.h"
#include "datasets/json/values.h"
#include "fcgi/routes/account/routes.h"
#include "store/submissions.h"

static void put_count(json_object *object, const char *name, int64_t count)
{
	json_put(object, name, json_object_new_int64(count));
}

/* `account` is 0 for all. */
static bool put_share(struct work *work, json_object *object, int64_t account, const struct load_share *share)
{
	struct backlog backlog = {0};
	struct error err;

	put_count(object, "requests", share->claims);
	put_count(object, "running", share->running);
	put_count(object, "queued", share->queued);
	put_count(object, "sessions", share->sessions);
	if (!work_stored(work, submissions_backlog(work->store, account, &backlog, &err), &err))
		return false;
	put_count(object, "background_queued", backlog.queued);
	put_count(object, "background_running", backlog.running);
	return true;
}

static bool put_accounts(struct work *work, json_object *reply, const struct load *load)
{
	json_object *list = json_object_new_array();
	struct account account;
	struct error err;

	json_put(reply, "accounts", list);
	for (const struct load_share *share = load->busiest; share < load->busiest + load->busiest_count; share++) {
		int found = account_get(work->store, share->account, &account, &err);

		if (!work_stored(work, found, &err))
			return false;
		/* The service's own jobs have no account. */
		if (!found)
			continue;
		json_object *item = json_pair("name", json_word(account.name));

		json_object_array_add(list, item);
		if (!put_share(work, item, account.id, share))
			return false;
	}
	return true;
}

static json_object *describe_node(const struct roster_node *node)
{
	static const char *const states[] = {
		[NODE_WORKING] = "working", [NODE_DRAINING] = "draining", [NODE_REFUSED] = "refused"};
	json_object *item = json_pair("name", json_word(node->name)), *tiers = json_object_new_array();

	for (enum isolation tier = 0; tier < ISOLATION_COUNT; tier++)
		if (node->isolations >> tier & 1)
			json_object_array_add(tiers, json_word(isolation_name(tier)));
	json_put(item, "state", json_word(states[node->state % COUNT(states)]));
	put_count(item, "running", node->running);
	put_count(item, "cpus", node->cpus);
	put_count(item, "memory_mb", node->memory_bytes / MIB);
	put_count(item, "gpus", node->gpus);
	put_count(item, "languages", node->languages);
	json_put(item, "isolation", tiers);
	json_put(item, "message", json_word(*node->message ? node->message : NULL));
	return item;
}

static json_object *describe_fleet(const struct config *config)
{
	json_object *fleet = json_object_new_object(), *list = json_object_new_array();
	auto_buffer struct buffer nodes = {0};
	struct roster roster;

	roster_read(config, &roster);
	for (size_t i = 0, count = roster_read_nodes(config, &nodes); i < count; i++)
		json_object_array_add(list, describe_node((const struct roster_node *)nodes.data + i));
	json_put(fleet, "broker_connected", json_object_new_boolean(roster.connected));
	put_count(fleet, "redeliveries", roster.redeliveries);
	put_count(fleet, "abandoned_steps", roster.abandoned_steps);
	json_put(fleet, "nodes", list);
	return fleet;
}

void route_load(struct request *request)
{
	struct work *work = &request->work;
	auto_json json_object *reply = json_object_new_object();
	struct load load;
	struct error err;

	if (service_load(work->config, &load, &err) < 0) {
		work_deny(work, DENIAL_UNAVAILABLE, "isolation_unavailable", "Nothing can run: %s", err.text);
		return;
	}
	json_put(reply, "ready", json_object_new_boolean(load.ready));
	json_put(reply, "message", json_word(load.ready ? NULL : load.problem.text));
	put_count(reply, "cpus", load.cpus);
	json_put(reply, "busy_cpus", json_object_new_double(load.busy_cpus));
	put_count(reply, "memory_mb", load.memory_bytes / MIB);
	put_count(reply, "used_memory_mb", load.used_bytes / MIB);
	put_count(reply, "max_sandboxes", load.most_sandboxes);
	put_count(reply, "max_waiting", work->config->max_waiting);
	if (!put_share(work, reply, 0, &load.all) || !put_accounts(work, reply, &load))
		return;
	json_put(reply, "fleet", work->config->instance.part == PART_GATEWAY ? describe_fleet(work->config) : NULL);
	reply_json(request, 200, json_object_get(reply));
}
