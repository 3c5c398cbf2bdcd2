#include "fcgi/execution/notes.h"

#include "core/base/utf8.h"
#include "datasets/fields/spelling.h"
#include "fcgi/fields/labels.h"

#define ATTACHED "$notes"
#define MOST_WARNINGS 8
#define MOST_PROBLEM_BYTES 512

const char *const keep_names[KEEP_COUNT] = {[KEEP_NONE] = "none", [KEEP_FAILURES] = "failures", [KEEP_ALL] = "all"};

bool notes_parse_keep(struct bytes word, enum keep *keep)
{
	for (enum keep each = 0; each < KEEP_COUNT; each++) {
		if (text_among_folded(text_trim(word), keep_names[each])) {
			*keep = each;
			return true;
		}
	}
	return false;
}

bool notes_take_keep(struct notes *notes, struct bytes word)
{
	if (!notes_parse_keep(word, &notes->keep))
		return false;
	notes->subject.keep = keep_names[notes->keep];
	return true;
}

bool notes_are_named(const char *name)
{
	return text_among_folded(bytes_of(name), "labels keep problem_id");
}

void notes_name_problem(struct work *work, json_object *id)
{
	struct arena *arena = &work->validation.arena;
	struct bytes key;

	if (!problem_id_key(arena, id, &key))
		return;
	key.size = utf8_valid_prefix(text_until(key, (size_t)min64((int64_t)key.size, MOST_PROBLEM_BYTES)));
	work->notes.subject.problem = text_string(arena, key);
}

struct reading {
	struct work *work;
	struct notes *notes;
	json_object *body;
	const char *path;
};

void notes_warn(struct work *work, struct bytes text)
{
	if (json_length(work->warnings) == MOST_WARNINGS)
		return;
	work->warnings = work->warnings ?: json_object_new_array();
	json_object_array_add(work->warnings, json_text(text));
}

static void warn(const struct reading *reading, const char *prefix, const char *key, const char *rule)
{
	auto_buffer struct buffer text = {0};

	buffer_printf(&text, "%s%s", reading->path, prefix);
	spelling_append_key(bytes_of(key), &text);
	buffer_printf(&text, " was ignored, because %s", rule);
	notes_warn(reading->work, buffer_bytes(&text));
}

static void read_labels(const struct reading *reading)
{
	json_object *given = spelling_peek(reading->body, "labels");

	/* A list is OpenRLHF's ground truths, and on any other route gets the usual warning. */
	if ((json_object_is_type(given, json_type_array) && !*reading->path) || !spelling_get(reading->body, "labels"))
		return;
	if (!json_object_is_type(given, json_type_object)) {
		warn(reading, "", "labels", "it should be an object, such as {\"step\": 12}");
		return;
	}

	auto_json json_object *labels = labels_load(reading->notes->subject.labels);

	json_object_object_foreach (given, key, value) {
		const char *broken = labels_set_value(labels, key, value);

		if (broken)
			warn(reading, "labels.", key, broken);
	}
	reading->notes->subject.labels = labels_text(&reading->work->validation.arena, labels);
}

static void read_keep(const struct reading *reading)
{
	json_object *value = spelling_get(reading->body, "keep");

	if (value &&
	    !(json_object_is_type(value, json_type_string) && notes_take_keep(reading->notes, json_bytes(value))))
		warn(reading, "", "keep", "it should be none, failures or all");
}

static void read_problem(const struct reading *reading)
{
	struct arena *arena = &reading->work->validation.arena;
	struct bytes key;

	if (!spelling_get(reading->body, "problem_id"))
		return;
	if (problem_id_key(arena, spelling_get(reading->body, "problem_id"), &key) && key.size &&
	    key.size <= MOST_PROBLEM_BYTES)
		reading->notes->subject.problem = text_string(arena, key);
	else
		warn(reading, "", "problem_id", "it should be a whole number, or a string of 1 to 512 bytes");
}

void notes_read(struct work *work, struct notes *notes, json_object *body, const char *path)
{
	const struct reading reading = {work, notes, body, path};

	read_labels(&reading);
	read_keep(&reading);
	read_problem(&reading);
}

void notes_inherit(struct work *work, const struct subject *earlier)
{
	struct arena *arena = &work->validation.arena;
	struct subject *own = &work->notes.subject;

	if (!own->keep && earlier->keep)
		notes_take_keep(&work->notes, bytes_of(earlier->keep));
	if (!own->problem && earlier->problem)
		own->problem = text_string(arena, bytes_of(earlier->problem));
	if (!earlier->labels)
		return;

	auto_json json_object *labels = labels_load(own->labels), *inherited = labels_load(earlier->labels);

	if (!labels || !inherited)
		return;
	json_object_object_foreach (inherited, key, value)
		if (!json_object_object_get(labels, key))
			labels_set_value(labels, key, value);
	own->labels = labels_text(arena, labels);
}

void notes_attach(const struct work *work, json_object *body)
{
	const struct notes *notes = &work->notes;

	if (!notes->subject.labels && !notes->subject.problem && notes->keep == work->caller.account.settings.keep)
		return;

	json_object *attached = json_pair("labels", labels_load(notes->subject.labels));

	json_put(attached, "problem_id", json_word(notes->subject.problem));
	json_put(attached, "keep", json_word(keep_names[notes->keep]));
	json_put(body, ATTACHED, attached);
}

void notes_detach(json_object *body)
{
	json_object_object_del(body, ATTACHED);
}

void notes_restore(struct work *work, json_object *body)
{
	notes_read(work, &work->notes, json_object_object_get(body, ATTACHED), "");
	notes_detach(body);
	notes_read(work, &work->notes, body, "");
}
