# make test-fleet  the tests of several machines, with a NATS cluster as well

# libnats is loaded only by the roles that speak to a broker, so only its header is needed here.
BUILD_PACKAGES += libnats-dev
TEST_PACKAGES += nats-server iproute2

$(BUILD)/idle-node: tests/bench/idle_node.c $(BUILD)/libproctor.a
	@echo "CC $<"
	@$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(PROJECT_LDFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/load: | $(BUILD)/idle-node

.PHONY: test-fleet
test-fleet:
	@$(MAKE) --no-print-directory test THOROUGH=1 ARGS="tests/e2e/test_fleet*.py $(ARGS)"
