#include "fcgi/serve/front.h"

#include "core/base/io.h"
#include "core/base/scope.h"
#include "fcgi/serve/instance.h"
#include "fcgi/serve/note.h"

#include <fcntl.h>
#include <grp.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>

/* The kernel counts about 800 bytes for each message in a queue. */
#define PASSED_BYTES (64 << 20)

static bool is_in_use(const char *path)
{
	auto_close int fd = message_connect(path);

	/* A listener of another type is still a listener. */
	return fd >= 0 || errno == EPROTOTYPE;
}

static bool is_private(const struct config *config)
{
	return *config->listen && !*config->socket;
}

static void name_socket(struct front *front, const struct config *config)
{
	if (is_private(config))
		config_run_path(config, "fcgi.sock", front->fcgi_socket);
	else
		snprintf(front->fcgi_socket, sizeof front->fcgi_socket, "%s",
			 *config->socket ? config->socket : HOST_RUN_DIR "/fcgi.sock");
}

static int listen_for_nginx(struct front *front, const struct config *config, struct error *err)
{
	bool has_group = !is_private(config) && geteuid() == 0;
	const struct group *group = has_group ? getgrnam(config->socket_group) : NULL;
	const char *path = front->fcgi_socket;
	struct stat st;

	if (has_group && !group)
		return error_set(err, 0, "socket_group = %s: no such group; name the one that nginx runs in",
				 config->socket_group);
	if (is_in_use(path))
		return error_set(err, 0, "another service is listening on %.200s; set `socket`", path);
	if (lstat(path, &st) == 0 && S_ISSOCK(st.st_mode))
		unlink(path);
	if (io_make_parents(AT_FDCWD, path, 0755) < 0 ||
	    (front->fcgi_fd = message_listen(path, SOCK_STREAM, 0660)) < 0 ||
	    lchown(path, config->instance.uid, group ? group->gr_gid : config->instance.gid) < 0)
		return error_set(err, errno, "listen on %.200s", path);
	return 0;
}

void front_widen(int fd)
{
	if (setsockopt(fd, SOL_SOCKET, SO_SNDBUFFORCE, &(int){PASSED_BYTES}, sizeof(int)) < 0)
		setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){PASSED_BYTES}, sizeof(int));
}

int front_open(struct front *front, const struct config *config, struct error *err)
{
	if (config->instance.part == PART_NODE)
		return 0;
	name_socket(front, config);
	if (listen_for_nginx(front, config, err) < 0 ||
	    (*config->listen && nginx_listen(&front->nginx, config, err) < 0))
		return -1;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, front->passed) < 0)
		return error_set(err, errno, "create a socket");
	front_widen(front->passed[1]);
	return 0;
}

void front_lend(const struct front *front, struct fds *handed)
{
	handed->at[HANDED_FCGI] = front->fcgi_fd;
	handed->at[HANDED_PASSED_IN] = front->passed[0];
	handed->at[HANDED_PASSED_OUT] = front->passed[1];
	handed->at[HANDED_LISTEN] = front->nginx.listen_fd;
}

void front_adopt(struct front *front, const struct config *config, struct fds *handed)
{
	name_socket(front, config);
	front->fcgi_fd = take_fd(&handed->at[HANDED_FCGI]);
	front->passed[0] = take_fd(&handed->at[HANDED_PASSED_IN]);
	front->passed[1] = take_fd(&handed->at[HANDED_PASSED_OUT]);
	nginx_adopt(&front->nginx, take_fd(&handed->at[HANDED_LISTEN]));
}

void front_refuse(struct front *front)
{
	shutdown(front->fcgi_fd, SHUT_RDWR);
	close_fd(&front->passed[0]);
	close_fd(&front->passed[1]);
}

void front_close(struct front *front)
{
	close_fd(&front->fcgi_fd);
	close_fd(&front->passed[0]);
	close_fd(&front->passed[1]);
	close_fd(&front->nginx.listen_fd);
}
