/* The private nginx of `serve --listen`. It runs as the service's user, on a socket that the supervisor holds, so
 * that a low port works and connections wait out a restart. */
#pragma once

#include "core/config/config.h"

struct nginx {
	int listen_fd;
	char address[80]; /* numeric HOST:PORT */
	bool is_loopback;
};

int nginx_listen(struct nginx *nginx, const struct config *config, struct error *err);

/* Writes its configuration, with the routes of nginx.conf.sample. Call as the service's user. */
int nginx_configure(const struct nginx *nginx, const struct config *config, const char *fcgi_socket, struct error *err);

/* Returns the pid of the master, which leads a process group; or -1. */
pid_t nginx_start(const struct nginx *nginx, const struct config *config);
