#include "fcgi/episodes/decided.h"

#include "fcgi/episodes/drafting.h"
#include "fcgi/execution/execution.h"

struct lasting_record {
	struct execution_record record;
	char id[EXECUTION_ID_SIZE];
};

static void give_record(struct work *work, struct new_episode *episode, size_t position,
			const struct execution_record *model)
{
	struct lasting_record *own = arena_array(&work->validation.arena, 1, sizeof *own);

	if (!own)
		return;
	execution_new_id(own->id);
	own->record = *model;
	own->record.id = own->id;
	own->record.episode = episode->id;
	own->record.task = (int64_t)position;
	episode->tasks[position].verdict = model->judgement.verdict;
	episode->tasks[position].record = &own->record;
}

void decided_task(struct work *work, struct new_episode *episode, size_t position, const struct decision *decision)
{
	const char *message = decision->evidence.message;
	auto_json json_object *output = message ? json_pair("message", json_word(message)) : NULL;
	bool accepted = decision->verdict == VERDICT_ACCEPTED;
	struct notes notes = work->notes;
	struct execution_record record = execution_unrun(
		work, &notes,
		(struct judgement){verdict_name(decision->verdict), accepted, accepted, decision->case_count});

	keeping_extend_request(work, &notes, decision->own);
	keeping_seal(&work->validation.arena, work->config, &notes, &decision->evidence, &record);
	give_record(work, episode, position, &record);
	if (output)
		episode->tasks[position].output = drafting_json(work, output);
}

void decided_as_first(struct work *work, struct new_episode *episode, size_t position)
{
	episode->tasks[position].output = episode->tasks->output;
	if (episode->tasks->record)
		give_record(work, episode, position, episode->tasks->record);
}
