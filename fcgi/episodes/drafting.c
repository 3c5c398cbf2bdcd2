#include "fcgi/episodes/drafting.h"

#include "core/base/clock.h"
#include "core/base/pattern.h"

int64_t draft_max_task_us(const struct work *work)
{
	int64_t own = work->caller.account.settings.max_task_us;

	return min64(own < 0 ? INT64_MAX : own, work->allowance.most_us);
}

bool draft_is_allowed(struct work *work)
{
	return work->caller.account.settings.allow_new_episodes ||
	       work_deny(work, DENIAL_FORBIDDEN, "episodes_disabled",
			 "This account's settings do not allow new episodes");
}

bool drafting_is_within_limits(struct work *work, const struct exam *exam)
{
	return !exam->program.language || work_within_limits(work, &exam->program, draft_max_task_us(work));
}

bool draft_suits_account(const struct work *work, const struct exam *exam, struct error *why)
{
	struct work trial = {.config = work->config, .caller = work->caller, .allowance = work->allowance};

	if (draft_is_allowed(&trial) && drafting_is_within_limits(&trial, exam))
		return true;
	error_set(why, 0, "%s", trial.detail);
	return false;
}

struct bytes drafting_json(struct work *work, json_object *value)
{
	struct bytes text = json_serialise(value);
	struct buffer copy = {.failed = !text.data};

	buffer_append(&copy, text.data, text.size);
	return arena_keep(&work->validation.arena, &copy);
}

bool drafting_has_memory(struct work *work)
{
	return !work->validation.arena.failed || work_out_of_memory(work);
}

bool drafting_make_tasks(struct work *work, struct new_episode *episode, size_t count, double pass_score)
{
	episode->tasks = arena_array(&work->validation.arena, count, sizeof *episode->tasks);
	episode->task_count = count;
	episode->pass_score = pass_score;
	return drafting_has_memory(work);
}

bool drafting_refuse_runtime(struct work *work, const struct error *why)
{
	return work_deny(work, DENIAL_UNAVAILABLE, "runtime_unavailable", "%s", why->text);
}

bool drafting_is_blank(struct bytes code)
{
	return pattern_matches("^(?:\\s++|\\xc2\\xa0|\\xe2\\x80[\\x80-\\x8d]|\\xe3\\x80\\x80|\\xef\\xbb\\xbf)*+\\z",
			       code);
}
