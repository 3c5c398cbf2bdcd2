# make test-limits  floods of the largest and heaviest requests, with the service under a memory cap

.PHONY: test-limits
test-limits:
	@$(MAKE) --no-print-directory test THOROUGH=1 ARGS="tests/e2e/api/test_limits.py tests/e2e/api/test_plans.py $(ARGS)"
