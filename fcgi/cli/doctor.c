/* `proctor doctor` believes only what it sees: it starts an engine of its own and looks from inside a sandbox. */
#include "core/base/clock.h"
#include "core/base/scope.h"
#include "core/job/isolation.h"
#include "fcgi/cli/cli.h"
#include "fcgi/cli/runtime.h"
#include "fcgi/serve/engine.h"

#include <stdio.h>

/* Each is a Python program that exits with 0 when the protection holds. */
static const struct probe {
	const char *name, *code;
	enum reason expected;
	const char *fix; /* NULL: jobs are unsafe without it */
} probes[] = {
	{"processes: own PID namespace", "import os\nassert [p for p in os.listdir('/proc') if p.isdigit()] == ['2']",
	 REASON_NONE, NULL},
	{"user: no root, no capabilities",
	 "import os\nassert os.getuid() and 'CapPrm:\\t' + '0' * 16 in open('/proc/self/status').read()", REASON_NONE,
	 NULL},
	{"files: read-only root", "import os\nassert all(os.statvfs(p).f_flag & os.ST_RDONLY for p in ('/', '/usr'))",
	 REASON_NONE, NULL},
	{"network: loopback only",
	 "import socket\nassert not open('/proc/net/route').readlines()[1:] and socket.if_nametoindex('lo')",
	 REASON_NONE, NULL},
	{"system calls: seccomp", "import ctypes\nassert ctypes.CDLL(None).unshare(0) == -1", REASON_NONE, NULL},
	{"memory: cgroup limit", "b'x' * (128 << 20)", REASON_MEMORY_LIMIT, NULL},
	{"warm Python", "assert 'warm.so' in open('/proc/self/maps').read()", REASON_NONE,
	 "jobs will start more slowly; it needs warm_python = true, CPython and user.max_user_namespaces above 0"},
};

static void report(const char *verdict, const char *name, const char *detail)
{
	printf("%-8s %s%s%s\n", verdict, name, *detail ? ": " : "", detail);
}

static int check_protections(const struct config *config)
{
	auto_claim struct claim claim = CLAIM_NONE;
	struct error err;
	int failures = 0;

	if (claim_open(&claim, config, 0, 0, ISOLATION_NAMESPACES, "doctor", &err) != CLAIM_GRANTED) {
		report("FAILED", "isolation", err.text);
		return 1;
	}
	report("ok", "isolation",
	       config->instance.cgroup_version == 2 ? "namespaces, seccomp, cgroup v2"
						    : "namespaces, seccomp, cgroup v1");
	for (const struct probe *probe = probes; probe < probes + COUNT(probes); probe++) {
		struct job job = {.language = language_find(&config->languages, LANGUAGE_DEFAULT),
				  .code = bytes_of(probe->code),
				  .run_us = 60 * SECOND_US,
				  .memory_bytes = 64 * MIB};
		auto_result struct result result = {0};

		claim_run(&claim, &job, &result, 1, &(struct run_hooks){.hangup_fd = -1});
		bool holds = !result.faulted && result_reason(&result) == probe->expected;
		const char *detail = result.faulted ? result.fault.text
				     : probe->fix   ? probe->fix
						    : buffer_bytes(&result.run.err).data;

		report(holds ? "ok" : probe->fix ? "warning" : "FAILED", probe->name, holds ? "" : detail);
		failures += !holds && !probe->fix;
	}
	return failures;
}

/* Only the accounts that are set to it need it. */
static void check_gvisor(const struct config *config)
{
	struct error err;
	bool available = isolation_check(config, ISOLATION_GVISOR, &err) == CLAIM_GRANTED;

	report(available ? "ok" : "warning", "isolation=gvisor", available ? config->runsc : err.text);
}

static int doctor(struct invocation *call, struct error *err)
{
	struct engine engine;
	int failures = engine_start_alone(&engine, call->config, call->argv, err);

	if (failures == 0) {
		bool has_nginx = access(call->config->nginx, X_OK) == 0;

		report(has_nginx ? "ok" : "warning", "nginx",
		       has_nginx ? call->config->nginx : "not found; run: apt-get install nginx");
		failures = check_protections(call->config);
		if (!failures)
			check_gvisor(call->config);
		failures = failures ? failures : runtime_report(call->config);
	}
	engine_close(&engine);
	return failures < 0 ? -1 : failures > 0;
}

const struct command doctor_commands[] = {
	{"doctor",
	 "",
	 "check the host, each protection and each language\n"
	 "It looks from inside sandboxes of its own, so it needs root but no running service. Each failure comes with "
	 "its fix, and makes the exit status 1.\n"
	 "  sudo proctor doctor",
	 0,
	 0,
	 {{0}},
	 doctor},
	{0},
};
