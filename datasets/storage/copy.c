#include "datasets/storage/copy.h"

#include "datasets/fields/spelling.h"
#include "datasets/judge/cases.h"
#include "datasets/judge/stored.h"

#include <stdio.h>
#include <strings.h>

static void remove_member(json_object *row, const char *name)
{
	json_object_object_foreach (row, key, value) {
		(void)value;
		if (strcasecmp(key, name) == 0)
			json_object_object_del(row, key);
	}
}

/* In the place that it had, if it was spelled the same. */
static void replace_member(json_object *row, const char *name, json_object *value)
{
	json_object_object_foreach (row, key, old) {
		(void)old;
		if (strcasecmp(key, name) == 0 && strcmp(key, name) != 0)
			json_object_object_del(row, key);
	}
	json_object_object_add(row, name, json_object_get(value));
}

/* An id that stays the same also stays a number. Sandbox Fusion's classes tell layouts by which column has it. */
static void set_id(struct problem *source, struct bytes key)
{
	json_object *old = problem_id(source);
	const char *column = "id";
	struct bytes old_key;

	if (problem_id_key(&source->arena, old, &old_key) && bytes_equal(old_key, key))
		return;
	json_object_object_foreach (source->row, name, value)
		if (value == old)
			column = name;
	json_object_object_add(source->row, column, json_text(key));
}

/* Returns false if the case has become one of another kind, for which its blobs would be the wrong texts. */
static bool amend_case(json_object *test, json_object *changes, bool has_function)
{
	enum case_kind kind = case_respell(test, has_function).kind;
	json_object *stored = json_object_object_get(test, STORED_KEY);

	case_respell(changes, kind == CASE_FUNCTION);
	json_object_object_foreach (changes, name, value) {
		bool is_expected = strcmp(name, "expected") == 0;

		if (stored && (is_expected || text_among(bytes_of(name), "stdin args")))
			json_object_object_del(stored, is_expected ? name : "input");
		/* A function may be expected to return null. */
		if (strcmp(name, COPY_CASE_KEY) != 0 && (value || (is_expected && kind == CASE_FUNCTION)))
			replace_member(test, name, value);
		else
			remove_member(test, name);
	}
	if (stored && !json_object_object_length(stored))
		json_object_object_del(test, STORED_KEY);
	spelling_forget(test);
	return case_respell(test, has_function).kind == kind;
}

static bool names_old_case(json_object *cases)
{
	for (size_t i = 0; i < json_length(cases); i++)
		if (json_object_object_get_ex(json_object_array_get_idx(cases, i), COPY_CASE_KEY, NULL))
			return true;
	return false;
}

/* Taking it out of `old` keeps a small request from making a huge problem. NULL if `index` is that of none. */
static json_object *take_case(json_object *old, json_object *index)
{
	size_t at = json_object_is_type(index, json_type_int) ? (size_t)json_object_get_int64(index) : SIZE_MAX;
	json_object *test = at < json_length(old) ? json_object_array_get_idx(old, at) : NULL;

	if (!json_object_is_type(test, json_type_object))
		return NULL;
	json_object_get(test);
	json_object_array_put_idx(old, at, NULL);
	return test;
}

/* Puts in the place of each case that names one of `old` that very case. */
static void inherit_cases(struct problem *source, json_object *cases, json_object *old, bool has_function)
{
	stored_forget(cases);
	for (size_t i = 0; i < json_length(cases) && !problem_refused(source); i++) {
		json_object *changes = json_object_array_get_idx(cases, i), *index;

		/* One that is JSON text would be decoded later, and could then name blobs. */
		if (!json_object_is_type(changes, json_type_object))
			problem_refuse(source, REFUSAL_ROW, "field 'cases.%zu' must be an object", i);
		if (!json_object_object_get_ex(changes, COPY_CASE_KEY, &index))
			continue;

		auto_json json_object *test = take_case(old, index);

		if (!test)
			problem_refuse(source, REFUSAL_ROW,
				       "field 'cases.%zu.%s' must be the index of one of the %zu cases of `from`, each "
				       "named once",
				       i, COPY_CASE_KEY, json_length(old));
		else if (!amend_case(test, changes, has_function))
			problem_refuse(source, REFUSAL_ROW, "field 'cases.%zu' cannot change its kind: send a new case",
				       i);
		else
			json_object_array_put_idx(cases, i, json_object_get(test));
	}
}

void copy_amend(struct problem *source, json_object *changes, struct bytes key)
{
	auto_json json_object *old = json_object_get(json_object_object_get(source->row, "cases"));
	bool had_blobs = source->has_blobs, has_function = json_object_object_get(source->row, "function");

	if (!had_blobs)
		stored_forget(old);
	source->as_released = false;
	json_object_object_foreach (changes, name, value) {
		bool inherits = source->dataset.is_native && strcasecmp(name, "cases") == 0 && names_old_case(value);

		/* Others are not the cases that we stored. */
		if (strcasecmp(name, "cases") == 0)
			source->has_blobs = had_blobs && inherits;
		if (inherits)
			inherit_cases(source, value, old, has_function);
		replace_member(source->row, name, value);
	}
	if (key.data)
		set_id(source, key);
}

void copy_drop_removed(struct problem *source, json_object *changes)
{
	json_object_object_foreach (changes, name, value)
		if (!value && !spelling_have(source->row, &(struct spelling){.name = name}))
			remove_member(source->row, name);
}

static int copy_blob(struct writer *writer, const struct blob *blob, struct error *err)
{
	struct blob_writer copy;
	struct bytes data;

	if (blob_map(writer->config, blob, &data, err) < 0)
		return -1;

	bool failed = blob_begin(&copy, writer->config, writer->draft.owner, err) < 0 ||
		      blob_append(&copy, data, err) < 0 || writer_keep_blob(writer, &copy, err) < 0;

	blob_end(&copy);
	blob_unmap(&data);
	return failed ? -1 : 0;
}

static int copy_blobs(struct writer *writer, json_object *cases, int64_t owner, struct error *err)
{
	for (size_t i = 0; i < json_length(cases); i++)
		for (const struct stored_part *part = stored_parts; part->name; part++) {
			struct blob blob;

			if (stored_find(json_object_array_get_idx(cases, i), part->name, owner, &blob) &&
			    copy_blob(writer, &blob, err) < 0)
				return -1;
		}
	return 0;
}

int copy_add(struct writer *writer, struct problem *source, struct error *err)
{
	json_object *id = problem_id(source), *cases = json_object_object_get(source->row, "cases");
	bool is_native = source->dataset.is_native;
	struct stored_row row = {.id = json_serialise(id), .body = is_native ? TEXT("") : json_serialise(source->row)};

	if (!problem_id_key(&source->arena, id, &row.key) || !row.id.data || !row.body.data)
		return error_set(err, ENOMEM, "copy a problem");
	if (is_native && !source->has_blobs)
		stored_forget(cases);
	if (is_native && source->blob_owner != writer->draft.owner &&
	    copy_blobs(writer, cases, source->blob_owner, err) < 0)
		return -1;
	return writer_add(writer, &row, is_native ? source->row : NULL, err);
}
