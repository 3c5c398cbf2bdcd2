/* Labels, from a header's list and from a body's object: whatever is taken comes back the same from its stored text. */
#include "fcgi/fields/labels.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	static const struct json_limits limits = {8, 1000, JSON_STRICT};
	auto_json json_object *labels = labels_load(NULL), *given = NULL, *loaded = NULL;
	auto_arena struct arena arena = {0};

	if (json_parse((struct bytes){data, size}, &limits, &given, &(struct json_problem){0}) == 0 &&
	    json_object_is_type(given, json_type_object)) {
		json_object_object_foreach (given, key, value)
			labels_set_value(labels, key, value);
	} else {
		labels_parse(labels, (struct bytes){data, size});
	}

	const char *text = labels_text(&arena, labels);

	REQUIRE(json_object_object_length(labels) <= LABELS_MOST && !text == !json_object_object_length(labels));
	REQUIRE(!text || (fuzz_is_utf8(bytes_of(text)) &&
			  json_parse(bytes_of(text), &limits, &loaded, &(struct json_problem){0}) == 0));
	REQUIRE(!text || json_object_equal(labels, loaded));
	return 0;
}
