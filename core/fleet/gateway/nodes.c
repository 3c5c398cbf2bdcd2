#include "core/fleet/gateway/nodes.h"

#include "core/base/scope.h"

#include <stdio.h>

static void add_node(const struct members *members, const struct member *member, struct buffer *nodes)
{
	const struct wire_offer *offer = &member->offer;
	auto_buffer struct buffer message = {0};
	struct roster_node node = {
		.state = !members_uses(members, member) ? NODE_REFUSED
			 : offer->cpus                  ? NODE_WORKING
							: NODE_DRAINING,
		.isolations = offer->isolations,
		.cpus = offer->cpus,
		.memory_bytes = offer->memory_bytes,
		.gpus = offer->gpus,
		.languages = offer->language_count,
	};

	members_explain(members, member, &message);
	snprintf(node.name, sizeof node.name, "%s", member->name);
	snprintf(node.message, sizeof node.message, "%s", message.size ? message.data : "");
	buffer_append(nodes, &node, sizeof node);
}

/* A node starts with its name. */
static int by_name(const void *one, const void *other)
{
	return strcmp(one, other);
}

void nodes_publish(struct relay *relay)
{
	auto_buffer struct buffer nodes = {0};
	const struct remote_step *remote;
	const struct member *member;

	LIST_FOREACH (member, &relay->members.all, link)
		add_node(&relay->members, member, &nodes);
	size_t count = nodes.size / sizeof(struct roster_node);

	if (count)
		qsort(nodes.data, count, sizeof(struct roster_node), by_name);
	LIST_FOREACH (remote, &relay->steps, link) {
		struct roster_node *node = count && remote->tunnel ? bsearch(remote->tunnel->head.node, nodes.data,
									     count, sizeof *node, by_name)
								   : NULL;

		for (unsigned i = 0; node && i < remote->lane_count; i++)
			node->running += remote->lanes[i].control_fd >= 0 && !remote->lanes[i].parked;
	}
	uint64_t hash = wire_hash(buffer_bytes(&nodes));

	if (hash != relay->published_nodes && !nodes.failed &&
	    roster_write_nodes(relay->config, buffer_bytes(&nodes)) == 0)
		relay->published_nodes = hash;
}
