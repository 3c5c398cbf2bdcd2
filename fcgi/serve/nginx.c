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

static int bind_address(struct nginx *nginx, const struct addrinfo *info)
{
	bool is_v6 = info->ai_family == AF_INET6;
	char host[64], port[8];

	nginx->listen_fd = socket(info->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (getnameinfo(info->ai_addr, info->ai_addrlen, host, sizeof host, port, sizeof port,
			NI_NUMERICHOST | NI_NUMERICSERV) != 0 ||
	    setsockopt(nginx->listen_fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
	    bind(nginx->listen_fd, info->ai_addr, info->ai_addrlen) < 0)
		return -1;
	snprintf(nginx->address, sizeof nginx->address, "%s%s%s:%s", is_v6 ? "[" : "", host, is_v6 ? "]" : "", port);
	nginx->is_loopback = strncmp(host, "127.", 4) == 0 || strcmp(host, "::1") == 0;
	return listen(nginx->listen_fd, BACKLOG);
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
	/* Large bodies go to disk, beside the state. */
	snprintf(path, sizeof path, "%s/nginx/", config->instance.state_dir);
	if (io_remove_tree(path) < 0 || io_make_parents(AT_FDCWD, path, 0700) < 0)
		return error_set(err, errno, "create %.200s", path);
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
	    io_create_file(AT_FDCWD, config_run_path(config, "nginx.conf", path), 0600, buffer_bytes(&text)) < 0)
		return error_set(err, errno, "write %.200s", path);
	return 0;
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

pid_t nginx_start(const struct nginx *nginx, const struct config *config)
{
	pid_t child = fork();

	if (child != 0)
		return child;
	/* SIGTERM, so that the master takes its workers with it. */
	if (role_enter(&nginx->listen_fd, 1) == 0 && role_drop_privileges(config, SIGTERM) == 0) {
		const char *args[] = {config->nginx, "-p",         config->instance.run_dir,
				      "-c",          "nginx.conf", takes_log_option(config->nginx) ? "-e" : NULL,
				      "stderr",      NULL};

		execve(config->nginx, (char **)args, (char *[]){"NGINX=3;", NULL});
	}
	log_line("cannot start %s: %s", config->nginx, strerror(errno));
	_exit(1);
}
