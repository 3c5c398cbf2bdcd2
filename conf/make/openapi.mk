# The OpenAPI document, and the tools that check it and the metrics.
OPENAPI_PARTS := $(patsubst %,fcgi/openapi/%.yaml,running sessions judging episodes account service)
ASSETS += $(BUILD)/openapi.json
PYTHON_SOURCES += fcgi/openapi/build.py
BUILD_PACKAGES += python3-yaml
TEST_PACKAGES += python3-jsonschema

$(BUILD)/openapi.json: fcgi/openapi/build.py fcgi/version.h $(OPENAPI_PARTS)
	@mkdir -p $(@D)
	@echo "PY $@"
	@$(PYTHON) -B $< $$(cut -sd'"' -f2 fcgi/version.h) $(OPENAPI_PARTS) >$@.new && mv $@.new $@

# Unpacked rather than installed, since the package would start a Prometheus server.
test: build/promtool
build/promtool:
	@mkdir -p $@.d
	@cd $@.d && { apt-get download -qq prometheus 2>/dev/null || \
		{ $(SUDO) apt-get update -qq && apt-get download -qq prometheus; }; } && \
		dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x ./usr/bin/promtool && mv usr/bin/promtool .. || \
		echo "promtool could not be fetched; its test needs one on PATH" >&2
	@rm -rf $@.d
