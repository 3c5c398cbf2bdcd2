#include "fcgi/serve/probe.h"

#include "core/base/io.h"
#include "core/base/scope.h"

#include <fastcgi.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#define PATH "/api/sandbox/executions"

static void add_record(struct buffer *request, unsigned char type, struct bytes content)
{
	FCGI_Header header = {FCGI_VERSION_1, type, .requestIdB0 = 1, .contentLengthB0 = (unsigned char)content.size};

	buffer_append(request, &header, sizeof header);
	buffer_append(request, content.data, content.size);
}

int probe_worker(int listen_fd, struct error *err)
{
	static const char *const pairs[][2] = {{"REQUEST_METHOD", "GET"},
					       {"DOCUMENT_URI", PATH},
					       {"HTTP_HOST", "localhost"},
					       {"PROCTOR_LOOPBACK", "1"}};
	static const FCGI_BeginRequestBody begin = {.roleB0 = FCGI_RESPONDER};
	auto_buffer struct buffer request = {0}, params = {0};
	auto_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address;
	socklen_t size = sizeof address;
	char reply[FCGI_HEADER_LEN + sizeof "Status: 200"] = "";

	for (size_t i = 0; i < COUNT(pairs); i++)
		buffer_printf(&params, "%c%c%s%s", (int)strlen(pairs[i][0]), (int)strlen(pairs[i][1]), pairs[i][0],
			      pairs[i][1]);
	add_record(&request, FCGI_BEGIN_REQUEST, (struct bytes){(const char *)&begin, sizeof begin});
	add_record(&request, FCGI_PARAMS, buffer_bytes(&params));
	add_record(&request, FCGI_PARAMS, bytes_of(""));
	add_record(&request, FCGI_STDIN, bytes_of(""));
	if (getsockname(listen_fd, (struct sockaddr *)&address, &size) < 0 ||
	    connect(fd, (struct sockaddr *)&address, size) < 0 || io_write_all(fd, request.data, request.size) < 0)
		return error_set(err, errno, "send a request to its worker");
	if (recv(fd, reply, sizeof reply - 1, MSG_WAITALL) < 0 || strcmp(reply + FCGI_HEADER_LEN, "Status: 200") != 0)
		return error_set(err, 0, "its worker failed a trial of GET " PATH "; the service's log may say why");
	return 0;
}
