#include "fcgi/operations/judge_session.h"

#include "core/config/toolchain.h"
#include "core/job/path.h"
#include "datasets/judge/repository/snapshot.h"
#include "datasets/judge/repository/task.h"
#include "fcgi/operations/sessions.h"

bool judge_take_session(struct work *work, struct bytes id, struct exam *exam)
{
	struct arena *arena = &work->validation.arena;
	struct bytes directory = exam->task->directory, parcel;
	struct diff *changes = arena_array(arena, 1, sizeof *changes);
	char folder[SANDBOX_PATH_SIZE] = SANDBOX_WORK_DIR, located[SANDBOX_PATH_SIZE];
	auto_result struct result result = {0};
	const struct notes own = work->notes;
	struct open_session session;
	struct error err;

	if (directory.size && path_resolve(directory, folder, &err) < 0)
		return work_deny(work, DENIAL_INVALID, "path_invalid", "Invalid tests.directory: %s", err.text);
	if (!sessions_find(work, id, &session) || !sessions_snapshot(work, &session, &result))
		return false;
	/* Judging is no call to the session, and what is kept of its request has been settled. */
	work->notes = own;
	if (environment_locate(work->config, session.environment, folder, located, &err) < 0)
		return work_deny(work, DENIAL_UNAVAILABLE, "sandbox_error", "%s", err.text);
	exam->program.environment = exam->program.environment ?: session.environment;
	if (!changes || parcel_map(result.surveyed.fd, 0, &parcel) < 0)
		return work_out_of_memory(work);
	*changes = snapshot_changes(arena, parcel, bytes_of(located), bytes_of(folder), &exam->program,
				    (size_t)(work->config->max_fetch_mb * MIB));
	parcel_unmap(parcel, 0);
	exam->changes = changes;
	return !arena->failed || work_out_of_memory(work);
}
