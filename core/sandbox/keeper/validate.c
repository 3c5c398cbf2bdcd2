#include "core/sandbox/keeper/validate.h"

#include "core/base/clock.h"
#include "core/base/io.h"
#include "core/base/scope.h"
#include "core/sandbox/keeper/loans.h"

#include <sys/socket.h>

#define LEAST_MEMORY_BYTES MIB

bool validate_socket(int fd, int type)
{
	struct sockaddr peer = {0};
	socklen_t size = sizeof peer;
	int found = 0;

	getsockopt(fd, SOL_SOCKET, SO_TYPE, &found, &(socklen_t){sizeof found});
	/* A peer with a name is some service, which might act on a message because root sent it. */
	return getpeername(fd, &peer, &size) == 0 && peer.sa_family == AF_UNIX && size == sizeof peer.sa_family &&
	       found == type;
}

static bool loans_are_valid(const struct step_spec *spec, const struct fds *fds)
{
	for (int i = STEP_FD_LOAN; i < STEP_FD_COUNT; i++)
		if (fds->at[i] >= 0 && (spec->session_bytes || !loan_is_valid(fds->at[i])))
			return false;
	return !spec->input_is_lent || fds->at[STEP_FD_LOAN] >= 0;
}

static bool role_is_valid(const struct step_spec *spec, const struct fds *fds)
{
	return spec->link_role == LINK_SOCKET ||
	       (spec->link_role < LINK_ROLE_COUNT && fds->at[STEP_FD_LINK] >= 0 && !spec->input_bytes &&
		!spec->input_is_file && !spec->input_is_lent && !spec->link_to_caller);
}

int validate_step(const struct config *config, struct step_spec *spec, struct fds *fds, struct error *err)
{
	int64_t most_memory_mb = max64(config->max_memory_mb, config->compile_memory_mb);

	for (int i = STEP_FD_COUNT; i < MESSAGE_FDS; i++)
		close_fd(&fds->at[i]);
	spec->time_us = max64(0, min64(spec->time_us, 4 * config->max_timeout_seconds * SECOND_US + 600 * SECOND_US));
	spec->memory_bytes = max64(LEAST_MEMORY_BYTES, min64(spec->memory_bytes, most_memory_mb * MIB));
	spec->spills = spec->spills && !spec->session_bytes;
	/* gVisor would cut a write short that met a pipe while it was being shut. */
	spec->ordered = spec->ordered && spec->isolation == ISOLATION_NAMESPACES && spec->link_role == LINK_SOCKET &&
			!spec->session_bytes && !spec->spills;
	spec->output_bytes =
		max64(0, min64(spec->output_bytes, spec->spills ? JOB_MOST_SPILLED_BYTES : JOB_MOST_OUTPUT_BYTES));
	if (spec->session_bytes) {
		spec->session_bytes = max64(LEAST_MEMORY_BYTES, min64(spec->session_bytes, most_memory_mb * MIB));
		spec->start = START_EXEC;
		close_fd(&fds->at[STEP_FD_LINK]);
	}
	if (spec->gpu && spec->isolation == ISOLATION_GVISOR)
		return error_set(err, 0, "gVisor's sandboxes have no GPU");
	spec->environment.is_image = spec->environment.number && spec->environment.is_image;
	if (spec->environment.is_image)
		spec->start = START_EXEC;
	if (spec->environment.number && spec->isolation == ISOLATION_GVISOR)
		return error_set(err, 0, "gVisor's sandboxes have no environments");
	if (spec->language >= config->languages.count || spec->start >= START_COUNT || !role_is_valid(spec, fds) ||
	    spec->collect >= COLLECT_COUNT || spec->isolation >= ISOLATION_COUNT ||
	    (fds->at[STEP_FD_TAP] >= 0 && !validate_socket(fds->at[STEP_FD_TAP], SOCK_SEQPACKET)) ||
	    spec->gpu > (config->languages.at[spec->language].gpu ? config_gpu_count(config) : 0) ||
	    spec->input_bytes < 0 || !loans_are_valid(spec, fds) || !io_is_sealed(fds->at[STEP_FD_PARCEL]) ||
	    (fds->at[STEP_FD_ARTEFACT] >= 0 && !io_is_sealed(fds->at[STEP_FD_ARTEFACT])) ||
	    (fds->at[STEP_FD_LINK] >= 0 && !validate_socket(fds->at[STEP_FD_LINK], SOCK_STREAM)))
		return error_set(err, 0, "the spawner refused a malformed step");
	return 0;
}
