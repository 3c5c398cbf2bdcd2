#include "datasets/fields/spelling.h"

#include "core/base/scope.h"
#include "core/base/utf8.h"
#include "datasets/fields/scalar.h"
#include "datasets/fields/suggest.h"

#include <stdio.h>
#include <strings.h>

#define LONGEST_SHOWN_KEY 64

/* An object's user data is a list of these. */
struct asked {
	struct asked *next;
	const char *aliases, *key, *rival;
	bool overruled; /* it was false under its own name, and true under another */
	char name[];    /* and then `key` and `rival` */
};

static struct asked *first_asked(json_object *object)
{
	return json_object_is_type(object, json_type_object) ? json_object_get_userdata(object) : NULL;
}

static void forget(__attribute__((unused)) json_object *object, void *list)
{
	for (struct asked *asked = list, *next; asked; asked = next) {
		next = asked->next;
		free(asked);
	}
}

static struct asked *remember(json_object *object, const struct spelling *spelling, const struct member *found)
{
	size_t size = strlen(spelling->name) + strlen(found->key) + strlen(found->rival ?: "") + 3;
	struct asked *asked = calloc(1, sizeof *asked + size), *last = first_asked(object);

	/* Forgetting a name could leave a case unhidden. The supervisor replaces this process. */
	if (!asked)
		abort();
	asked->aliases = spelling->aliases;

	char *key = stpcpy(asked->name, spelling->name) + 1, *rival = stpcpy(key, found->key) + 1;

	stpcpy(rival, found->rival ?: "");
	asked->key = key;
	asked->rival = found->rival ? rival : NULL;
	while (last && last->next)
		last = last->next;
	if (last)
		last->next = asked;
	else
		json_object_set_userdata(object, asked, forget);
	return asked;
}

static struct asked *find_asked(json_object *object, const char *name)
{
	struct asked *asked = first_asked(object);

	while (asked && strcmp(asked->name, name) != 0)
		asked = asked->next;
	return asked;
}

static bool spells(const char *key, const char *name, const char *aliases)
{
	struct bytes rest = bytes_of(aliases ?: ""), alias;

	while (bytes_next_word(&rest, &alias))
		if (strncasecmp(key, alias.data, alias.size) == 0 && !key[alias.size])
			return true;
	return strcasecmp(key, name) == 0;
}

static bool is_true(json_object *value)
{
	bool flag = false;

	return scalar_boolean(value, &flag) && flag;
}

static struct member find(json_object *object, const struct spelling *spelling)
{
	struct member found = {.key = spelling->name};

	found.present = json_object_object_get_ex(object, spelling->name, &found.value);
	if (spelling->true_wins ? is_true(found.value) : found.value || (found.present && spelling->null_counts))
		return found;
	json_object_object_foreach (object, key, value) {
		if (!spells(key, spelling->name, spelling->aliases))
			continue;
		if (!found.present || (value && !found.value) ||
		    (spelling->true_wins && is_true(value) && !is_true(found.value)))
			found = (struct member){value, true, key, NULL};
		else if (value && !spelling->true_wins && !found.rival && !json_object_equal(value, found.value))
			found.rival = key;
	}
	return found;
}

static struct asked *respell(json_object *object, const struct spelling *spelling)
{
	struct member found = find(object, spelling);
	struct asked *asked = remember(object, spelling, &found);

	if (strcmp(asked->key, asked->name) == 0)
		return asked;
	asked->overruled = json_object_object_get(object, asked->name);
	if (json_object_object_add(object, asked->name, json_object_get(found.value)) < 0)
		abort();
	json_object_object_del(object, asked->key);
	return asked;
}

struct member spelling_take(json_object *object, const struct spelling *spelling)
{
	if (!json_object_is_type(object, json_type_object))
		return (struct member){.key = spelling->name};

	const struct asked *asked = find_asked(object, spelling->name) ?: respell(object, spelling);
	struct member member = {.key = asked->key, .rival = asked->rival};

	member.present = json_object_object_get_ex(object, asked->name, &member.value);
	return member;
}

bool spelling_have(json_object *object, const struct spelling *spelling)
{
	return json_object_is_type(object, json_type_object) && find(object, spelling).value;
}

json_object *spelling_peek(json_object *object, const char *name)
{
	return json_object_is_type(object, json_type_object) ? find(object, &(struct spelling){.name = name}).value
							     : NULL;
}

void spelling_forget(json_object *object)
{
	if (first_asked(object))
		json_object_set_userdata(object, NULL, NULL);
}

/* The name that `key` is a second spelling of, or NULL. */
static const struct asked *repeated(json_object *object, const char *key)
{
	const struct asked *asked = first_asked(object);

	while (asked && !spells(key, asked->name, asked->aliases))
		asked = asked->next;
	return asked;
}

bool spelling_was_asked(json_object *object, const char *key)
{
	return repeated(object, key);
}

struct walk {
	void (*each)(const struct ignored *ignored, void *context);
	void *context;
	char path[256];
};

static void visit(struct walk *walk, json_object *value, size_t length, int depth);

static void descend(struct walk *walk, json_object *value, size_t length, int depth, const char *name, size_t index)
{
	size_t room = sizeof walk->path - length;
	const char *dot = first_asked(value) ? "." : "";

	/* Arrays in arrays are data. */
	if (!depth || !(*dot || (name && json_object_is_type(value, json_type_array))))
		return;
	size_t added = (size_t)(name ? snprintf(walk->path + length, room, "%s%s", name, dot)
				     : snprintf(walk->path + length, room, "[%zu]%s", index, dot));

	if (added < room)
		visit(walk, value, length + added, depth - 1);
}

static void visit(struct walk *walk, json_object *value, size_t length, int depth)
{
	if (json_object_is_type(value, json_type_array)) {
		for (size_t i = 0; i < json_object_array_length(value); i++)
			descend(walk, json_object_array_get_idx(value, i), length, depth, NULL, i);
		return;
	}
	json_object_object_foreach (value, key, member) {
		const struct asked *asked = find_asked(value, key);

		if (asked ? asked->overruled : member || !repeated(value, key))
			walk->each(&(struct ignored){value, walk->path, key, member}, walk->context);
	}
	for (const struct asked *asked = first_asked(value); asked; asked = asked->next)
		descend(walk, json_object_object_get(value, asked->name), length, depth, asked->key, 0);
}

void spelling_each_ignored(json_object *object, int depth, void (*each)(const struct ignored *ignored, void *context),
			   void *context)
{
	if (first_asked(object))
		visit(&(struct walk){.each = each, .context = context}, object, 0, depth);
}

void spelling_explain(const struct ignored *ignored, struct buffer *out)
{
	const struct asked *asked = repeated(ignored->object, ignored->key);
	struct suggestion suggestion = {.key = bytes_of(ignored->key)};

	if (asked) {
		buffer_printf(out, ", because %s is given too", asked->key);
		return;
	}
	for (asked = first_asked(ignored->object); asked; asked = asked->next) {
		bool is_unset = !json_object_object_get(ignored->object, asked->name);
		struct bytes aliases = bytes_of(asked->aliases ?: ""), alias;

		suggestion_try(&suggestion, bytes_of(asked->name), is_unset);
		while (bytes_next_word(&aliases, &alias))
			suggestion_try(&suggestion, alias, is_unset);
	}
	if (suggestion.name.size)
		buffer_printf(out, "; did you mean %.*s?", (int)suggestion.name.size, suggestion.name.data);
}

void spelling_append_key(struct bytes key, struct buffer *out)
{
	size_t size = utf8_valid_prefix((struct bytes){key.data, (size_t)min64((int64_t)key.size, LONGEST_SHOWN_KEY)});

	for (size_t i = 0; i < size; i++)
		buffer_append(out, (unsigned char)key.data[i] < ' ' || key.data[i] == '\x7f' ? "?" : key.data + i, 1);
	buffer_append_text(out, size < key.size ? "..." : size ? "" : "\"\"");
}
