/* One process of the FastCGI pool: an acceptor, and a small thread for each request, so that waiting is cheap and
 * the socket's backlog never becomes a second queue. */
#pragma once

#include "core/config/config.h"

/* Serves until SIGTERM, and then until the requests in progress have been answered. */
int worker_main(const struct config *config, int listen_fd);
