/* PUT, GET and DELETE challenges/NAME, GET challenges/NAME/definition, and GET challenges. */
#include "store/challenges.h"
#include "core/base/clock.h"
#include "core/base/pattern.h"
#include "core/base/scope.h"
#include "fcgi/episodes/challenge.h"
#include "fcgi/episodes/draft.h"
#include "fcgi/execution/execution.h"
#include "fcgi/http/precondition.h"
#include "fcgi/http/warnings.h"
#include "fcgi/routes/native/routes.h"

#define MOST_CHALLENGES 1000

static bool is_spelled_otherwise(json_object *body, const char *number)
{
	json_type type = json_object_get_type(json_object_object_get(body, number));

	return type == json_type_string || type == json_type_boolean;
}

/* The definition, with its defaults filled in and what it would take to run now. Changes and returns `body`. */
static json_object *describe(const struct work *work, const char *name, json_object *body)
{
	auto_validation struct validation validation = work_validation(work);
	struct challenge challenge = {0};
	const struct exam *exam = &challenge.exam;
	struct prices prices = execution_prices(work->config);
	struct error why = {.text = "It no longer suits the server's configuration; PUT it again to see why"};
	bool valid = challenge_read(&validation, body, &challenge);
	bool available = valid && challenge_is_available(work, &challenge, &why);
	int64_t micros = valid ? challenge_max_price(work->config, &challenge) : 0;

	/* Those of an earlier reply, which was sent back whole. */
	json_object_object_del(body, "warnings");
	json_object_object_del(body, CHALLENGE_RELEASED);
	json_put(body, "name", json_word(name));
	json_put(body, "title", challenge.title.data ? json_text(challenge.title) : NULL);
	if (valid)
		json_put(body, "runtime",
			 json_word(exam->program.language ? exam->program.language->id : CHALLENGE_NO_RUNTIME));
	if (!json_object_object_get(body, "pass_score"))
		json_put(body, "pass_score", json_object_new_int(1));
	/* Numbers are accepted as text too, but a reply has one type for each field. */
	if (is_spelled_otherwise(body, "pass_score"))
		json_put(body, "pass_score", json_object_new_double(challenge.pass_score));
	if (is_spelled_otherwise(body, "task_seconds"))
		json_put(body, "task_seconds", json_seconds(exam->program.run_us));
	if (is_spelled_otherwise(body, "memory_limit_MB"))
		json_put(body, "memory_limit_MB", json_measure(exam->program.memory_bytes, MIB));
	json_put(body, "task_count", json_object_new_int64((int64_t)json_object_array_length(challenge.tasks)));
	json_put(body, "available", json_object_new_boolean(available));
	json_put(body, "runtime_message", json_word(available ? NULL : why.text));
	json_put(body, "account_message", json_word(draft_suits_account(work, exam, &why) ? NULL : why.text));
	json_put(body, "max_price_micros", json_measure(valid && prices_exist(&prices) ? micros : -1, 1));
	return body;
}

/* Saves the challenge or, with NULL data, removes it. If that is not done, the request has its answer. */
static bool change(struct request *request, struct bytes body)
{
	struct work *work = &request->work;
	struct challenge_change wanted = {work->caller.account.id, request->argument, 0, body, MOST_CHALLENGES};
	char tag[ETAG_SIZE];
	struct error err;

	if (!precondition_read(request, &wanted.revision))
		return false;
	int outcome = challenge_write(work->store, &wanted, &err);

	if (outcome == CHALLENGE_TOO_MANY)
		reply_error(request, 409, "too_many_challenges", "An account has at most %d challenges",
			    MOST_CHALLENGES);
	else if (outcome == CHALLENGE_CHANGED)
		precondition_refuse(request, wanted.revision, "challenge");
	else if (work_found(work, outcome, &err, "challenge") && body.data)
		precondition_tag(request, wanted.revision, tag);
	return outcome == CHALLENGE_DONE;
}

void route_put_challenge(struct request *request)
{
	struct challenge challenge = {0};
	const char *name = request->argument;

	if (strlen(name) >= CHALLENGE_NAME_SIZE || !pattern_matches("^[A-Za-z0-9][A-Za-z0-9_.-]*\\z", bytes_of(name))) {
		reply_error(request, 400, "bad_name",
			    "A challenge's name is up to %d letters, digits and _.- and starts with a letter or digit",
			    CHALLENGE_NAME_SIZE - 1);
		return;
	}
	if (json_object_is_type(request->body, json_type_object))
		json_object_object_del(request->body, CHALLENGE_RELEASED);
	if (!challenge_read(&request->work.validation, request->body, &challenge))
		return;
	warnings_collect(request);

	struct bytes text = json_serialise(request->body);

	if (!text.data)
		work_out_of_memory(&request->work);
	else if (change(request, text))
		reply_json(request, 200, describe(&request->work, name, json_object_get(request->body)));
}

/* The revision is read first. If a change comes between the two, a write that is held to this tag fails. */
static bool load(struct request *request, const char *name, json_object **body, char tag[ETAG_SIZE])
{
	struct work *work = &request->work;
	int64_t revision = 0;
	struct error err;

	if (!work_found(work, challenge_revision(work->store, work->caller.account.id, name, &revision, &err), &err,
			"challenge") ||
	    !challenge_load(work, bytes_of(name), body))
		return false;
	precondition_tag(request, revision, tag);
	return true;
}

void route_challenge(struct request *request)
{
	json_object *body = NULL;
	char tag[ETAG_SIZE];

	if (load(request, request->argument, &body, tag))
		reply_json(request, 200, describe(&request->work, request->argument, body));
}

void route_challenge_definition(struct request *request)
{
	const char *name = text_string(&request->work.validation.arena, text_before(bytes_of(request->argument), "/"));
	auto_json json_object *body = NULL;
	char tag[ETAG_SIZE];

	if (!load(request, name, &body, tag))
		return;
	json_object_object_del(body, CHALLENGE_RELEASED);
	/* As text, since a reply has no NaN, and a client's parser may round numbers or reorder keys. */
	struct bytes text = json_serialise(body);

	if (!text.data) {
		work_out_of_memory(&request->work);
		return;
	}
	json_object *reply = json_pair("etag", json_word(tag));

	json_put(reply, "definition", json_text(text));
	reply_json(request, 200, reply);
}

void route_delete_challenge(struct request *request)
{
	if (change(request, (struct bytes){0}))
		reply_json(request, 200, json_pair("deleted", json_word(request->argument)));
}

static json_object *summarise(json_object *described)
{
	static const char *const shown[] = {
		"name",       "title",     "runtime",         "task_seconds",    "task_count",
		"pass_score", "available", "runtime_message", "account_message", "max_price_micros"};
	json_object *summary = json_object_new_object();

	for (size_t i = 0; i < COUNT(shown); i++)
		json_put(summary, shown[i], json_object_get(json_object_object_get(described, shown[i])));
	return summary;
}

/* One at a time, so that only one is in memory and other requests get the read connection in between. */
void route_challenges(struct request *request)
{
	auto_json json_object *list = json_object_new_array();
	int64_t account = request->work.caller.account.id;
	char name[CHALLENGE_NAME_SIZE] = "";
	struct error err;
	int status;

	while ((status = challenge_next(request->work.store, account, name, &err)) > 0) {
		auto_json json_object *body = NULL;

		budget_try(&request->work.held, 0); /* the previous one has been freed */
		if (challenge_try_load(&request->work, bytes_of(name), &body) < 0)
			return;
		if (body)
			json_object_array_add(list, summarise(describe(&request->work, name, body)));
	}
	if (work_stored(&request->work, status, &err))
		reply_json(request, 200, json_pair("challenges", json_object_get(list)));
}
