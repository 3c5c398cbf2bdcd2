/* Fixed-size messages, with descriptors, over SOCK_SEQPACKET Unix sockets. These set errno. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#define MESSAGE_FDS 10

/* Descriptors by position; -1 where there is none. Positions survive the trip. */
struct fds {
	int at[MESSAGE_FDS];
};

#define FDS_NONE ((struct fds){{-1, -1, -1, -1, -1, -1, -1, -1, -1, -1}})
#define auto_fds __attribute__((cleanup(fds_close)))

void fds_close(struct fds *fds);

int message_pair(int pair[2]);
int message_listen(const char *path, int type, mode_t mode);
int message_connect(const char *path);

/* `fds` may be NULL, and stays the caller's. */
int message_send(int socket, const void *message, size_t size, const struct fds *fds);

/* Returns 1, 0 when the peer has gone, or -1; EPROTO for a message of another size. With `fds` NULL, any that
 * came are closed. `sender` may be NULL; otherwise the socket needs SO_PASSCRED. */
int message_receive(int socket, void *message, size_t size, struct fds *fds, pid_t *sender);
