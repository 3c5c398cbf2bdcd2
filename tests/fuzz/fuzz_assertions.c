/* Telling the assertions of Python tests apart. The input is the tests. */
#include "datasets/extract/assertions.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	auto_arena struct arena arena = {0};
	struct bytes source = fuzz_field(&arena, &(struct bytes){data, size});
	struct assertions found = assertions_find(source);

	REQUIRE(fuzz_is_within(found.block, source));
	for (size_t i = 0; i < found.count; i++) {
		struct bytes alone = assertions_alone(&arena, &found, i);

		REQUIRE(fuzz_is_within(found.each[i], found.block));
		REQUIRE(!i || text_end(found.each[i - 1]) <= found.each[i].data);
		REQUIRE(alone.size <= source.size && text_has_bytes(alone, found.each[i]));
	}
	return 0;
}
