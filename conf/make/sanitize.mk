# make test-sanitize  `make test` under AddressSanitizer and UndefinedBehaviorSanitizer; takes ARGS too

SANITIZE_CFLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined,float-cast-overflow \
	-fno-sanitize-recover=all
SANITIZE_REPORTS := $(BUILD)/sanitize/reports

ifdef SANITIZED
$(BUILD)/proctor $(UNIT_TESTS): $(BUILD)/obj/tests/sanitize/reports.o
$(BUILD)/obj/tests/sanitize/reports.o: PROJECT_CFLAGS += -DREPORTS='"$(abspath $(BUILD))/reports"'
endif

.PHONY: test-sanitize
# The tests run some commands as other users, who must be able to report too. The file starts with 8 bytes of length.
test-sanitize:
	@mkdir -p $(dir $(SANITIZE_REPORTS))
	@head -c 266240 /dev/zero >$(SANITIZE_REPORTS) && chmod 666 $(SANITIZE_REPORTS)
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/sanitize SANITIZED=1 CFLAGS="$(SANITIZE_CFLAGS)" test; status=$$?; \
		! tail -c +9 $(SANITIZE_REPORTS) | tr -d '\0' | grep -a '' && exit $$status
