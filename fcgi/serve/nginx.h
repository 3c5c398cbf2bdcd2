/* The private nginx of `serve --listen`. It runs as the service's user, on a socket that the anchor holds, so
 * that a low port works and connections wait out a restart. */
#pragma once

#include "core/config/config.h"

#define NGINX_CONF "nginx.conf" /* in the run directory */

struct nginx {
	int listen_fd;
	char address[80]; /* numeric HOST:PORT */
	bool is_loopback;
};

int nginx_listen(struct nginx *nginx, const struct config *config, struct error *err);

/* Takes over a socket that is listening already, or -1. */
void nginx_adopt(struct nginx *nginx, int listen_fd);

/* Empties its temporary directories. Call as the service's user. */
int nginx_clear(const struct config *config, struct error *err);

/* Writes its configuration, with the routes of nginx.conf.sample. Call as the service's user. */
int nginx_configure(const struct nginx *nginx, const struct config *config, const char *fcgi_socket, struct error *err);

/* Puts another generation's configuration in place of this one's. Returns whether they differed, or -1. */
int nginx_replace_configuration(const struct config *config, int fd, struct error *err);

/* Returns the pid of the master, which leads a process group; or 0. A trial only checks the configuration. */
pid_t nginx_start(const struct nginx *nginx, const struct config *config, bool is_trial);
