#include "core/base/log.h"
#include "core/job/claim.h"
#include "fcgi/cli/cli.h"
#include "fcgi/serve/supervisor.h"
#include "store/accounts.h"

#include <stdio.h>
#include <string.h>

#define FIRST_ACCOUNT "admin"

static void ignore_account(const struct account *account, void *context)
{
	(void)account, (void)context;
}

/* Migrates before any role opens the database. Off loopback nobody could get in without a key, and a container has
 * no second terminal to make one in, so the first start makes one. */
static int prepare_store(const struct supervisor *supervisor, const struct config *config, char key[KEY_TEXT_SIZE],
			 struct error *err)
{
	auto_store struct store *store = store_open(config->instance.state_dir, err);
	int accounts = store ? account_list(store, ignore_account, NULL, err) : -1;

	if (accounts == 1 && *config->listen && !supervisor->nginx.is_loopback)
		return account_add(store, FIRST_ACCOUNT, key, err);
	return accounts < 0 ? -1 : 0;
}

static void print_welcome(const struct supervisor *supervisor, const struct config *config, const char *new_key)
{
	const char *address = supervisor->nginx.address, *key = *new_key ? new_key : "KEY";
	bool keyless = supervisor->nginx.is_loopback && config->allow_local;
	char header[128] = "", user[128] = "";

	if (!*config->listen) {
		printf("Proctor is ready for nginx on %s\n", supervisor->fcgi_socket);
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
	printf("In verl:\n  reward_model.sandbox_fusion.url=http://%s%s/run_code\n\n", user, address);
}

static int serve(struct invocation *call, struct error *err)
{
	static struct supervisor supervisor;
	struct service_status status = {0};
	char key[KEY_TEXT_SIZE] = "";

	log_set_role("serve");
	if (supervisor_open(&supervisor, call->config, call->argv, err) < 0 ||
	    prepare_store(&supervisor, call->config, key, err) < 0) {
		supervisor_close(&supervisor);
		return -1;
	}
	supervisor_start_roles(&supervisor);
	if (service_status(call->config, "", &status, &status.problem) < 0 || !status.ready)
		log_line("nothing can run, so requests get 503. %s", status.problem.text);
	if (status.ready || *key)
		print_welcome(&supervisor, call->config, key);
	fflush(stdout);
	supervisor_run(&supervisor);
	supervisor_close(&supervisor);
	return 0;
}

const struct command serve_commands[] = {
	{"serve",
	 "",
	 "run the service until SIGTERM",
	 0,
	 0,
	 {{"listen", "HOST:PORT", "also run a private nginx there"}},
	 serve},
	{0},
};
