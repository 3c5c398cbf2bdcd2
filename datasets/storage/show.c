#include "datasets/storage/show.h"

#include "datasets/json/digest.h"
#include "datasets/judge/stored.h"

#include <sodium.h>

/* What a shortened row keeps of its cases' texts in all, and of any other member. */
#define SHORT_TEXTS_BYTES (2 * MIB)
#define SHORT_MEMBER_BYTES ((size_t)MIB / 2)

struct showing {
	const struct problem *problem;
	json_sink *sink;
	void *context;
	struct error *err;
};

static void put(const struct showing *showing, const char *text)
{
	showing->sink(showing->context, bytes_of(text));
}

static void put_name(const struct showing *showing, const char **separator, const char *name)
{
	put(showing, *separator);
	json_write_string(bytes_of(name), showing->sink, showing->context);
	put(showing, ":");
	*separator = ",";
}

static int put_member(const struct showing *showing, json_object *test, const char *name, json_object *value)
{
	struct blob blob;
	struct bytes text;

	if (!stored_find_member(test, name, showing->problem->blob_owner, &blob)) {
		json_write(value, showing->sink, showing->context);
		return 0;
	}
	if (blob_map(showing->problem->config, &blob, &text, showing->err) < 0)
		return -1;
	if (stored_holds_json(showing->problem->row, test))
		showing->sink(showing->context, text);
	else
		json_write_string(text, showing->sink, showing->context);
	blob_unmap(&text);
	return 0;
}

static int put_case(const struct showing *showing, json_object *test)
{
	const char *separator = "";

	put(showing, "{");
	json_object_object_foreach (test, name, value) {
		if (strcmp(name, STORED_KEY) == 0)
			continue;
		put_name(showing, &separator, name);
		if (put_member(showing, test, name, value) < 0)
			return -1;
	}
	put(showing, "}");
	return 0;
}

static int put_cases(const struct showing *showing, json_object *cases)
{
	put(showing, "[");
	for (size_t i = 0; i < json_length(cases); i++) {
		put(showing, i ? "," : "");
		if (put_case(showing, json_object_array_get_idx(cases, i)) < 0)
			return -1;
	}
	put(showing, "]");
	return 0;
}

int show_with_tests(const struct problem *problem, json_sink *sink, void *context, struct error *err)
{
	const struct showing showing = {problem, sink, context, err};
	const char *separator = "";

	put(&showing, "{");
	json_object_object_foreach (problem->row, name, value) {
		put_name(&showing, &separator, name);
		if (!problem->dataset.is_native || !problem->has_blobs || strcmp(name, "cases") != 0)
			json_write(value, sink, context);
		else if (put_cases(&showing, value) < 0)
			return -1;
	}
	put(&showing, "}");
	return 0;
}

/* NULL unless the row is native and has some. */
static json_object *cases_of(struct problem *problem)
{
	bool has_cases = problem->dataset.is_native && problem_value(problem, "cases");
	json_object *cases = has_cases ? problem_container(problem, "cases", json_type_array) : NULL;

	if (!problem->has_blobs)
		stored_forget(cases);
	return cases;
}

static json_object *case_at(struct problem *problem, size_t index)
{
	return problem_container(problem, problem_path(problem, "cases", index, ""), json_type_object);
}

static json_object *omit_texts(struct problem *problem, int64_t room_bytes)
{
	json_object *cases = cases_of(problem);

	for (size_t i = 0; i < json_length(cases); i++)
		stored_omit(problem->row, case_at(problem, i), &room_bytes);
	return cases;
}

void show_omit_tests(struct problem *problem)
{
	static const char *const columns[] = {"test", "tests", "test_list"};
	bool has_cases = omit_texts(problem, 0);

	for (size_t i = 0; !has_cases && i < COUNT(columns); i++)
		json_object_object_del(problem->row, columns[i]);
}

void show_version(struct problem *problem, char version[SHOW_VERSION_SIZE])
{
	struct digest digest = {0};

	if (digest_add_json(&digest, problem->row) == SIZE_MAX)
		problem_refuse(problem, REFUSAL_FAULT, "there is no memory to read the problem");
	sodium_bin2hex(version, SHOW_VERSION_SIZE, digest.bytes, sizeof digest.bytes);
}

void show_shorten(struct problem *problem)
{
	json_object *omitted = json_object_new_object();
	char version[SHOW_VERSION_SIZE];

	show_version(problem, version);

	json_object *cases = omit_texts(problem, SHORT_TEXTS_BYTES);

	json_object_object_foreach (problem->row, name, value) {
		size_t size = value && value != cases ? json_serialise(value).size : 0;

		if (size <= SHORT_MEMBER_BYTES)
			continue;
		json_object_object_add(omitted, name, json_object_new_uint64(size));
		json_object_object_del(problem->row, name);
	}
	json_put(problem->row, SHOW_VERSION_KEY, json_word(version));
	if (json_object_object_length(omitted))
		json_put(problem->row, SHOW_OMITTED_KEY, omitted);
	else
		json_object_put(omitted);
}

int show_text(struct problem *problem, size_t index, const char *member, json_sink *sink, void *context,
	      struct error *err)
{
	json_object *test = index < json_length(cases_of(problem)) ? case_at(problem, index) : NULL;
	struct bytes text = test ? stored_inline_text(problem->row, test, member) : (struct bytes){0};
	struct blob blob;

	if (!text.data) {
		problem_refuse(problem, REFUSAL_NOT_FOUND, "the problem has no case %zu with `%s`", index, member);
		return error_set(err, ENOENT, "find the text");
	}
	if (!stored_find_member(test, member, problem->blob_owner, &blob)) {
		sink(context, text);
		return 0;
	}
	if (blob_map(problem->config, &blob, &text, err) < 0)
		return -1;
	sink(context, text);
	blob_unmap(&text);
	return 0;
}
