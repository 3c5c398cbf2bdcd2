/* One process of the FastCGI pool: an acceptor, and a small thread for each request, so that waiting is cheap and
 * the socket's backlog never becomes a second queue. */
#pragma once

#include "fcgi/http/request.h"

/* Serves until SIGTERM, and then until the requests in progress have been answered. While the intake is not open, it
 * puts every connection into the queue `passed`, from which any worker of any generation whose intake is open takes it.
 */
int worker_main(const struct config *config, const struct router *router, int listen_fd, const int passed[2]);
