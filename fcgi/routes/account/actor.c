#include "fcgi/routes/account/actor.h"

#include "core/base/scope.h"
#include "fcgi/http/query.h"

struct actor actor_of(const struct request *request)
{
	return (struct actor){.key_id = request->work.caller.key_id};
}

bool actor_read(struct request *request, struct actor *actor)
{
	*actor = actor_of(request);
	return query_flag(request, "force", &actor->may_lock_out);
}

bool actor_changed(struct request *request, int status, const struct error *err)
{
	static const struct {
		int error;
		const char *code, *advice;
	} conflicts[] = {
		{EEXIST, "account_exists", ""},
		{EDQUOT, "too_many_keys", ""},
		{ERANGE, "balance_out_of_range", ""},
		{EDEADLK, "last_admin",
		 ", and only `proctor key add` on the server could make another. Make another first, or add "
		 "?force=true"},
	};

	for (size_t i = 0; status < 0 && i < COUNT(conflicts); i++)
		if (err->code == conflicts[i].error)
			return work_deny(&request->work, DENIAL_CONFLICT, conflicts[i].code, "%s%s", err->text,
					 conflicts[i].advice);
	return work_stored(&request->work, status, err);
}
