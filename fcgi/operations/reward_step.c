/* Reads the items of `reward`: gives them their defaults, finds those that are the same, and puts the rest in order. */
#include "fcgi/operations/reward_step.h"

#include "datasets/extract/chat.h"
#include "datasets/fields/spelling.h"
#include "fcgi/execution/notes.h"

#include <search.h>
#include <stdio.h>
#include <strings.h>

#define MOST_MEMBERS 100
#define ANSWER_NAMES "code completion patch session"
#define TESTS_NAMES "cases tests ground_truth challenge dataset problem"
#define REQUEST_NAMES "items all_or_nothing case_results async callback_url"

/* An item that has its own answer or tests takes none of another kind from the defaults. */
static const struct {
	const char *own, *displaced;
} displacements[] = {
	{ANSWER_NAMES, ANSWER_NAMES},
	{"cases ground_truth challenge", TESTS_NAMES},
	{"dataset problem", "cases ground_truth challenge"},
};

struct givens {
	struct given *at;
	size_t count;
};

/* The number of items so far that have these tests. */
struct tally_of_tests {
	struct digest tests;
	size_t count;
};

struct reader {
	struct reward_step *step;
	struct arena *arena;
	json_object *items;
	struct givens defaults;
	void *wholes, *tallies, *truths; /* tsearch() trees */
};

static bool is_named(const struct given *given, const char *names)
{
	return text_among_folded(bytes_of(given->name), names);
}

bool given_is_answer(const struct given *given)
{
	return is_named(given, ANSWER_NAMES);
}

/* A completion may be a chat's messages, and problem 7 is problem "7". */
static json_object *in_usual_form(struct reader *reader, const struct given *given)
{
	json_object *made = NULL;
	struct bytes text;

	if ((is_named(given, "completion") && chat_reply(reader->arena, given->value, &text)) ||
	    (is_named(given, "problem") && json_object_is_type(given->value, json_type_int) &&
	     problem_id_key(reader->arena, given->value, &text))) {
		made = json_text(text);
		reader->arena->failed |= json_object_array_add(reader->step->made, made) < 0;
	}
	return made ?: given->value;
}

/* Null counts as absent, as in the rows of a table. */
static struct givens read_members(struct reader *reader, json_object *object, bool is_default)
{
	struct givens found = {
		arena_array(reader->arena, (size_t)json_object_object_length(object) + 1, sizeof *found.at), 0};

	json_object_object_foreach (object, name, value) {
		struct given given = {name, value, .is_default = is_default};

		if (!found.at || !value || notes_are_named(name) || (is_default && is_named(&given, REQUEST_NAMES)))
			continue;
		given.value = in_usual_form(reader, &given);
		digest_add(&given.digest, bytes_of(name));
		given.bytes = digest_add_json(&given.digest, given.value);
		reader->arena->failed |= given.bytes == SIZE_MAX;
		found.at[found.count++] = given;
	}
	return found;
}

static bool is_displaced(const struct given *fallback, struct givens own)
{
	for (const struct given *given = own.at; given < own.at + own.count; given++) {
		if (strcasecmp(given->name, fallback->name) == 0)
			return true;
		for (size_t i = 0; i < COUNT(displacements); i++)
			if (is_named(given, displacements[i].own) && is_named(fallback, displacements[i].displaced))
				return true;
	}
	return false;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp((*(const struct given *const *)a)->name, (*(const struct given *const *)b)->name);
}

static void merge(struct reader *reader, struct reward_item *item, struct givens own)
{
	item->fields = arena_array(reader->arena, own.count + reader->defaults.count + 1, sizeof(struct given *));
	if (!item->fields)
		return;
	for (size_t i = 0; i < own.count; i++)
		item->fields[item->field_count++] = &own.at[i];
	for (size_t i = 0; i < reader->defaults.count; i++)
		if (!is_displaced(&reader->defaults.at[i], own))
			item->fields[item->field_count++] = &reader->defaults.at[i];
	qsort(item->fields, item->field_count, sizeof(struct given *), compare_names);
}

const struct given *reward_item_field(const struct reward_item *item, const char *name)
{
	for (size_t i = 0; i < item->field_count; i++)
		if (is_named(item->fields[i], name))
			return item->fields[i];
	return NULL;
}

/* The entry of the tree that has the same digest as `entry`, which is added if there is none. */
static void *first_of(struct reader *reader, void **tree, void *entry)
{
	void **found = entry ? tsearch(entry, tree, digest_compare) : NULL;

	reader->arena->failed |= !found;
	return found ? *found : entry;
}

static void find_truth(struct reader *reader, struct reward_item *item)
{
	const struct given *given = reward_item_field(item, "ground_truth"),
			   *language = reward_item_field(item, "language");
	struct truth *truth =
		given && !reward_item_field(item, "cases") ? arena_array(reader->arena, 1, sizeof *truth) : NULL;

	if (!truth)
		return;
	*truth = (struct truth){given->digest, given->value, given->bytes, .python = true};
	if (language && json_object_is_type(language->value, json_type_string))
		truth->python = text_starts_among_folded(json_bytes(language->value), "py");
	digest_add_plain(&truth->key, truth->python);
	digest_add_plain(&truth->key, reader->step->work->caller.account.id);
	item->truth = first_of(reader, &reader->truths, truth);
	if (item->truth == truth) {
		truth->next = reader->step->truths;
		reader->step->truths = truth;
	}
}

static void identify(struct reader *reader, struct reward_item *item)
{
	digest_add_plain(&item->tests, reader->step->work->caller.account.id);
	for (size_t i = 0; i < item->field_count; i++) {
		digest_add_plain(&item->whole, item->fields[i]->digest);
		if (is_named(item->fields[i], TESTS_NAMES))
			digest_add_plain(&item->tests, item->fields[i]->digest);
	}
	const char *first = first_of(reader, &reader->wholes, &item->whole);

	if (first != (const char *)&item->whole) {
		item->twin = (const struct reward_item *)(first - offsetof(struct reward_item, whole));
		return;
	}
	struct tally_of_tests *tally = arena_array(reader->arena, 1, sizeof *tally);

	if (!tally)
		return;
	tally->tests = item->tests;
	tally = first_of(reader, &reader->tallies, tally);
	item->turn = tally->count++;
	find_truth(reader, item);
}

static void read_notes(struct work *work, struct reward_item *item, json_object *object)
{
	char path[32];

	snprintf(path, sizeof path, "items[%zu].", item->index);
	item->notes = work->notes;
	notes_read(work, &item->notes, object, path);
}

static void read_item(struct reader *reader, struct reward_item *item, json_object *object)
{
	if (!json_object_is_type(object, json_type_object)) {
		item->refusal = (struct reward_refusal){DENIAL_INVALID, "invalid_item", "An item must be an object"};
	} else if (json_object_object_length(object) > MOST_MEMBERS) {
		item->refusal = (struct reward_refusal){DENIAL_INVALID, "invalid_item", "The item has too many fields"};
	} else {
		read_notes(reader->step->work, item, object);
		merge(reader, item, read_members(reader, object, false));
		identify(reader, item);
	}
	if (!item->twin)
		reader->step->queue[reader->step->queue_count++] = item;
}

/* Every problem's first answer comes before any second, so that later ones know which cases the earlier failed. */
static int compare_turns(const void *a, const void *b)
{
	const struct reward_item *one = *(struct reward_item *const *)a, *other = *(struct reward_item *const *)b;

	if (one->turn != other->turn)
		return one->turn < other->turn ? -1 : 1;
	return (one->index > other->index) - (one->index < other->index);
}

static void field_items(struct validation *validation, json_object *value, void *target)
{
	int64_t most = min64(validation->config->max_reward_items, validation->account->max_batch_size ?: INT64_MAX);

	field_array(validation, value, target);
	if (json_length(value) > (size_t)most)
		validation_report(validation, "too_long", NULL, NULL, "List should have at most %lld items, not %zu",
				  (long long)most, json_length(value));
}

static bool read_request(struct reader *reader, json_object *body)
{
	static const struct field items[] = {{"items", field_items, 0, true}, {0}};
	static const struct field options[] = {
		{"all_or_nothing", field_boolean, offsetof(struct reward_step, all_or_nothing), false},
		{"case_results", field_boolean, offsetof(struct reward_step, case_results), false},
		{0},
	};
	struct validation *validation = &reader->step->work->validation;

	fields_read(validation, body, items, &reader->items);
	if (fields_read(validation, body, options, reader->step) && json_object_object_length(body) > MOST_MEMBERS)
		validation_report(validation, "value_error", NULL, NULL, "At most %d fields may stand beside `items`",
				  MOST_MEMBERS);
	/* The other members are defaults, and only the judge can tell which of them are ignored. */
	spelling_forget(body);
	return !validation->problems;
}

void reward_leave_entry(__attribute__((unused)) void *entry)
{
}

bool reward_step_read(struct reward_step *step, struct work *work, json_object *body)
{
	struct reader reader = {step, &work->validation.arena, .items = NULL};

	*step = (struct reward_step){work, .made = json_object_new_array(), .mutex = PTHREAD_MUTEX_INITIALIZER};
	if (!read_request(&reader, body))
		return false;
	step->items = arena_array(reader.arena, json_length(reader.items) + 1, sizeof *step->items);
	step->queue = arena_array(reader.arena, json_length(reader.items) + 1, sizeof(struct reward_item *));
	if (!step->made || reader.arena->failed)
		return work_out_of_memory(work);
	reader.defaults = read_members(&reader, body, true);
	for (; step->count < json_length(reader.items) && !reader.arena->failed; step->count++) {
		step->items[step->count].index = step->count;
		read_item(&reader, &step->items[step->count], json_object_array_get_idx(reader.items, step->count));
	}
	qsort(step->queue, step->queue_count, sizeof(struct reward_item *), compare_turns);
	tdestroy(reader.wholes, reward_leave_entry);
	tdestroy(reader.tallies, reward_leave_entry);
	tdestroy(reader.truths, reward_leave_entry);
	return !reader.arena->failed || work_out_of_memory(work);
}

void reward_step_free(struct reward_step *step)
{
	for (size_t i = 0; i < step->count; i++) {
		json_object_put(step->items[i].result);
		json_object_put(step->items[i].warnings);
	}
	tdestroy(step->judged, reward_leave_entry);
	json_object_put(step->made);
	arena_free(&step->remembered);
}
