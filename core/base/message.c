#include "core/base/message.h"

#include "core/base/scope.h"

#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

union control {
	struct cmsghdr align;
	char space[CMSG_SPACE(sizeof(struct fds)) + CMSG_SPACE(sizeof(struct ucred))];
};

void fds_close(struct fds *fds)
{
	for (size_t i = 0; i < MESSAGE_FDS; i++)
		close_fd(&fds->at[i]);
}

int message_pair(int pair[2])
{
	return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair);
}

static int open_socket(const char *path, int type, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){.sun_family = AF_UNIX};
	if (strlen(path) >= sizeof address->sun_path) {
		errno = ENAMETOOLONG;
		return -1;
	}
	memcpy(address->sun_path, path, strlen(path) + 1);
	return socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
}

int message_listen(const char *path, int type, mode_t mode)
{
	struct sockaddr_un address;
	auto_close int fd = open_socket(path, type, &address);

	if (fd < 0)
		return -1;
	mode_t saved = umask(~mode & 0777);
	int bound = bind(fd, (struct sockaddr *)&address, sizeof address);

	umask(saved);
	/* The kernel lowers the backlog to net.core.somaxconn. */
	return bound < 0 || listen(fd, 65535) < 0 ? -1 : take_fd(&fd);
}

int message_connect(const char *path)
{
	struct sockaddr_un address;
	auto_close int fd = open_socket(path, SOCK_SEQPACKET, &address);

	return fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0 ? -1 : take_fd(&fd);
}

int message_send(int socket, const void *message, size_t size, const struct fds *fds)
{
	union control control = {0};
	uint32_t present = 0;
	struct iovec parts[] = {{&present, sizeof present}, {(void *)message, size}};
	struct msghdr header = {.msg_iov = parts, .msg_iovlen = COUNT(parts)};
	int packed[MESSAGE_FDS];
	size_t count = 0;

	for (unsigned i = 0; fds && i < MESSAGE_FDS; i++)
		if (fds->at[i] >= 0) {
			present |= 1U << i;
			packed[count++] = fds->at[i];
		}
	if (count) {
		header.msg_control = &control;
		header.msg_controllen = CMSG_SPACE(count * sizeof(int));
		control.align.cmsg_level = SOL_SOCKET;
		control.align.cmsg_type = SCM_RIGHTS;
		control.align.cmsg_len = CMSG_LEN(count * sizeof(int));
		memcpy(CMSG_DATA(&control.align), packed, count * sizeof(int));
	}
	return TEMP_FAILURE_RETRY(sendmsg(socket, &header, MSG_NOSIGNAL)) < 0 ? -1 : 0;
}

/* Puts each descriptor in the position that `present` gives it. False if the two disagree. */
static bool read_control(struct msghdr *header, uint32_t present, struct fds *fds, pid_t *sender)
{
	bool matched = present < 1U << MESSAGE_FDS;

	for (struct cmsghdr *item = CMSG_FIRSTHDR(header); item; item = CMSG_NXTHDR(header, item)) {
		if (item->cmsg_type == SCM_CREDENTIALS && sender)
			memcpy(sender, CMSG_DATA(item) + offsetof(struct ucred, pid), sizeof *sender);
		if (item->cmsg_type != SCM_RIGHTS)
			continue;
		for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= item->cmsg_len; at += sizeof(int)) {
			int fd;

			memcpy(&fd, CMSG_DATA(item) + at, sizeof fd);
			matched = matched && present;
			if (matched)
				fds->at[__builtin_ctz(present)] = fd;
			else
				close(fd);
			present &= present - 1;
		}
	}
	return matched && !present;
}

int message_receive(int socket, void *message, size_t size, struct fds *fds, pid_t *sender)
{
	union control control;
	uint32_t present = 0;
	struct iovec parts[] = {{&present, sizeof present}, {message, size}};
	struct msghdr header = {.msg_iov = parts,
				.msg_iovlen = COUNT(parts),
				.msg_control = &control,
				.msg_controllen = sizeof control};
	auto_fds struct fds received = FDS_NONE;
	ssize_t got;

	if (fds)
		*fds = FDS_NONE;
	/* A peer that closed with unread input is reported first, once; what it had sent is still there. */
	do
		got = recvmsg(socket, &header, MSG_CMSG_CLOEXEC);
	while (got < 0 && (errno == EINTR || errno == ECONNRESET));
	if (got < 0)
		return -1;
	bool matched = read_control(&header, present, &received, sender);

	if (got == 0)
		return 0;
	if (!matched || (size_t)got != sizeof present + size || (header.msg_flags & (MSG_TRUNC | MSG_CTRUNC))) {
		errno = EPROTO;
		return -1;
	}
	if (fds) {
		*fds = received;
		received = FDS_NONE;
	}
	return 1;
}
