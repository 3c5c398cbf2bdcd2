/* `dataset add` on the server's own machine. It writes to the database itself, and starts sandboxes of its own if a
 * file needs the converter, so the service need not be running. */
#include "core/base/scope.h"
#include "core/config/toolchain.h"
#include "core/job/claim.h"
#include "datasets/import/reader.h"
#include "fcgi/cli/addition.h"
#include "fcgi/serve/engine.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>

struct local {
	struct addition *addition;
	struct config *config; /* the engine's, which has a state directory of its own */
	struct claim claim;
	struct error no_sandbox; /* why the claim is closed */
	bool missed_sandbox;
};

static void run_jobs(void *claim, const struct job *jobs, struct result *results, size_t count, job_finished *finished,
		     void *context)
{
	claim_run(claim, jobs, results, count, &(struct run_hooks){context, .hangup_fd = -1, .finished = finished});
}

static int open_runner(void *context, struct job *job, struct runner *runner, struct error *err)
{
	struct local *local = context;
	struct toolchain toolchain;

	*runner = (struct runner){run_jobs, &local->claim};
	/* A job's language is known by its place in its claim's own table. */
	job->language = language_find(&local->config->languages, job->language->id);
	if (local->claim.fd >= 0 && toolchain_find(local->config, job->language, &toolchain, &local->no_sandbox) == 0)
		return 0;
	local->missed_sandbox = true;
	error_set(err, 0, "such a file is read in a sandbox, and none can run here");
	return error_coded(err, ENOTSUP);
}

static bool show_progress(void *context, const struct import *import)
{
	struct addition *addition = ((struct local *)context)->addition;
	int64_t done = addition_bytes_before(addition, import->at.part) +
		       addition->sources.at[import->at.part].size * import->permille / 1000;

	progress_draw(&addition->bar, done, addition->size, "%lld/%lld MiB, %lld problems", (long long)(done / MIB),
		      (long long)(addition->size / MIB), (long long)import->added);
	return true;
}

static struct import import_of(struct local *local)
{
	const struct addition *addition = local->addition;
	const struct invocation *call = addition->call;

	return (struct import){.config = call->config,
			       .name = addition->name,
			       .type = cli_flag(call, "type"),
			       .environment = cli_flag(call, "environment"),
			       .command = cli_flag(call, "command"),
			       .renames = cli_flag(call, "rename-columns"),
			       .set = addition->set,
			       .mode = cli_flag(call, "replace") ? DRAFT_REPLACE : DRAFT_CREATE,
			       .skip_bad = cli_flag(call, "skip-bad"),
			       .resumable = true,
			       .part_count = (int64_t)addition->sources.count,
			       .most_bytes = INT64_MAX / 4,
			       .bounds = ROW_UNBOUNDED,
			       .hooks = {local, open_runner, show_progress},
			       .columns.may_drop = cli_flag(call, "ignore-columns")};
}

static int read_parts(struct import *import, const struct sources *sources, struct error *err)
{
	if (import->resumed && import->at.index)
		printf("Resuming after %lld rows.\n", (long long)import->at.index);
	fflush(stdout);
	while (import->at.part < import->part_count)
		if (reader_add_part(import, &sources->at[import->at.part], err) < 0)
			return -1;
	return import_publish(import, err);
}

static int write_dataset(struct local *local, bool needs_sandbox, struct error *err)
{
	struct addition *addition = local->addition;
	const char *owner = cli_flag(addition->call, "account");
	auto_store struct store *store = cli_open_store(addition->call, err);
	auto_import struct import import = import_of(local);
	struct account account;

	if (!store || (owner && cli_find_account(store, owner, &account, err) < 0))
		return -1;
	/* Changing user has cleared it, and the engine's parent is the process that a user kills. */
	if (local->claim.fd >= 0)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	import.store = store;
	import.account = owner ? &account : NULL;
	/* Rows that are there already are read again only where that is cheap, to list their unused columns. */
	if (import_begin(&import, err) < 0 ||
	    (!(import.had_already && needs_sandbox) && read_parts(&import, &addition->sources, err) < 0)) {
		import_fail(&import, err);
		return -1;
	}
	addition->report = import_report(&import);
	addition->advice = json_object_get(import.columns.unused);
	return 0;
}

/* Returns 1, 0 or -1. */
static int needs_sandbox(struct local *local, struct error *err)
{
	const struct sources *sources = &local->addition->sources;
	auto_import struct import trial = import_of(local);

	if (import_begin(&trial, err) < 0)
		return -1;
	for (size_t i = 0; i < sources->count; i++)
		if (reader_needs_sandbox(&trial, &sources->at[i]))
			return 1;
	return 0;
}

/* The claim is opened while this process is still root, and serves it afterwards. */
static void start_sandboxes(struct local *local, struct engine *engine)
{
	if (geteuid() != 0)
		error_set(&local->no_sandbox, 0, "Sandboxes need root: use sudo, or give --url and --key");
	else if (engine_start_alone(engine, local->config, local->addition->call->argv, &local->no_sandbox) == 0)
		claim_open(&local->claim, local->config, NO_ACCOUNT, 0, "import", &local->no_sandbox);
}

int addition_import(struct addition *addition, struct error *err)
{
	auto_free struct config *config = malloc(sizeof *config);
	struct local local = {addition, config, CLAIM_NONE, .no_sandbox.text = "Import this file by itself"};
	struct engine engine = {0};

	if (!config)
		return error_set(err, ENOMEM, "start the import");

	int needed = needs_sandbox(&local, err);

	if (needed < 0)
		return -1;
	*config = *addition->call->config;
	if (needed)
		start_sandboxes(&local, &engine);

	int status = write_dataset(&local, needed, err);

	progress_clear(&addition->bar);
	if (status < 0 && needed && local.missed_sandbox)
		fprintf(stderr, "proctor: Parquet, archives and published layouts are converted in a sandbox. %s\n",
			local.no_sandbox.text);
	claim_close(&local.claim);
	engine_close(&engine);
	return status;
}
