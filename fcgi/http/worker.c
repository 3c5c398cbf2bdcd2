#include "fcgi/http/worker.h"

#include "core/base/clock.h"
#include "core/base/io.h"
#include "core/base/log.h"
#include "core/base/message.h"
#include "core/base/scope.h"
#include "fcgi/execution/execution.h"
#include "fcgi/execution/intake.h"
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
/* How soon a thread that waits for a connection or a request notices that the intake has closed. */
#define NOTICE_MS 200
#define KEPT_HEAP_BYTES (2 << 20)

static struct {
	const struct config *config;
	const struct router *router;
	struct store *store;
	int listen_fd, passed[2];
	atomic_long active, idle; /* threads that serve a request, and those that wait for a connection */
	atomic_long threads;      /* all that may hold a connection */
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

static bool start_thread(void *(*run)(void *), void *argument)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_BYTES);
	pthread_attr_setdetachstate(&small, PTHREAD_CREATE_DETACHED);
	worker.threads++;
	bool started = pthread_create(&thread, &small, run, argument) == 0;

	worker.threads -= !started;
	pthread_attr_destroy(&small);
	return started;
}

static bool start_accepting(void)
{
	worker.idle++;
	bool started = start_thread(accept_requests, NULL);

	worker.idle -= !started;
	return started;
}

static bool has_room(void)
{
	return worker.active < threads_most(worker.config);
}

/* Threads and memory that have run out come back as requests end. */
static void keep_accepting(void)
{
	while (!worker.idle && intake_order != INTAKE_LEAVING && has_room() && !start_accepting())
		clock_sleep_us(10 * MS_US);
}

/* Returns true once the connection has something to read, and is counted as active. While the intake is not open it is
 * passed on instead: nginx may send a request on it at any moment, so closing it could fail one. */
static bool await_request(int *fd)
{
	struct fds fds = FDS_NONE;

	for (fds.at[0] = *fd;;) {
		bool is_readable = intake_order == INTAKE_OPEN && io_wait(*fd, POLLIN, NOTICE_MS);

		/* Counted first, so that whoever closes the intake and then finds none active is right. */
		worker.active += is_readable;
		if (intake_order == INTAKE_OPEN) {
			if (is_readable)
				return true;
			continue;
		}
		worker.active -= is_readable;
		if (message_send(worker.passed[1], "", 1, &fds) == 0)
			break;
		clock_sleep_us(10 * MS_US);
	}
	close_fd(fd);
	return false;
}

/* Returns as finish() does. */
static int serve(struct request *request)
{
	request->router = worker.router;
	request->work.config = worker.config;
	request->work.store = worker.store;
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

/* Takes the connection, and closes it on failure. */
static bool accept_request(struct request *request, int fd)
{
	if (!request || FCGX_InitRequest(&request->fcgi, -1, 0) != 0) {
		close(fd);
		return false;
	}
	/* The library then reads from this connection. It closes one that has ended, and has no listener. */
	request->fcgi.ipcFd = fd;
	request->fcgi.keepConnection = 1;
	return FCGX_Accept_r(&request->fcgi) == 0;
}

/* Serves requests until nginx closes the connection, which it does when that has been idle for a second. */
static void serve_connection(int fd)
{
	claim_keep_connection(true);
	while (fd >= 0 && await_request(&fd)) {
		auto_free struct request *request = calloc(1, sizeof *request);

		if (accept_request(request, take_fd(&fd)))
			fd = serve(request);
		else
			worker.active--;
	}
}

static void *serve_passed(void *fd)
{
	serve_connection((int)(intptr_t)fd);
	claim_keep_connection(false);
	worker.threads--;
	return NULL;
}

static void *take_passed(void *unused)
{
	while (intake_order != INTAKE_LEAVING) {
		struct fds fds = FDS_NONE;

		if (intake_order != INTAKE_OPEN || !has_room())
			clock_sleep_us(2 * MS_US);
		else if (io_wait(worker.passed[0], POLLIN, NOTICE_MS) && intake_order == INTAKE_OPEN)
			message_receive(worker.passed[0], &(char){0}, 1, &fds, NULL);
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): a thread's argument is a pointer */
		while (fds.at[0] >= 0 && !start_thread(serve_passed, (void *)(intptr_t)fds.at[0]))
			clock_sleep_us(10 * MS_US);
	}
	worker.threads--;
	return unused;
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
	if (worker.idle >= MOST_IDLE_THREADS || intake_order == INTAKE_LEAVING)
		return false;
	worker.idle++;
	return true;
}

static void *accept_requests(void *unused)
{
	while (take_connection())
		;
	claim_keep_connection(false);
	worker.threads--;
	return unused;
}

/* Until SIGTERM, or until it has left and holds no connection. */
static void obey_intake(void)
{
	while (!intake_listen(SIGTERM, intake_order == INTAKE_OPEN ? 3600 * SECOND_US : 2 * MS_US) &&
	       (intake_order != INTAKE_LEAVING || worker.threads)) {
		bool is_open = intake_order == INTAKE_OPEN, is_busy = is_open || worker.active;

		intake_mark(MARK_AWAITS, intake_order == INTAKE_QUIET && is_busy && intake_awaiting);
		intake_mark(MARK_SERVES, is_busy);
		intake_mark(MARK_BUSY, is_busy);
		intake_mark(MARK_OPEN, is_open);
	}
}

int worker_main(const struct config *config, const struct router *router, int listen_fd, const int passed[2])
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
	if (intake_open(config, true, &err) < 0) {
		log_line("%s", err.text);
		return 1;
	}
	while (route_at(router, routes))
		routes++;
	if (counters_open(config, routes, &err) < 0)
		log_line("%s", err.text);
	worker.config = config;
	worker.router = router;
	worker.listen_fd = listen_fd;
	memcpy(worker.passed, passed, sizeof worker.passed);
	worker.store = store_open(config->instance.state_dir, &err);
	if (!worker.store || FCGX_Init() != 0 || limit_waits(listen_fd, IDLE_SECONDS) < 0 || !start_accepting() ||
	    !start_thread(take_passed, NULL)) {
		log_line("%s", worker.store ? "cannot start accepting" : err.text);
		return 1;
	}
	intake_mark(MARK_WORKER_UP, true);
	obey_intake();
	work_service_is_stopping = true;
	while (worker.active)
		clock_sleep_us(10 * MS_US);
	/* Threads are still accepting, so no exit handler may. */
	_exit(0);
}
