# make fuzz       each target in tests/fuzz for FUZZ_SECONDS; TARGETS="json text" chooses some
# make test-fuzz  their seeds, and a fixed number of mutations from a fixed seed

FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_SECONDS ?= 600
TARGETS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
# Warnings are the business of the main build and the linter, and clang has some that gcc lacks.
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -w

$(BUILD)/fuzz_%: tests/fuzz/fuzz_%.c tests/fuzz/fuzz.h $(BUILD)/libproctor.a
	@echo "CC $<"
	@$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer -o $@ $(filter-out %.h,$^) $(LIBS)

.PHONY: fuzzers fuzz test-fuzz
# The runtime's package is named after the compiler's version.
fuzzers:
	@conf/dependencies.sh $(BUILD_PACKAGES) clang
	@conf/dependencies.sh libclang-rt-$$(clang -dumpversion | cut -d. -f1)-dev
	@$(MAKE) --no-print-directory $(JOBS) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS="$(FUZZ_CFLAGS)" \
		$(TARGETS:%=$(FUZZ_BUILD)/fuzz_%)

fuzz: fuzzers
	@set -e; for target in $(TARGETS); do tests/fuzz/run.sh $(FUZZ_BUILD) $$target -max_total_time=$(FUZZ_SECONDS); done

test-fuzz: fuzzers
	@rm -rf $(FUZZ_BUILD)/replay
	@set -e; for target in $(TARGETS); do \
		CORPUS=$(FUZZ_BUILD)/replay tests/fuzz/run.sh $(FUZZ_BUILD) $$target -seed=1 -runs=10000; done
