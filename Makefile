# make        build build/proctor          make test   unit and end-to-end tests
# make run    serve on 127.0.0.1:8080      make lint   formatters, linters and type checks
# make bench  speed against baselines      make soak   100,000 mixed jobs, watching for leaks
# make test-quick  the main routes only, in under a minute
# make test-languages  every installed language; LANGUAGES=all installs them first
# make bench-languages  hello world in each, against its bare toolchain
# make test-cgroup2  the isolation tests on a cgroup v2 kernel, in QEMU
# make test-datasets  every reference solution, and sample rows in the languages that compile slowly

BUILD ?= build
LISTEN ?= 127.0.0.1:8080
PYTHON := /usr/bin/python3
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
JOBS := -j$(shell nproc)

CFLAGS ?= -g
# A packager's CFLAGS add to the hardening. Fortification yields only to a level of their own, to -O0, which it cannot
# work with, and to a sanitizer, from which it hides calls.
FORTIFY := -O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
GIVEN_CFLAGS = $(CPPFLAGS) $(CFLAGS)
NO_FORTIFY = $(findstring _FORTIFY_SOURCE,$(GIVEN_CFLAGS))$(filter -O0 -fsanitize=%,$(GIVEN_CFLAGS))
ALL_CFLAGS = $(PROJECT_CFLAGS) $(if $(NO_FORTIFY),-O2,$(FORTIFY)) $(GIVEN_CFLAGS)
# Each compiler finds warnings of its own, which should not stop a user's build. CI's is gcc 12.
WERROR ?= $(if $(filter 12 12.%,$(shell $(CC) -dumpversion 2>/dev/null)),-Werror)
PROJECT_CFLAGS := -std=gnu11 -D_GNU_SOURCE -I. -Wall -Wextra -Wconversion -Wshadow $(WERROR) -fstack-protector-strong
PROJECT_LDFLAGS := -Wl,-z,relro,-z,now,-z,noexecstack -Wl,--as-needed -pthread
LIBS := -lfcgi -ljson-c -lsqlite3 -lseccomp -lcgroup -lsodium -linih -lpcre2-8 -lz -lm -ldl

find = $(sort $(shell find $(1) -xtype f -name '$(2)' -not -path '*/__pycache__/*' 2>/dev/null))
# What runs inside a sandbox is built apart, and shares some code with the program.
PROGRAM_SOURCES := $(addprefix core/sandbox/unprivileged/,program.c unpack.c) core/protocol/parcel.c core/protocol/setup.c \
	$(addprefix core/base/,error.c buffer.c io.c message.c)
CHILD_SOURCES := $(addprefix core/sandbox/,child/launch.c child/confine.c unprivileged/init.c) core/base/clock.c \
	$(PROGRAM_SOURCES)
SHIM_SOURCES := $(call find,core/inside/warm,*.c) $(CHILD_SOURCES)
SOURCES := $(filter-out core/inside/%,$(call find,core store datasets fcgi,*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o) $(BUILD)/obj/assets.o
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(call find,tests/unit,test_*.c))
ASSETS := nginx.conf.sample conf/languages.conf core/inside/warm/prelude.py $(BUILD)/warm.so \
	$(call find,core/inside/languages datasets/judge/guard store/migrations datasets/assets,*) \
	$(call find,datasets/import/proctor_import,*.py)

C_FILES := $(call find,core store datasets fcgi tests,*.[ch])
PYTHON_SOURCES := $(call find,core datasets conf,*.py)
SHELL_FILES := .ci/run $(call find,conf core datasets tests,*.sh)

# Each part adds its own targets, and may add to the lists above and to these.
BUILD_PACKAGES := build
TEST_PACKAGES := run test
LINT_PACKAGES := lint
LINT_TARGETS :=
TEST_TOOLS :=
.DEFAULT_GOAL := all
include $(wildcard conf/make/*.mk)

.PHONY: all run test unit lint layers format bench soak clean
.PHONY: test-quick test-cgroup2 test-datasets test-languages bench-languages
all:
	@conf/dependencies.sh $(BUILD_PACKAGES)
	@$(MAKE) --no-print-directory $(JOBS) $(BUILD)/proctor

$(BUILD)/proctor: $(OBJECTS)
	@echo "LD $@"
	@$(CC) $(CFLAGS) -pie $(PROJECT_LDFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(ALL_CFLAGS) -fPIE -MMD -MP -c -o $@ $<

# Built without CFLAGS: a sanitizer's runtime cannot be loaded into the operator's interpreter.
$(BUILD)/warm.so: $(SHIM_SOURCES) $(call find,core,*.h)
	@mkdir -p $(@D)
	@echo "CC $@"
	@$(CC) $(PROJECT_CFLAGS) $(FORTIFY) -s -fPIC -shared -fvisibility=hidden $(PROJECT_LDFLAGS) -o $@ $(SHIM_SOURCES)

$(BUILD)/obj/assets.o: conf/make/embed.sh $(ASSETS)
	@mkdir -p $(@D)
	@echo "AS $@"
	@conf/make/embed.sh $(BUILD) $(ASSETS) | $(CC) -x assembler -c -o $@ -

$(BUILD)/libproctor.a: $(filter-out %/fcgi/main.o,$(OBJECTS))
	@rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/unit/%: tests/unit/%.c tests/unit/unit.h $(BUILD)/libproctor.a
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(ALL_CFLAGS) $(PROJECT_LDFLAGS) $(LDFLAGS) -o $@ $(filter-out %.h,$^) $(LIBS) -lcmocka

$(BUILD)/idle-proctor: tests/bench/idle_spawner.c $(BUILD)/obj/fcgi/main.o $(BUILD)/libproctor.a
	@echo "CC $<"
	@$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(PROJECT_LDFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/record-rate: tests/bench/record_rate.c $(BUILD)/libproctor.a
	@echo "CC $<"
	@$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(PROJECT_LDFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/load: tests/bench/load.c | $(BUILD)/idle-proctor $(BUILD)/record-rate
	$(CC) $(PROJECT_CFLAGS) -O2 -pthread -o $@ $<

run:
	@conf/dependencies.sh $(BUILD_PACKAGES) run
	@$(MAKE) --no-print-directory all
	$(SUDO) $(BUILD)/proctor serve --listen $(LISTEN)

unit: $(UNIT_TESTS)
	@set -e; for test in $^; do $$test; done

# TypeScript needs Node.js 18.19, which Ubuntu 22.04 can get only through micromamba.
TOO_OLD = $$(command -v micromamba >/dev/null || node --help | grep -q -e --import= || echo typescript)
PYTEST = $(SUDO) env PROCTOR=$(abspath $(BUILD)/proctor) PROCTOR_TEST_THOROUGH=$(THOROUGH) PYTHONDONTWRITEBYTECODE=1 \
	PROCTOR_TEST_TOO_OLD=$(TOO_OLD) $(PYTHON) -m pytest
RUNTIME_INSTALL = $(SUDO) env PATH="$$PATH" $(BUILD)/proctor runtime install
# Most tests mostly wait, so there are two workers for each core. Past a dozen, the longest file sets the time.
# A file's tests share servers, so they stay together.
TEST_WORKERS ?= $(shell n=$$(nproc); echo $$((n < 6 ? 2 * n : 12)))
TEST_LANGUAGES := python c cpp bash nodejs $$([ -n "$(TOO_OLD)" ] || echo typescript) java go jupyter \
	$$(command -v micromamba >/dev/null && echo pyarrow)
test:
	@conf/dependencies.sh $(BUILD_PACKAGES) $(TEST_PACKAGES)
	@$(MAKE) --no-print-directory $(JOBS) $(BUILD)/proctor unit $(TEST_TOOLS)
	$(RUNTIME_INSTALL) $(TEST_LANGUAGES) $(LANGUAGES)
	$(PYTEST) -n $(TEST_WORKERS) --dist loadfile $(ARGS)

# The main routes and guards, in the languages that need no download.
QUICK_TESTS := api/test_execute api/test_run_code api/test_accounts api/test_bad_input api/test_episodes \
	judge/test_judge judge/test_dataset_classes judge/test_import_columns cli/test_layers
test-quick:
	@conf/dependencies.sh $(BUILD_PACKAGES) $(TEST_PACKAGES)
	@$(MAKE) --no-print-directory $(JOBS) $(BUILD)/proctor
	$(PYTEST) -n $(TEST_WORKERS) --dist loadfile $(QUICK_TESTS:%=tests/e2e/%.py) $(ARGS)

test-datasets:
	@$(MAKE) --no-print-directory test THOROUGH=1 \
		ARGS="tests/e2e/judge/test_dataset_*.py tests/e2e/console/test_console_upload.py $(ARGS)"

test-languages:
	@$(MAKE) --no-print-directory test THOROUGH=1 \
		ARGS="tests/e2e/sandbox/test_languages*.py tests/e2e/api/test_jupyter.py \
		tests/e2e/judge/test_linking.py $(ARGS)"

BENCH = $(SUDO) env PROCTOR=$(abspath $(BUILD)/proctor) PYTHONPATH=tests/e2e $(PYTHON) -B -u
bench soak:
	@conf/dependencies.sh $(BUILD_PACKAGES) $(TEST_PACKAGES) bench
	@$(MAKE) --no-print-directory $(JOBS) $(BUILD)/proctor $(BUILD)/load
	$(BENCH) tests/bench/$@.py $(if $(URL),--url $(URL)) $(ARGS)

bench-languages: all
	$(BENCH) tests/bench/languages.py $(ARGS)

test-cgroup2:
	@conf/dependencies.sh $(BUILD_PACKAGES) $(TEST_PACKAGES) qemu
	@$(MAKE) --no-print-directory all
	$(SUDO) env KERNEL=$(KERNEL) tests/cgroup2/run.sh $(abspath $(BUILD)) $(ARGS)

lint:
	@conf/dependencies.sh $(BUILD_PACKAGES) $(LINT_PACKAGES)
	@echo clang-format
	@clang-format --dry-run --Werror $(C_FILES)
	@$(MAKE) --no-print-directory layers
	$(PYTHON) -m flake8 .
	set -e; for file in $(PYTHON_SOURCES); do $(PYTHON) -m mypy $$file; done
	shellcheck $(SHELL_FILES)
	@$(MAKE) --no-print-directory all
	@$(MAKE) --no-print-directory $(JOBS) -k $(LINT_TARGETS) $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

layers:
	@$(PYTHON) -B conf/make/layers.py conf/make/layers.txt $(filter-out tests/%,$(C_FILES))

$(BUILD)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	@echo "clang-tidy $<"
	@clang-tidy --quiet $< -- $(PROJECT_CFLAGS) 2>/dev/null && touch $@

format:
	@clang-format -i $(C_FILES)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d)
