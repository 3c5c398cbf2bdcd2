/* What one running service holds on the host: its state directory, a private run directory, a range of uids and a
 * cgroup subtree. Any number can coexist, each with its own state directory. */
#pragma once

#include "core/config/config.h"

#define HOST_RUN_DIR "/run/proctor"
#define INSTANCE_CONTROL_SIZE 64

struct instance {
	struct config *config;
	int lock_fd, uids_fd;
	bool owns_temporary_dir, owns_state_dir;
	bool is_unswept; /* an earlier generation's sandboxes could not all be removed */
	bool is_part;    /* one generation's part of a service: its uids and sandboxes */
};

/* For an administrative command. Creates STATE_DIR/data if need be, sets config->instance.state_dir, and gives up root
 * for good to become that directory's owner: a worker that was taken over may have left anything there. */
int instance_act_as_user(struct config *config, struct error *err);

/* Fills in config->instance. A missing protection is not an error here: it goes into config->instance.problem,
 * so that the service can say what to fix. `argv` is run again in a delegated cgroup where that is needed.
 * A throwaway instance has a temporary state directory. */
int instance_open(struct instance *instance, struct config *config, bool is_throwaway, char **argv, struct error *err);
void instance_close(struct instance *instance);

/* For the first generation, in a child of the process that opened it. It takes over the uids. */
struct instance instance_part_of(struct instance *whole);

/* For a later one, which gets uids and a run directory of its own. Here a missing protection is an error. */
int instance_join(struct instance *instance, struct config *config, int lock_fd, struct error *err);

/* Where a running service hears `proctor upgrade`; and a connection to it, by config->state_dir, or -1. */
const char *instance_control_path(const struct config *config, char path[INSTANCE_CONTROL_SIZE]);
int instance_connect(struct config *config);

/* Whether a service of any version holds STATE_DIR/data. */
bool instance_is_running(const char *data_dir);

/* Fails with every privilege that root lacks here, and the fix. */
int privileges_check(struct error *problem);

/* The path that this program was started by. Not /proc/self/exe, since an installation may switch a link on the way. */
void instance_find_program(char path[CONFIG_PATH_SIZE]);
