# Several machines. libnats is loaded only by the roles that speak to a broker, so only its header is needed here.
BUILD_PACKAGES += libnats-dev
TEST_PACKAGES += nats-server iproute2

$(BUILD)/idle-node: tests/bench/idle_node.c $(BUILD)/libproctor.a
	@echo "CC $<"
	@$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(PROJECT_LDFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/load: | $(BUILD)/idle-node
