#include "core/base/log.h"
#include "core/base/scope.h"
#include "core/job/claim.h"
#include "fcgi/cli/cli.h"
#include "fcgi/serve/anchor.h"
#include "fcgi/serve/family.h"
#include "store/accounts.h"

#include <stdio.h>
#include <string.h>

#define FIRST_ACCOUNT "admin"

static void ignore_account(const struct account *account, void *context)
{
	(void)account, (void)context;
}

/* Off loopback nobody could get in without a key, and a container has no second terminal to make one in, so the first
 * start makes one. */
static int add_first_account(const struct config *config, void *key, struct error *err)
{
	const struct actor actor = cli_actor();
	auto_store struct store *store = store_open(config->instance.state_dir, err);
	int accounts = store ? account_list(store, ignore_account, NULL, err) : -1;

	if (accounts == 1)
		return account_add(store, &actor, FIRST_ACCOUNT, NULL, key, err);
	return accounts < 0 ? -1 : 0;
}

static void print_welcome(const struct supervisor *supervisor, const struct config *config, const char *new_key)
{
	const char *address = supervisor->front.nginx.address, *key = *new_key ? new_key : "KEY";
	bool keyless = supervisor->front.nginx.is_loopback && config->allow_local;
	char header[128] = "", user[128] = "";

	if (!*config->listen) {
		printf("Proctor is ready for nginx on %s\n", supervisor->front.fcgi_socket);
		return;
	}
	printf("Proctor is ready on http://%s\n\n", address);
	if (*new_key)
		printf("Created the account '" FIRST_ACCOUNT "'. Its key is shown only this once:\n  %s\n\n", key);
	else if (!keyless)
		printf("Requests need a KEY; `proctor account add NAME` prints one.\n\n");
	if (!keyless) {
		snprintf(header, sizeof header, " -H 'Authorization: Bearer %s'", key);
		snprintf(user, sizeof user, "verl:%s@", key);
	}
	printf("Try it:\n  curl http://%s/run_code%s -d '{\"code\": \"print(6*7)\", \"language\": \"python\"}'\n\n",
	       address, header);
	printf("In verl 0.7.1 and later:\n  reward.sandbox_fusion.url=http://%s%s/run_code\n", user, address);
	printf("Before 0.7.1 the setting is reward_model.sandbox_fusion.url, and 0.7.0 also needs\n"
	       "reward_model.use_reward_loop=False.\n\n");
}

static int start(struct supervisor *supervisor, void *context, struct error *err)
{
	const struct invocation *call = context;
	struct service_status status = {0};
	char key[KEY_TEXT_SIZE] = "";
	bool fails_fast = cli_flag(call, "fail-fast") && call->config->instance.part != PART_GATEWAY;

	if (supervisor_migrate(call->config, err) < 0)
		return -1;
	/* What is missing may be root's right to kill a worker, so none starts where that ends the service. */
	supervisor->order = fails_fast ? INTAKE_HELD : INTAKE_OPEN;
	supervisor_start_roles(supervisor);
	if (service_status(call->config, "", &status, &status.problem) < 0 || !status.ready) {
		/* Before the first key is made, which would be lost with the failed start's log. */
		if (fails_fast)
			return error_set(err, 0, "nothing can run. %s", status.problem.text);
		log_line("nothing can run, so requests get 503. %s", status.problem.text);
	}
	supervisor->order = INTAKE_OPEN;
	supervisor_start_roles(supervisor);
	if (*call->config->listen && !supervisor->front.nginx.is_loopback &&
	    family_delegate(call->config, add_first_account, key, sizeof key - 1, err) < 0)
		return -1;
	if (status.ready || *key)
		print_welcome(supervisor, call->config, key);
	fflush(stdout);
	return 0;
}

static int serve(struct invocation *call, struct error *err)
{
	log_set_role("serve");
	return anchor_main(call->config, call->argv, start, call, err);
}

const struct command serve_commands[] = {
	{"serve",
	 "",
	 "run the service until SIGTERM\n"
	 "It needs root. Without `--listen`, the system's nginx connects to its FastCGI socket. With it, requests from "
	 "this machine need no key unless `allow_local` is false; and a first start off loopback creates an account "
	 "and prints its key.\n"
	 "  sudo proctor serve --listen 127.0.0.1:8080",
	 0,
	 0,
	 {{"listen", "HOST:PORT", "also run a private nginx there"},
	  {"fail-fast", NULL, "if no sandbox can start, say why and exit, instead of answering 503"}},
	 serve},
	{0},
};
