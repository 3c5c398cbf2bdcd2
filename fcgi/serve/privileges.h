/* What a container engine or a systemd unit may withhold from root. Some of it would go unnoticed by the trial
 * sandbox: without CAP_KILL a job outlives its limit, and without openat2 its files seem to be missing. */
#pragma once

#include "core/base/error.h"

/* Fails with all that is missing, and the fix. */
int privileges_check(struct error *problem);
