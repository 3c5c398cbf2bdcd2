#include "core/fleet/gateway/members.h"

#include "core/base/log.h"
#include "core/base/scope.h"
#include "core/fleet/terms.h"

#include <stdio.h>

struct member *members_find(const struct members *members, const char *name)
{
	struct member *member;

	LIST_FOREACH (member, &members->all, link)
		if (strcmp(member->name, name) == 0)
			break;
	return member;
}

bool members_hear(struct members *members, const char *name, const struct wire_offer *offer)
{
	static const struct wire_offer nothing;
	struct member *member = members_find(members, name);
	bool is_new = !member;

	if (is_new) {
		if (!(member = calloc(1, sizeof *member)))
			return false;
		snprintf(member->name, sizeof member->name, "%s", name);
		LIST_INSERT_HEAD(&members->all, member, link);
		log_line("the node %s has joined", name);
	}
	member->silent_ticks = 0;
	if (!is_new && bytes_equal(wire_offer_bytes(&member->offer), wire_offer_bytes(offer ? offer : &nothing)))
		return false;
	member->offer = offer ? *offer : nothing;
	member->pool = wire_pool(&member->offer);
	member->refusal = (struct error){0};
	if (offer)
		terms_check(members->config, offer, &member->refusal);
	else
		error_set(&member->refusal, 0, "it runs another version of Proctor than the gateway");
	return true;
}

static bool will_return(const struct member *member)
{
	return !member->offer.cpus && !member->offer.sandboxes && !*member->refusal.text;
}

void members_tick(struct members *members)
{
	for (struct member *member = LIST_FIRST(&members->all), *next; member; member = next) {
		next = LIST_NEXT(member, link);
		if (++member->silent_ticks <= (will_return(member) ? PATIENCE_LEASES : 1) * LEASE_TICKS)
			continue;
		log_line("the node %s has %s", member->name, member->offer.cpus ? "gone silent" : "left");
		LIST_REMOVE(member, link);
		free(member);
	}
	for (size_t i = 0; i < ROSTER_ROUTES; i++)
		members->unserved_ticks[i] += members->unserved_ticks[i] <= PATIENCE_LEASES * LEASE_TICKS;
}

/* A pool keeps its place while it has nodes, since the scheduler counts load by place. */
static struct node_pool *place_of(struct members *members, uint64_t id)
{
	struct node_pool *vacant = NULL;

	for (struct node_pool *pool = members->pools + ROSTER_POOLS - 1; pool > members->pools + POOL_NOWHERE; pool--) {
		if (pool->id == id)
			return pool;
		vacant = pool->id ? vacant : pool;
	}
	if (vacant)
		*vacant = (struct node_pool){.id = id};
	return vacant;
}

static const struct language *own_entry(const struct members *members, const struct wire_language *offered)
{
	const struct language *language = language_find(&members->config->languages, offered->id);

	return language && terms_of_language(language) == offered->entry ? language : NULL;
}

static void describe_pool(const struct members *members, struct node_pool *pool, const struct wire_offer *offer)
{
	pool->isolations = offer->isolations;
	for (size_t i = 0; i < offer->language_count; i++) {
		const struct language *language = own_entry(members, &offer->languages[i]);

		if (language)
			pool->languages[language - members->config->languages.at] = &offer->languages[i];
	}
}

static void add_member(struct members *members, const struct member *member)
{
	const struct wire_offer *offer = &member->offer;
	struct roster *roster = &members->roster;
	struct node_pool *pool = *member->refusal.text || !offer->cpus ? NULL : place_of(members, member->pool);

	if (!pool) {
		++*(*member->refusal.text || offer->cpus ? &roster->unused_nodes : &roster->draining_nodes);
		return;
	}
	if (!pool->nodes++)
		describe_pool(members, pool, offer);
	roster->pool_cpus[pool - members->pools] += offer->cpus;
	roster->cpus += offer->cpus;
	roster->sandboxes += offer->sandboxes;
	roster->memory_bytes += offer->memory_bytes;
	roster->committed_bytes += offer->committed_bytes;
	roster->gpus += offer->gpus;
	roster->isolations |= offer->isolations;
	if (!roster->nodes++ || offer->cgroup_version < roster->cgroup_version)
		roster->cgroup_version = offer->cgroup_version;
}

static int64_t cpus_with(const struct members *members, size_t language, uint64_t toolchain)
{
	int64_t cpus = 0;

	for (size_t i = 0; i < ROSTER_POOLS; i++)
		if (members->pools[i].languages[language] &&
		    members->pools[i].languages[language]->toolchain == toolchain)
			cpus += members->roster.pool_cpus[i];
	return cpus;
}

/* A verdict must not depend on the node, and one node runs what another compiled. So all jobs of a language get one
 * toolchain: that with the most CPUs behind it. */
static void route_language(struct members *members, size_t language)
{
	struct roster *roster = &members->roster;
	struct roster_language *chosen = &roster->languages[language];

	for (size_t i = 0; i < ROSTER_POOLS; i++) {
		const struct wire_language *offered = members->pools[i].languages[language];

		if (offered && cpus_with(members, language, offered->toolchain) >
				       cpus_with(members, language, chosen->toolchain)) {
			chosen->toolchain = offered->toolchain;
			memcpy(chosen->version, offered->version, sizeof chosen->version);
		}
	}
	chosen->nodes = chosen->isolations = 0;
	for (size_t i = 0; i < ROSTER_POOLS; i++) {
		const struct node_pool *pool = &members->pools[i];

		if (!pool->languages[language] || pool->languages[language]->toolchain != chosen->toolchain)
			continue;
		chosen->nodes += pool->nodes;
		chosen->isolations |= pool->isolations;
		for (size_t tier = 0; tier < ISOLATION_COUNT; tier++)
			roster->routes[language * ISOLATION_COUNT + tier] |= (pool->isolations >> tier & 1) << i;
	}
}

/* What only a node that is being upgraded can run is still admitted, and waits for it. */
static void expect_member(struct members *members, const struct wire_offer *offer)
{
	struct roster *roster = &members->roster;

	roster->ready = true;
	roster->isolations |= offer->isolations;
	for (const struct wire_language *at = offer->languages; at < offer->languages + offer->language_count; at++) {
		const struct language *language = own_entry(members, at);
		size_t index = language ? (size_t)(language - members->config->languages.at) : 0;
		struct roster_language *chosen = &roster->languages[index];

		if (!language || (chosen->nodes && chosen->toolchain != at->toolchain))
			continue;
		chosen->nodes += !chosen->nodes;
		chosen->isolations |= offer->isolations;
		chosen->toolchain = at->toolchain;
		memcpy(chosen->version, at->version, sizeof chosen->version);
		for (size_t tier = 0; tier < ISOLATION_COUNT; tier++)
			if (offer->isolations >> tier & 1)
				members->unserved_ticks[index * ISOLATION_COUNT + tier] = 0;
	}
}

static void set_problem(struct members *members, const struct error *problem)
{
	struct roster *roster = &members->roster;
	const struct member *any = LIST_FIRST(&members->all);

	roster->ready = !problem && (roster->ready || roster->nodes);
	if (problem)
		error_set(&roster->problem, 0, "%s", problem->text);
	else if (!roster->ready && any && *any->refusal.text)
		error_set(&roster->problem, 0, "the only executors are refused; as to %s, %.200s", any->name,
			  any->refusal.text);
	else if (!roster->ready)
		error_set(&roster->problem, 0, "no executor is connected. Start one with: proctor work --nats %.200s",
			  members->config->nats_url);
}

void members_count(struct members *members, const struct error *problem)
{
	struct roster *roster = &members->roster, before = *roster;
	const struct member *member;

	memset(roster, 0, sizeof *roster);
	memcpy(roster->languages, before.languages, sizeof before.languages);
	for (struct node_pool *pool = members->pools; pool < members->pools + ROSTER_POOLS; pool++)
		*pool = pool->nodes ? (struct node_pool){.id = pool->id, .has_consumer = pool->has_consumer}
				    : (struct node_pool){0};
	LIST_FOREACH (member, &members->all, link)
		add_member(members, member);
	for (size_t i = 0; i < members->config->languages.count; i++)
		route_language(members, i);
	LIST_FOREACH (member, &members->all, link)
		if (will_return(member) && !problem)
			expect_member(members, &member->offer);
	for (size_t i = 0; i < ROSTER_ROUTES; i++)
		if (roster->routes[i] && !problem)
			members->unserved_ticks[i] = 0;
		else
			roster->routes[i] =
				members->unserved_ticks[i] > PATIENCE_LEASES * LEASE_TICKS ? 1U << POOL_NOWHERE : 0;
	roster->past_isolations = before.past_isolations | roster->isolations;
	set_problem(members, problem);
}

bool members_uses(const struct members *members, const struct member *member)
{
	bool placed = !member->offer.cpus;

	for (size_t i = 0; i < ROSTER_POOLS; i++)
		placed |= members->pools[i].id == member->pool;
	return placed && !*member->refusal.text;
}

void members_explain(const struct members *members, const struct member *member, struct buffer *text)
{
	if (!members_uses(members, member)) {
		buffer_printf(text, "gets no work: %s",
			      *member->refusal.text ? member->refusal.text : "the fleet has too many kinds of node");
		return;
	}
	for (size_t i = 0; member->offer.cpus && i < member->offer.language_count; i++) {
		const struct wire_language *offered = &member->offer.languages[i];
		const struct language *language = own_entry(members, offered);

		if (!language ||
		    members->roster.languages[language - members->config->languages.at].toolchain != offered->toolchain)
			buffer_printf(text, "%s%s (%s)", text->size ? ", " : "gets no jobs in ",
				      wire_is_name(offered->id) ? offered->id : "?",
				      language ? "most CPUs have another version or other libraries"
					       : "the gateway's language table differs");
	}
}
