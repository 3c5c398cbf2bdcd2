/* The sockets on which requests come. They stay open from one generation to the next, so clients wait and are never
 * refused. A node has none. */
#pragma once

#include "core/base/message.h"
#include "fcgi/serve/nginx.h"

struct front {
	struct nginx nginx;
	char fcgi_socket[CONFIG_PATH_SIZE + 64];
	int fcgi_fd;
	int passed[2]; /* the queue of connections that workers have passed on: its two ends, as for a pipe */
};

#define FRONT_NONE ((struct front){.nginx.listen_fd = -1, .fcgi_fd = -1, .passed = {-1, -1}})

int front_open(struct front *front, const struct config *config, struct error *err);

/* Copies its descriptors' numbers into a note's, and takes them out of one. */
void front_lend(const struct front *front, struct fds *handed);
void front_adopt(struct front *front, const struct config *config, struct fds *handed);

/* Makes room for thousands of messages in a socket's queue. Call as root. */
void front_widen(int fd);

/* Ends the wait of the connections that no worker will take. */
void front_refuse(struct front *front);

/* Closes this process's descriptors, and leaves the socket's file. */
void front_close(struct front *front);
