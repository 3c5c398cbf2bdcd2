#include "fcgi/serve/nginx.h"

#include "core/base/asset.h"
#include "core/base/io.h"
#include "core/base/log.h"
#include "core/base/scope.h"
#include "fcgi/serve/role.h"

#include <fcntl.h>
#include <netdb.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define BACKLOG 4096
#define CPUS_PER_WORKER 16

void nginx_adopt(struct nginx *nginx, int listen_fd)
{
	struct sockaddr_storage address = {0};
	socklen_t size = sizeof address;
	char host[64], port[8];

	nginx->listen_fd = listen_fd;
	if (getsockname(listen_fd, (struct sockaddr *)&address, &size) < 0 ||
	    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
			NI_NUMERICHOST | NI_NUMERICSERV) != 0)
		return;
	bool is_v6 = address.ss_family == AF_INET6;

	snprintf(nginx->address, sizeof nginx->address, "%s%s%s:%s", is_v6 ? "[" : "", host, is_v6 ? "]" : "", port);
	nginx->is_loopback = strncmp(host, "127.", 4) == 0 || strcmp(host, "::1") == 0;
}

static int bind_address(struct nginx *nginx, const struct addrinfo *info)
{
	auto_close int fd = socket(info->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
	    bind(fd, info->ai_addr, info->ai_addrlen) < 0 || listen(fd, BACKLOG) < 0)
		return -1;
	nginx_adopt(nginx, take_fd(&fd));
	return 0;
}

int nginx_listen(struct nginx *nginx, const struct config *config, struct error *err)
{
	const char *port = strrchr(config->listen, ':');
	int bracket = config->listen[0] == '[';
	struct addrinfo hints = {.ai_family = bracket ? AF_INET6 : AF_INET,
				 .ai_socktype = SOCK_STREAM,
				 .ai_flags = AI_PASSIVE},
			*info;
	char host[sizeof config->listen];

	if (access(config->nginx, X_OK) < 0)
		return error_set(err, 0, "--listen needs %.200s: install nginx, or set `nginx` to its path",
				 config->nginx);
	snprintf(host, sizeof host, "%.*s", (int)(port - config->listen) - 2 * bracket, config->listen + bracket);
	int status = getaddrinfo(*host ? host : NULL, port + 1, &hints, &info);

	if (status)
		return error_set(err, 0, "listen on %s: %s", config->listen, gai_strerror(status));
	status = bind_address(nginx, info) < 0 ? error_set(err, errno, "listen on %s", config->listen) : 0;
	freeaddrinfo(info);
	return status;
}

/* Large bodies go to disk, beside the state. */
static const char *temporary_dir(const struct config *config, char path[CONFIG_PATH_SIZE + 64])
{
	snprintf(path, CONFIG_PATH_SIZE + 64, "%s/nginx/", config->instance.state_dir);
	return path;
}

int nginx_clear(const struct config *config, struct error *err)
{
	char path[CONFIG_PATH_SIZE + 64];

	return io_remove_tree(temporary_dir(config, path)) < 0 || io_make_parents(AT_FDCWD, path, 0700) < 0
		       ? error_set(err, errno, "create %.200s", path)
		       : 0;
}

int nginx_configure(const struct nginx *nginx, const struct config *config, const char *fcgi_socket, struct error *err)
{
	static const char *const temporaries[] = {"client_body", "fastcgi", "proxy", "uwsgi", "scgi"};
	const char *routes = strstr(asset_get("nginx.conf.sample").data, "# BEGIN routes");
	auto_buffer struct buffer text = {0};
	char path[CONFIG_PATH_SIZE + 64];
	struct rlimit files;

	getrlimit(RLIMIT_NOFILE, &files);
	buffer_printf(&text,
		      "daemon off;\npid nginx.pid;\nerror_log stderr crit;\nworker_processes %lld;\n"
		      "events { worker_connections %lld; }\nhttp {\naccess_log off;\n",
		      (long long)(config->cpus + CPUS_PER_WORKER - 1) / CPUS_PER_WORKER,
		      (long long)min64((int64_t)files.rlim_max, 5 * config->max_waiting + 4096));
	temporary_dir(config, path);
	for (size_t i = 0; i < COUNT(temporaries); i++)
		buffer_printf(&text, "%s_temp_path \"%s%s\";\n", temporaries[i], path, temporaries[i]);
	buffer_printf(&text,
		      "upstream proctor { server \"unix:%s\" max_fails=0; keepalive 32; keepalive_timeout 1s; }\n"
		      "server {\nlisten %s backlog=%d;\n"
		      "client_max_body_size %lldm;\n%s%.*s\n}\n}\n",
		      fcgi_socket, nginx->address, BACKLOG, (long long)config->max_body_mb,
		      nginx->is_loopback ? "fastcgi_param PROCTOR_LOOPBACK 1;\n" : "",
		      (int)(strstr(routes, "# END routes") - routes), routes);
	if (text.failed ||
	    io_create_file(AT_FDCWD, config_run_path(config, NGINX_CONF, path), 0600, buffer_bytes(&text)) < 0)
		return error_set(err, errno, "write %.200s", path);
	return 0;
}

int nginx_replace_configuration(const struct config *config, int fd, struct error *err)
{
	auto_buffer struct buffer old = {0}, new = {0};
	char path[CONFIG_PATH_SIZE + 64];

	if (io_read_all(fd, MIB, &new) < 0)
		return error_set(err, errno, "read the new one");
	if (io_read_file(config_run_path(config, NGINX_CONF, path), MIB, &old) == 0 &&
	    bytes_equal(buffer_bytes(&old), buffer_bytes(&new)))
		return 0;
	return io_create_file(AT_FDCWD, path, 0600, buffer_bytes(&new)) < 0
		       ? error_set(err, errno, "write %.200s", path)
		       : 1;
}

/* Before 1.19.5 nginx has no -e, and only complains that it cannot open the system's log. */
static bool takes_log_option(const char *program)
{
	pid_t child = fork();
	int status = 1;

	if (child == 0) {
		close(STDERR_FILENO);
		execl(program, program, "-e", "stderr", "-v", NULL);
		_exit(1);
	}
	return waitpid(child, &status, 0) == child && status == 0;
}

pid_t nginx_start(const struct nginx *nginx, const struct config *config, bool is_trial)
{
	pid_t parent = getpid(), child = fork();

	if (child != 0)
		return (pid_t)max64(0, child);
	/* SIGTERM, so that the master takes its workers with it. */
	if (role_enter(&nginx->listen_fd, 1) == 0 && role_drop_privileges(config, parent, SIGTERM) == 0) {
		const char *args[] = {config->nginx,
				      "-p",
				      config->instance.run_dir,
				      "-c",
				      NGINX_CONF,
				      is_trial ? "-qt" : "-q",
				      takes_log_option(config->nginx) ? "-e" : NULL,
				      "stderr",
				      NULL};

		execve(config->nginx, (char **)args, (char *[]){"NGINX=3;", NULL});
	}
	log_line("cannot start %s: %s", config->nginx, strerror(errno));
	_exit(1);
}
