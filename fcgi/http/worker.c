#include "fcgi/http/worker.h"

#include "core/base/clock.h"
#include "core/base/io.h"
#include "core/base/log.h"
#include "core/base/scope.h"
#include "fcgi/execution/execution.h"
#include "fcgi/http/dispatch.h"
#include "fcgi/http/threads.h"
#include "fcgi/metrics/counters.h"

#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/socket.h>

#define STACK_BYTES (512 * 1024)
#define LINGER_SECONDS 2
/* Threads that have served a request wait so long for another, since starting one costs a tenth of a request. */
#define MOST_IDLE_THREADS 32
#define IDLE_SECONDS 1
#define KEPT_HEAP_BYTES (2 << 20)

static struct {
	const struct config *config;
	const struct router *router;
	struct store *store;
	int listen_fd;
	atomic_long active, idle; /* threads that serve a request, and those that wait for a connection */
} worker;

static int limit_waits(int fd, time_t seconds)
{
	return setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){seconds, 0}, sizeof(struct timeval));
}

/* nginx sends no more of a body once it has seen the start of a reply, so the wait is bounded. */
static bool skip_input(FCGX_Request *fcgi)
{
	char sink[4096];

	if (limit_waits(fcgi->ipcFd, LINGER_SECONDS) < 0)
		return false;
	while (FCGX_GetStr(sink, sizeof sink, fcgi->in) == sizeof sink)
		;
	return !FCGX_GetError(fcgi->in) && limit_waits(fcgi->ipcFd, 0) == 0;
}

/* In place of FCGX_Finish_r(), which waits for nginx to close after every request. Returns the connection if nginx
 * may send another request on it, or -1. It may do so as soon as the reply ends, so all input is read before that. */
static int finish(FCGX_Request *fcgi)
{
	bool all_read = FCGX_HasSeenEOF(fcgi->in) ? !FCGX_GetError(fcgi->in) : fcgi->keepConnection && skip_input(fcgi);
	auto_close int fd = fcgi->ipcFd;
	char sink[4096];

	FCGX_FClose(fcgi->err);
	bool kept = FCGX_FClose(fcgi->out) == 0 && all_read && fcgi->keepConnection;

	/* Closing on unread input would make nginx drop the answer for a 502. */
	if (!all_read && shutdown(fd, SHUT_WR) == 0)
		while (io_wait(fd, POLLIN, LINGER_SECONDS * 1000) && read(fd, sink, sizeof sink) > 0)
			;
	FCGX_Free(fcgi, 0);
	return kept ? take_fd(&fd) : -1;
}

static void *accept_requests(void *unused);

static bool start_thread(void)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_BYTES);
	pthread_attr_setdetachstate(&small, PTHREAD_CREATE_DETACHED);
	worker.idle++;
	bool started = pthread_create(&thread, &small, accept_requests, NULL) == 0;

	worker.idle -= !started;
	pthread_attr_destroy(&small);
	return started;
}

/* Threads and memory that have run out come back as requests end. */
static void keep_accepting(void)
{
	while (!worker.idle && worker.active < threads_most(worker.config) && !start_thread())
		clock_sleep_us(10 * MS_US);
}

/* Returns as finish() does. */
static int serve(struct request *request)
{
	request->router = worker.router;
	request->work.config = worker.config;
	request->work.store = worker.store;
	worker.active++;
	request->draining = work_service_is_stopping;
	request_serve(request);
	int fd = finish(&request->fcgi);

	worker.active--;
	keep_accepting();
	if (request->work.unrecorded) {
		close_fd(&fd);
		execution_close_unrecorded(&request->work);
	}
	return fd;
}

/* Serves requests until nginx closes the connection, which it does when that has been idle for a second. */
static void serve_connection(int fd)
{
	claim_keep_connection(true);
	while (fd >= 0) {
		auto_free struct request *request = calloc(1, sizeof *request);

		if (!request || FCGX_InitRequest(&request->fcgi, -1, 0) != 0)
			break;
		/* The library then reads from this connection. It closes one that has ended, and has no listener. */
		request->fcgi.ipcFd = take_fd(&fd);
		request->fcgi.keepConnection = 1;
		if (FCGX_Accept_r(&request->fcgi) == 0)
			fd = serve(request);
	}
	close_fd(&fd);
}

/* Serves the next connection, if one comes in time. Returns whether this thread is to wait for another. */
static bool take_connection(void)
{
	int fd = accept4(worker.listen_fd, NULL, NULL, SOCK_CLOEXEC), code = errno;
	long others = --worker.idle;

	if (fd >= 0) {
		keep_accepting();
		serve_connection(fd);
	} else {
		claim_keep_connection(false);
		if (others)
			return false;
		/* Out of descriptors or memory. */
		if (code != EAGAIN)
			clock_sleep_us(10 * MS_US);
	}
	if (worker.idle >= MOST_IDLE_THREADS)
		return false;
	worker.idle++;
	return true;
}

static void *accept_requests(void *unused)
{
	while (take_connection())
		;
	claim_keep_connection(false);
	return unused;
}

int worker_main(const struct config *config, const struct router *router, int listen_fd)
{
	size_t routes = 0;
	struct error err;
	sigset_t stop;

	/* Few arenas, and large blocks straight from the kernel, so that memory goes back after a burst. */
	mallopt(M_ARENA_MAX, 2);
	mallopt(M_MMAP_THRESHOLD, 256 * 1024);
	mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	while (route_at(router, routes))
		routes++;
	if (counters_open(config, routes, &err) < 0)
		log_line("%s", err.text);
	worker.config = config;
	worker.router = router;
	worker.listen_fd = listen_fd;
	worker.store = store_open(config->instance.state_dir, &err);
	if (!worker.store || FCGX_Init() != 0 || limit_waits(listen_fd, IDLE_SECONDS) < 0 || !start_thread()) {
		log_line("%s", worker.store ? "cannot start accepting" : err.text);
		return 1;
	}
	while (sigwaitinfo(&stop, NULL) < 0)
		;
	work_service_is_stopping = true;
	while (worker.active)
		clock_sleep_us(10 * MS_US);
	/* Threads are still accepting, so no exit handler may. */
	_exit(0);
}
