/* PUT datasets/NAME/problems/ID. */
#include "core/base/clock.h"
#include "core/base/utf8.h"
#include "datasets/fields/spelling.h"
#include "datasets/judge/exam_fields.h"
#include "datasets/judge/solutions.h"
#include "datasets/judge/stored.h"
#include "datasets/storage/copy.h"
#include "datasets/storage/show.h"
#include "fcgi/http/warnings.h"
#include "fcgi/routes/native/datasets.h"
#include "fcgi/routes/native/routes.h"

#include <stdio.h>
#include <strings.h>

#define MOST_ID_BYTES 512
/* As for a challenge, a problem's limits are held against the account's ceilings when it is used. */
#define MOST_SECONDS 86400
#define MOST_MEMORY_MB 1048576

struct source {
	struct bytes dataset, version;
	json_object *problem;
};

static void field_source(struct validation *validation, json_object *value, void *target)
{
	static const struct field fields[] = {
		{"dataset", field_string, offsetof(struct source, dataset), true},
		{"problem", field_problem_id, offsetof(struct source, problem), true},
		{"version", field_string, offsetof(struct source, version), false},
		{0},
	};

	fields_read(validation, value, fields, target);
}

static bool is_as_seen(struct work *work, struct problem *problem, struct bytes seen)
{
	char version[SHOW_VERSION_SIZE];

	show_version(problem, version);
	return work_accepts(work, problem) &&
	       (text_is(seen, version) || work_deny(work, DENIAL_CONFLICT, "problem_changed",
						    "The problem has been changed since that version of it was read"));
}

/* Starts from the problem that `from` names, or else from an empty one, and lays the body over it. */
static bool assemble(struct request *request, struct bytes key, struct problem *problem)
{
	static const struct field fields[] = {{"from", field_source, 0, false}, {0}};
	auto_json json_object *changes = json_object_new_object();
	struct work *work = &request->work;
	struct source source = {0};
	struct bytes source_key;

	if (!request_read(request, fields, &source) ||
	    (source.problem && !work_open_dataset(work, source.dataset, problem)))
		return false;
	if (problem_id_key(&work->validation.arena, source.problem, &source_key)) {
		rows_load(problem, source_key);
	} else {
		*problem = (struct problem){
			work->config, .row = json_pair("id", json_text(key)),
			.dataset = {.class = catalog_class(TEXT(DATASET_NATIVE_TYPE)), .is_native = true}};
	}
	if (!work_accepts(work, problem) || (source.version.data && !is_as_seen(work, problem, source.version)))
		return false;
	if (json_object_object_get(request->body, SHOW_OMITTED_KEY))
		return work_deny(
			work, DENIAL_INVALID, "invalid_row",
			"This problem came without its largest fields; to keep those, send `from` and the changes");
	/* The path gives the id. `warnings` are those of an earlier reply, which was sent back whole.
	 * No problem can do without cases, so null there leaves them. */
	spelling_get(request->body, "id");
	json_object_object_foreach (request->body, name, value)
		if (!text_among_folded(bytes_of(name), "from id warnings " SHOW_VERSION_KEY " " STORED_KEY) &&
		    (value || strcasecmp(name, "cases") != 0))
			json_object_object_add(changes, name, json_object_get(value));
	copy_amend(problem, changes, key);
	return work_accepts(work, problem);
}

static void check_whole(struct validation *validation, json_object *cases)
{
	validation_enter(validation, "cases");
	for (size_t i = 0; i < json_length(cases) && !validation->problems; i++) {
		validation_enter_index(validation, i);
		if (json_object_object_get(json_object_array_get_idx(cases, i), STORED_OMITTED_KEY))
			validation_report(validation, "value_error", NULL, NULL,
					  "This case came without its texts; to keep the stored cases, use `from`");
		validation_leave(validation);
	}
	validation_leave(validation);
}

/* Reads it as `judge` would, so that a mistake is reported in the same words. */
static bool check_native(struct work *work, struct problem *problem, bool is_copy)
{
	struct description {
		struct exam exam;
		struct bytes prompt, solution;
		json_object *labels;
	} described = {.exam.program = work->allowance.job};
	static const struct field fields[] = {
		{"prompt", field_string, offsetof(struct description, prompt), false},
		{"solution", field_string, offsetof(struct description, solution), false},
		{"labels", field_object, offsetof(struct description, labels), false},
		{"language", field_language, offsetof(struct description, exam.program.language), false},
		{"timeout", field_timeout, offsetof(struct description, exam.program.run_us), false},
		{"memory_limit_MB", field_memory, offsetof(struct description, exam.program.memory_bytes), false},
		{"preamble", field_boolean, offsetof(struct description, exam.preamble), false},
		{0},
	};
	const struct allowance unbounded = {work->allowance.job, MOST_SECONDS * SECOND_US, MOST_MEMORY_MB};
	struct validation *validation = &work->validation;

	validation->allowance = &unbounded;
	validation->to_store = true;
	validation->of_row = is_copy;
	validation->has_blobs = problem->has_blobs;
	validation->blob_owner = problem->blob_owner;
	check_whole(validation, spelling_get(problem->row, "cases"));
	fields_read(validation, problem->row, fields, &described);
	exam_read(validation, problem->row, "cases", &described.exam);
	solutions_check(validation, problem->row);
	validation->allowance = &work->allowance;
	return !validation->problems;
}

static void note_unused(const struct ignored *ignored, void *names)
{
	json_object_object_add(names, ignored->key, NULL);
}

/* What was read is the assembled row, but the warnings are about the body. */
static void collect_warnings(struct request *request, struct problem *problem)
{
	auto_json json_object *unused = json_object_new_object();
	auto_arena struct arena arena = {0};
	size_t count = 0;
	const char **names = arena_array(&arena, (size_t)json_object_object_length(request->body) + 1, sizeof *names);

	spelling_each_ignored(problem->row, 0, note_unused, unused);
	json_object_object_foreach (request->body, name, value) {
		(void)value;
		if (names && !json_object_object_get_ex(unused, name, NULL) && strcasecmp(name, STORED_KEY) != 0)
			names[count++] = text_string(&arena, bytes_of(name));
	}
	/* Apart from the walk, since taking a member may rename it. */
	for (size_t i = 0; i < count; i++)
		spelling_get(request->body, names[i]);
	warnings_collect(request);
}

static bool is_sound(struct work *work, struct problem *problem)
{
	auto_json json_object *extra = json_pair("mode", json_word("output"));
	const struct dataset_class *class = problem->dataset.class;
	bool is_copy = problem->version;
	struct plan plan;

	if (!is_copy && problem->dataset.is_native && !check_native(work, problem, false))
		return false;
	problem->options.extra = extra;
	if (class->flags & CLASS_NEEDS_LANGUAGE)
		problem->options.language = language_find(&problem->config->languages, LANGUAGE_DEFAULT);
	if (!(class->flags & CLASS_PICKLED_TESTS))
		catalog_plan(problem, &(struct answer){TEXT(""), NULL}, &plan);
	problem->options.extra = NULL;
	/* A copy may hold cells of a table, which the plan had to decode first. */
	return !is_copy || !problem->dataset.is_native || check_native(work, problem, true);
}

static bool check(struct request *request, struct problem *problem)
{
	bool sound = is_sound(&request->work, problem);

	/* A refusal has warnings too. */
	collect_warnings(request, problem);
	return sound && work_accepts(&request->work, problem);
}

static bool save(struct request *request, const char *name, struct problem *problem)
{
	struct work *work = &request->work;
	auto_writer struct writer writer = {0};
	struct stored_dataset set = {.source = "PUT"};
	struct error err;

	copy_drop_removed(problem, request->body);
	snprintf(set.type, sizeof set.type, "%s", problem->dataset.class->type);
	if (writer_begin(&writer, work->config, work->store, &work->caller.account, name, TEXT(""), &err) == 0 &&
	    copy_add(&writer, problem, &err) == 0 && writer_commit(&writer, TEXT(""), &err) == 0) {
		/* The draft holds what it needs, and the version that it replaces can then go. */
		pins_release(&work->pins);
		if (writer_publish(&writer, &set, DRAFT_ADD, &err) == 0)
			return true;
	}
	writer_abandon(&writer, &(struct error){0});
	if (err.code == EDQUOT)
		return work_deny(work, DENIAL_TOO_LARGE, "storage_quota", "%s", err.text);
	if (err.code == EINVAL)
		reply_error(request, 409, "other_class", "%s", err.text);
	else
		work_stored(work, -1, &err);
	return false;
}

void route_put_problem(struct request *request)
{
	auto_problem struct problem problem = {0};
	struct dataset target;
	struct bytes name, key;
	struct error err;

	if (!datasets_read_address(request, &name, &key))
		return;
	if (catalog_name(name, &target, &err) < 0) {
		reply_error(request, 400, "bad_name", "%s", err.text);
		return;
	}
	if (key.size > MOST_ID_BYTES || utf8_valid_prefix(key) < key.size) {
		reply_error(request, 400, "bad_name", "A problem's id is up to %d bytes of UTF-8", MOST_ID_BYTES);
		return;
	}
	if (!assemble(request, key, &problem) || !check(request, &problem))
		return;
	if (!problem.dataset.is_native && target.class && target.class != problem.dataset.class) {
		reply_error(request, 409, "other_class", "The name '%s' is registered to %s", target.name,
			    target.class->type);
		return;
	}
	if (!save(request, target.name, &problem))
		return;

	json_object *reply = json_pair("dataset", json_word(target.name));

	json_put(reply, "id", json_object_get(problem_id(&problem)));
	reply_json(request, 200, reply);
}
