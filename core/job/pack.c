#include "core/job/pack.h"

#include "core/base/io.h"
#include "core/base/scope.h"
#include "core/config/includes.h"
#include "core/job/blob.h"
#include "core/job/build.h"
#include "core/job/environment.h"
#include "core/job/path.h"
#include "core/job/start.h"
#include "core/protocol/parcel.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>

/* Smaller pieces of a parcel are gathered into one write, which costs more than their copy. */
#define GATHERED_BYTES 16384

struct writer {
	int fd;
	struct buffer gathered;
};

bool job_compiles(const struct job *job)
{
	return !job->command && *job->language->compile;
}

static struct environment_version version_of(const struct job *job)
{
	return job->environment ? job->environment->version : (struct environment_version){0};
}

size_t pack_size(const struct job *job)
{
	size_t size = job->code.size + job->input.size + 64 * (job->fetch_count + job->arg_count);

	for (size_t i = 0; i < job->file_count; i++)
		size += 64 + job->files[i].data.size;
	for (size_t i = 0; i < job->run_file_count; i++)
		size += 64 + job->run_files[i].data.size;
	return size;
}

/* With its length, so that no two lists of parts hash alike. */
static void hash_part(crypto_generichash_state *state, struct bytes part)
{
	crypto_generichash_update(state, (const void *)&part.size, sizeof part.size);
	crypto_generichash_update(state, (const void *)part.data, part.size);
}

/* The command follows from these and the language's entry, which is fixed while the scheduler lives. */
static int compile_key(const struct packing *packing, const char *stamp, unsigned char *key)
{
	const struct claim *claim = packing->claim;
	const struct job *job = packing->job;
	uint64_t includes = includes_stamp(claim->config, job->language, INCLUDES_TIMES);
	int64_t environment = version_of(job).number;
	crypto_generichash_state state;

	crypto_generichash_init(&state, NULL, 0, CACHE_KEY_SIZE);
	hash_part(&state, (struct bytes){(const char *)&claim->account, sizeof claim->account});
	hash_part(&state, (struct bytes){(const char *)&claim->isolation, sizeof claim->isolation});
	hash_part(&state, (struct bytes){(const char *)&packing->dialect, sizeof packing->dialect});
	hash_part(&state, (struct bytes){(const char *)&environment, sizeof environment});
	hash_part(&state, bytes_of(stamp));
	hash_part(&state, (struct bytes){(const char *)&includes, sizeof includes});
	hash_part(&state, (struct bytes){(const char *)&job->links_files, sizeof job->links_files});
	hash_part(&state, build_options(job));
	hash_part(&state, job->code);
	for (size_t i = 0; i < job->file_count; i++) {
		hash_part(&state, bytes_of(job->files[i].path));
		hash_part(&state, job->files[i].data);
	}
	return crypto_generichash_final(&state, key, CACHE_KEY_SIZE);
}

static int64_t step_memory_bytes(const struct config *config, const struct job *job, enum phase phase)
{
	return phase == PHASE_RUN ? job->memory_bytes : config->compile_memory_mb * MIB;
}

/* The command that is handed the code, which then goes into no file; or NULL. */
static const char *session_line(const struct packing *packing)
{
	const struct language *language = packing->job->language;
	const char *line = *language->session_run ? language->session_run : language->session_script;

	return packing->claim->in_session && !packing->job->command && !job_compiles(packing->job) && *line ? line
													    : NULL;
}

/* Whether that is an interpreter which its session keeps. */
static bool is_stateful(const struct packing *packing)
{
	return session_line(packing) && *packing->job->language->session_run;
}

static int describe_streams(const struct packing *packing, struct step_spec *spec, struct error *err)
{
	const struct job *job = packing->job;

	if (job->loan_count > JOB_MOST_LOANS || (job->caller_fd && job->linked_to_next) ||
	    (packing->claim->in_session && (job->loan_count || job->caller_fd)))
		return error_set(err, EINVAL, "give the job its files and its link");
	spec->input_bytes = (int64_t)job->input.size;
	spec->link_role = job->link_role;
	spec->input_is_file = job->dialect != DIALECT_PLAIN && job->link_role == LINK_SOCKET;
	spec->input_is_lent = job->loan_count && !job->loans[0].path;
	for (size_t i = 0; i < job->loan_count; i++)
		if (job->loans[i].blob)
			spec->blobs[i] = blob_as_lent(job->loans[i].blob);
	spec->output_bytes = job->output_bytes;
	spec->spills = job->hold_bytes > 0 && !job->language->build_in_run && !packing->claim->in_session;
	spec->ordered = packing->unbuffered && job->keeps_order;
	spec->link_to_caller = job->caller_fd != NULL;
	return 0;
}

int pack_describe(const struct packing *packing, struct ask *ask, struct error *err)
{
	const struct claim *claim = packing->claim;
	const struct job *job = packing->job;
	enum phase phase = packing->phase;
	struct step_spec *spec = &ask->spec;
	const struct toolchain *toolchain = &packing->memo->found.toolchain;

	if (job->environment && environment_check(job->environment, job->language, err) < 0)
		return -1;
	spec->environment = version_of(job);
	/* A job that was admitted waits in the queue for executors to come back. */
	if (!spec->environment.is_image &&
	    command_find_toolchain(packing->memo, claim->config, job->language, err) < 0 && err->code != EAGAIN)
		return -1;
	spec->isolation = claim->isolation;
	spec->revision = toolchain->revision;
	spec->language = (uint32_t)(job->language - claim->config->languages.at);
	spec->memory_bytes = step_memory_bytes(claim->config, job, phase);
	/* The scheduler knows how much. */
	spec->session_bytes = claim->in_session;
	if (claim->in_session && !job->command)
		ask->flags |= ASK_TELL_LOSS | (is_stateful(packing) ? ASK_STATEFUL : 0);
	if (phase == PHASE_COMPILE) {
		/* Clients of such a language allow for the build in the run's timeout. */
		spec->time_us = job->language->build_in_run ? max64(job->compile_us, job->run_us) : job->compile_us;
		/* In a session it reads the session's files, and what it builds stays there. */
		if (claim->in_session)
			return 0;
		spec->collect = COLLECT_WORK_DIR;
		ask->flags |= ASK_CACHED;
		return compile_key(packing, toolchain->stamp, ask->key);
	}
	spec->collect = job->fetch_all ? COLLECT_WORK_DIR : job->survey ?: job->fetch_count ? COLLECT_LISTED : COLLECT_NOTHING;
	spec->time_us = job->run_us;
	if (phase == PHASE_FETCH) {
		spec->time_us = max64(job->run_us, 10000000);
		return 0;
	}
	spec->start = packing->unbuffered || job->wrapper ? START_EXEC : start_choose(job);
	spec->gpu = job->language->gpu && !job->command;
	return describe_streams(packing, spec, err);
}

static int flush(struct writer *writer)
{
	size_t size = writer->gathered.size;

	writer->gathered.size = 0;
	errno = ENOMEM;
	return writer->gathered.failed ? -1 : io_write_all(writer->fd, writer->gathered.data, size);
}

static int write_bytes(struct writer *writer, struct bytes data)
{
	if (writer->gathered.size + data.size > GATHERED_BYTES)
		return flush(writer) < 0 ? -1 : io_write_all(writer->fd, data.data, data.size);
	buffer_append(&writer->gathered, data.data, data.size);
	return 0;
}

static int write_record(struct writer *writer, const struct record *record)
{
	struct record head = *record;

	head.data.data = NULL;
	parcel_append(&writer->gathered, &head);
	return write_bytes(writer, record->data);
}

static int write_command(struct writer *writer, const struct packing *packing, struct error *err)
{
	const struct config *config = packing->claim->config;
	const struct job *job = packing->job;
	enum phase phase = packing->phase;
	const char *line = job->command             ? job->command
			   : phase == PHASE_COMPILE ? job->language->compile
			   : session_line(packing) ?: job->language->run;
	const char *prefix = phase == PHASE_COMPILE && job->links_files ? job->language->link
			     : phase == PHASE_RUN && job->wrapper       ? job->wrapper
			     : packing->unbuffered                      ? job->language->unbuffer
									: "";
	struct bytes options = build_options(job);
	struct command_plan plan = {.dialect = packing->dialect, .memory_bytes = step_memory_bytes(config, job, phase)};
	auto_buffer struct buffer more_args = {0};

	memcpy(plan.language, job->language->id, sizeof plan.language);
	snprintf(plan.line, sizeof plan.line, "%s %s", prefix, line);
	plan.prepared = strstr(line, "{prepared_flags}") && build_may_use_prepared(job);
	if (phase == PHASE_COMPILE)
		buffer_append(&more_args, options.data, options.size);
	for (size_t i = 0; phase == PHASE_RUN && i < job->arg_count; i++)
		buffer_append(&more_args, job->args[i], strlen(job->args[i]) + 1);
	if (more_args.failed)
		return error_set(err, ENOMEM, "pack the command");
	if (version_of(job).is_image)
		return command_append_for_image(config, &plan, job->environment->variables, buffer_bytes(&more_args),
						&writer->gathered, err);
	return command_append(packing->memo, config, &plan, buffer_bytes(&more_args), &writer->gathered, err);
}

static int write_file(struct writer *writer, const char *path, struct bytes data)
{
	return write_record(writer, &(struct record){RECORD_FILE, 0644, path, data});
}

static int write_files(struct writer *writer, const struct packing *packing)
{
	const struct job *job = packing->job;
	enum phase phase = packing->phase;
	/* The compile step's copy of the work directory already has what was uploaded there. */
	bool has_artefact = phase != PHASE_COMPILE && job_compiles(job);
	char source[SANDBOX_PATH_SIZE];
	int status = 0;

	if (phase == PHASE_RUN && job->removed)
		status = write_record(
			writer,
			&(struct record){.kind = RECORD_REMOVE, .mode = job->removal_may_fail, .path = job->removed});
	for (size_t i = 0; status == 0 && i < job->file_count; i++)
		if (!has_artefact || !path_is_beneath(job->files[i].path, bytes_of(SANDBOX_WORK_DIR)))
			status = write_file(writer, job->files[i].path, job->files[i].data);
	if (status == 0 && !has_artefact && !job->command && build_code_path(job, source))
		status = session_line(packing) ? write_record(writer, &(struct record){.kind = RECORD_CODE,
										       .mode = is_stateful(packing),
										       .data = job->code})
					       : write_file(writer, source, job->code);
	for (size_t i = 0; status == 0 && phase == PHASE_RUN && i < job->run_file_count; i++)
		status = write_file(writer, job->run_files[i].path, job->run_files[i].data);
	for (size_t i = 0; status == 0 && phase != PHASE_COMPILE && i < job->fetch_count; i++)
		status = write_record(writer, &(struct record){.kind = RECORD_FETCH, .path = job->fetch[i]});
	return status;
}

static int write_loans_and_link(struct writer *writer, const struct job *job)
{
	for (uint32_t i = 0; i < job->loan_count; i++) {
		const struct job_loan *loan = &job->loans[i];

		if (write_record(writer, &(struct record){.kind = RECORD_LOAN, .mode = i, .path = loan->path}) < 0)
			return -1;
	}
	return job->caller_fd ? write_record(writer, &(struct record){.kind = RECORD_CALLER}) : 0;
}

/* A caller that has given up the right to open its file again shares its offset. */
static int open_loan(const struct config *config, const struct job_loan *loan, struct error *err)
{
	if (loan->blob)
		return blob_open(config, loan->blob, err);
	int fd = io_reopen_to_read(loan->fd);

	if (fd < 0)
		fd = fcntl(loan->fd, F_DUPFD_CLOEXEC, 0);
	return fd < 0 ? error_set(err, errno, "lend a file to the job") : fd;
}

int pack_loans(const struct packing *packing, struct fds *fds, struct error *err)
{
	for (size_t i = 0; packing->phase == PHASE_RUN && i < packing->job->loan_count; i++)
		if ((fds->at[STEP_FD_LOAN + i] = open_loan(packing->claim->config, &packing->job->loans[i], err)) < 0)
			return -1;
	return 0;
}

static int write_parcel(struct writer *writer, const struct packing *packing, struct error *err)
{
	const struct job *job = packing->job;
	enum phase phase = packing->phase;

	if (writer->fd < 0 || (phase == PHASE_RUN && write_bytes(writer, job->input) < 0))
		return error_set(err, errno, "pack the job's input");
	if (phase != PHASE_FETCH && write_command(writer, packing, err) < 0)
		return -1;
	if (write_files(writer, packing) < 0 || (phase == PHASE_RUN && write_loans_and_link(writer, job) < 0) ||
	    flush(writer) < 0 || io_seal(writer->fd) < 0)
		return error_set(err, errno, "pack the job's files");
	return 0;
}

int pack_parcel(const struct packing *packing, struct error *err)
{
	struct writer writer = {.fd = io_memfd("parcel")};

	if (write_parcel(&writer, packing, err) < 0)
		close_fd(&writer.fd);
	buffer_free(&writer.gathered);
	return writer.fd;
}
