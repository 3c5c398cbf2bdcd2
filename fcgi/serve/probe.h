/* One request to a worker, as nginx would make it. */
#pragma once

#include "core/base/error.h"

/* Asks for the local account's records from whoever accepts on `listen_fd`, and fails unless they come. */
int probe_worker(int listen_fd, struct error *err);
