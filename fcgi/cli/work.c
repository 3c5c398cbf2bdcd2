#include "core/base/log.h"
#include "core/job/claim.h"
#include "fcgi/cli/cli.h"
#include "fcgi/serve/anchor.h"

#include <stdio.h>

static int start(struct supervisor *supervisor, void *config, struct error *err)
{
	struct service_status status = {0};

	supervisor_start_roles(supervisor);
	if (service_status(config, "", &status, &status.problem) < 0 || !status.ready)
		return error_set(err, 0, "nothing can run. %s", status.problem.text);
	return 0;
}

static int work(struct invocation *call, struct error *err)
{
	struct config *config = call->config;
	const char *url = cli_flag(call, "nats");

	log_set_role("work");
	if (url && (size_t)snprintf(config->nats_url, sizeof config->nats_url, "%s", url) >= sizeof config->nats_url)
		return error_set(err, 0, "--nats: the URL is too long");
	config->instance.part = PART_NODE;
	return anchor_main(config, call->argv, start, config, err);
}

const struct command work_commands[] = {
	{"work",
	 "",
	 "run jobs for a gateway, until SIGTERM\n"
	 "It needs root, and holds no keys and no database. It takes the languages that are installed here, and the "
	 "jobs "
	 "that it has room for. SIGTERM lets them finish. A broker off loopback needs a tls:// URL and "
	 "`nats_credentials`.\n"
	 "  sudo proctor work --nats tls://broker:4222 --set nats_credentials=/etc/proctor/node.secret",
	 0,
	 0,
	 {{"nats", "URL", "the broker (default: the key nats_url)"}},
	 work},
	{0},
};
