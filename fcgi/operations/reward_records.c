/* What the records of a step need beyond those of `judge`: each item's own request, and a record for each twin. */
#include "core/base/log.h"
#include "fcgi/execution/execution.h"
#include "fcgi/operations/reward_step.h"

#include <search.h>
#include <sodium.h>

#define TWINS_AT_ONCE 256
/* Of what is kept of them. Writing it holds up every other write. */
#define BYTES_AT_ONCE (4 * (size_t)MIB)
#define NAMING_BYTES 6

struct copied {
	struct digest digest;
	struct kept_member member;
};

/* The rollouts of one problem repeat its tests, which are copied only once. */
static struct kept_member copy_once(struct work *work, void **tree, const struct given *given)
{
	struct arena *arena = &work->validation.arena;
	struct copied **found = tfind(&given->digest, tree, digest_compare), *copied;

	if (found)
		return (*found)->member;
	if (!(copied = arena_array(arena, 1, sizeof *copied)))
		return (struct kept_member){0};
	*copied = (struct copied){given->digest, keeping_member(work, given->name, given->value, 0)};
	tsearch(copied, tree, digest_compare);
	return copied->member;
}

static void take_request(struct reward_step *step, struct reward_item *item, void **tree)
{
	struct kept_request *request = keeping_new_request(step->work, "reward", item->field_count + 1);

	if (!request)
		return;
	for (size_t i = 0; i < item->field_count; i++)
		if (keeping_takes(item->fields[i]->name))
			request->members[request->count++] = copy_once(step->work, tree, item->fields[i]);
	if (step->all_or_nothing && !reward_item_field(item, "all_or_nothing"))
		request->members[request->count++] =
			(struct kept_member){.name = TEXT("\"all_or_nothing\""), .value = TEXT("true")};
	if (reward_item_field(item, "session"))
		request->operation = NULL;
	item->notes.request = request;
}

/* Trainers' own protocols have no place for a name, but the same tests are the same problem. */
static const char *name_of_tests(struct arena *arena, const struct reward_item *item)
{
	char hex[2 * NAMING_BYTES + 1];

	sodium_bin2hex(hex, sizeof hex, item->tests.bytes, NAMING_BYTES);
	return text_fill(arena, "tests-{}", bytes_of(hex)).data;
}

bool reward_records_prepare(struct reward_step *step)
{
	struct arena *arena = &step->work->validation.arena;
	void *tree = NULL;

	for (struct reward_item *item = step->items; item < step->items + step->count; item++) {
		item->notes.subject.problem = item->notes.subject.problem ?: name_of_tests(arena, item);
		if (item->notes.keep != KEEP_NONE)
			take_request(step, item, &tree);
	}
	tdestroy(tree, reward_leave_entry);
	return !arena->failed || work_out_of_memory(step->work);
}

static const char *copy_of(struct arena *arena, const char *text)
{
	return text ? text_string(arena, bytes_of(text)) : NULL;
}

void reward_records_remember(struct reward_step *step, struct reward_item *item)
{
	struct execution_record *record = &item->record;

	pthread_mutex_lock(&step->mutex);
	record->id = copy_of(&step->remembered, record->id);
	record->subject.dataset = copy_of(&step->remembered, record->subject.dataset);
	record->subject.problem = copy_of(&step->remembered, record->subject.problem);
	pthread_mutex_unlock(&step->mutex);
}

struct twins {
	struct execution_record records[TWINS_AT_ONCE];
	struct arena kept[TWINS_AT_ONCE];
	char ids[TWINS_AT_ONCE][EXECUTION_ID_SIZE];
	size_t count, bytes;
};

/* Only the words around its code are its own. The rest of its result is read from the record that it is the same as. */
static void add_twin(struct twins *twins, const struct work *work, const struct reward_item *item,
		     const struct execution_record *judged)
{
	const struct given *completion = reward_item_field(item, "completion");
	struct execution_record *record = &twins->records[twins->count];

	execution_new_id(twins->ids[twins->count]);
	*record = execution_unrun(work, &item->notes, judged->judgement);
	record->id = twins->ids[twins->count];
	record->language = judged->language;
	record->status = judged->status;
	record->reason = judged->reason;
	record->subject.same_as = judged->id;
	if (judged->subject.dataset || reward_item_field(item, "challenge")) {
		record->subject.dataset = judged->subject.dataset;
		record->subject.problem = judged->subject.problem;
	}
	keeping_seal(&twins->kept[twins->count++], work->config, &item->notes,
		     &(struct evidence){.completion = completion ? json_bytes(completion->value) : (struct bytes){0}},
		     record);
	if (record->kept)
		twins->bytes += record->kept->text.size + (completion ? completion->bytes : 0);
}

static bool write_twins(struct twins *twins, struct work *work)
{
	bool written = execution_write_unrun(work, twins->records, twins->count);

	for (twins->bytes = 0; twins->count; twins->count--)
		arena_free(&twins->kept[twins->count - 1]);
	return written;
}

void reward_records_of_twins(const struct reward_step *step)
{
	auto_free struct twins *twins = NULL;

	for (const struct reward_item *item = step->items; item < step->items + step->count; item++) {
		const struct reward_item *first = item;

		while (first->twin)
			first = first->twin;
		if (first == item || !first->record.judgement.verdict)
			continue;
		if (!(twins = twins ?: calloc(1, sizeof *twins))) {
			log_line("%s: there is no memory for the records of repeated items", step->work->id);
			return;
		}
		add_twin(twins, step->work, item, &first->record);
		if ((twins->count == TWINS_AT_ONCE || twins->bytes > BYTES_AT_ONCE) && !write_twins(twins, step->work))
			return;
	}
	if (twins && twins->count)
		write_twins(twins, step->work);
}
