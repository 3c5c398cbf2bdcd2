# The program that runs a session's calls, inside its sandbox.
AGENT_SOURCES := $(call find,core/agent,*.c) core/sandbox/unpack.c core/job/parcel.c \
	$(addprefix core/base/,error.c buffer.c io.c message.c)
SOURCES := $(filter-out core/agent/%,$(SOURCES))
OBJECTS := $(filter-out $(BUILD)/obj/core/agent/%,$(OBJECTS))
ASSETS += $(BUILD)/agent

# Built without CFLAGS, as the shim is: a sanitizer's runtime does not work in a sandbox.
$(BUILD)/agent: $(AGENT_SOURCES) $(call find,core,*.h)
	@mkdir -p $(@D)
	@echo "CC $@"
	@$(CC) $(PROJECT_CFLAGS) $(FORTIFY) -s -fPIE -pie $(PROJECT_LDFLAGS) -o $@ $(AGENT_SOURCES)
