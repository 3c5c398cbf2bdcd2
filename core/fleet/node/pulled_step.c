#include "core/fleet/node/pulled_step.h"

#include "core/base/clock.h"
#include "core/base/io.h"
#include "core/base/scope.h"
#include "core/fleet/transport/queue.h"
#include "core/job/command.h"

#include <sodium.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>

/* The keeper reports ten times a second, which many nodes together would make the gateway's main work. The first few
 * reports tell a short step from a long one, and all pass. */
#define USAGE_EVERY_US SECOND_US
#define YOUNG_CPU_US (50 * MS_US)

#define FOR_LANES(lane, pulled)                                                                                        \
	for (struct pulled_lane *lane = (pulled)->lanes; lane < (pulled)->lanes + WIRE_LANES; lane++)

static unsigned index_of(const struct pulled_lane *lane)
{
	return (unsigned)(lane - lane->pulled->lanes);
}

static struct bytes report_bytes(const struct step_report *report)
{
	return (struct bytes){(const char *)report, sizeof *report};
}

static void close_tap(struct pulled_lane *lane)
{
	close_fd(&lane->tap.fd);
	lane->tap_watched = false;
}

static void set_state(struct node *node, struct pulled_lane *lane, unsigned state, int64_t parked_bytes)
{
	int change = (state == LANE_QUEUED) - (lane->state == LANE_QUEUED);

	node->greeted += (state == LANE_FETCHING) - (lane->state == LANE_FETCHING);
	node->queued += change;
	node->queued_for_gpu += lane->entry.needs_gpu ? change : 0;
	fair_park(&node->fair, parked_bytes - lane->parked_bytes);
	lane->parked_bytes = parked_bytes;
	lane->state = state;
	if (state < LANE_PARKED)
		return;
	if (lane->entry.share)
		fair_remove(&node->fair, &lane->entry);
	fds_close(&lane->input);
	fds_close(&lane->held_files);
	fetch_end(&lane->fetch);
	close_tap(lane);
	close_fd(&lane->link.fd);
	if (state == LANE_ENDED)
		close_fd(&lane->control.fd);
}

static void send_result(struct node *node, struct pulled_lane *lane, const struct step_report *report,
			const struct fds *files)
{
	if (lane->state != LANE_UNCLEAN)
		tunnel_send(lane->pulled->tunnel, WIRE_RESULT, index_of(lane), report_bytes(report), files);
	lane->pulled->owes_gone |= !report->parked && report->cleanup != CLEANUP_DONE;
	set_state(node, lane,
		  report->parked                      ? LANE_PARKED
		  : report->cleanup == CLEANUP_FAILED ? LANE_UNCLEAN
						      : LANE_ENDED,
		  report->parked ? report->parked_bytes : 0);
}

/* For a step that has no sandbox yet. A session's files go back with it. */
static void refuse(struct node *node, struct pulled_lane *lane, const struct step_report *report)
{
	struct fds saved = FDS_NONE;

	if (lane->spec.session_bytes)
		saved.at[RESULT_FD_SAVED] = lane->input.at[STEP_FD_ARTEFACT];
	send_result(node, lane, report, &saved);
}

static int watch(const struct node *node, struct watch *watched)
{
	return epoll_ctl(node->epoll_fd, EPOLL_CTL_ADD, watched->fd, &(struct epoll_event){EPOLLIN, {watched}});
}

/* The keeper holds back what we do not read, so output is read only as fast as the gateway takes it. */
static void pace_tap(const struct node *node, struct pulled_lane *lane)
{
	bool wanted = tunnel_is_idle(lane->pulled->tunnel);

	if (lane->tap.fd < 0 || wanted == lane->tap_watched)
		return;
	lane->tap_watched = wanted;
	if ((wanted ? watch(node, &lane->tap) : epoll_ctl(node->epoll_fd, EPOLL_CTL_DEL, lane->tap.fd, NULL)) < 0)
		close_tap(lane);
}

/* Follows each event. A pulled step lasts until its sandboxes are known to be gone, so that WIRE_GONE is the truth. */
static void settle(struct node *node, struct pulled_step *pulled)
{
	bool broken = pulled->tunnel->broken, over = broken || (pulled->lane_count && tunnel_is_idle(pulled->tunnel));

	FOR_LANES (lane, pulled) {
		if (broken && lane->control.fd >= 0)
			shutdown(lane->control.fd, SHUT_WR);
		else if (broken || (pulled->lane_count && index_of(lane) >= pulled->lane_count))
			set_state(node, lane, LANE_ENDED, 0);
		pace_tap(node, lane);
		over = over && lane->state == LANE_ENDED;
	}
	if (!over)
		return;
	queue_answer(&node->broker, pulled->receipt, QUEUE_DONE);
	if (broken || pulled->owes_gone)
		tunnel_signal(pulled->tunnel, WIRE_GONE, 0, (struct bytes){0});
	node->greeted -= !pulled->lane_count;
	tunnel_close(pulled->tunnel);
	LIST_REMOVE(pulled, link);
	free(pulled);
}

void pulled_step_open(struct node *node, const struct wire_ticket *ticket, const char *receipt)
{
	struct wire_head head = {.gateway = ticket->gateway};
	struct pulled_step *pulled = calloc(1, sizeof *pulled);

	randombytes_buf(&head.tunnel, sizeof head.tunnel);
	memcpy(head.node, node->name, sizeof head.node);
	if (!pulled || !(pulled->tunnel = tunnel_open(&node->tunnels, &head, node->gateway_subject, pulled))) {
		free(pulled);
		return;
	}
	snprintf(pulled->receipt, sizeof pulled->receipt, "%s", receipt);
	FOR_LANES (lane, pulled)
		*lane = (struct pulled_lane){
			.pulled = pulled,
			.input = FDS_NONE,
			.fetch = {.cache = &node->tests,
				  .tunnel = pulled->tunnel,
				  .lane = (unsigned)(lane - pulled->lanes)},
			.control = {lane, -1},
			.tap = {lane, -1},
			.link = {lane, -1},
			.held_files = FDS_NONE,
		};
	LIST_INSERT_HEAD(&node->steps, pulled, link);
	node->greeted++;
	tunnel_send(pulled->tunnel, WIRE_HELLO, 0, (struct bytes){(const char *)&ticket->id, sizeof ticket->id}, NULL);
}

/* Turns the gateway's step into this machine's, in lane->spec and lane->input. */
static int translate(const struct node *node, struct pulled_lane *lane, const struct wire_order *order,
		     struct packet *packet, struct error *err)
{
	const struct language *language = language_find(&node->config->languages, order->language);
	struct toolchain toolchain;
	int tap[2];

	lane->spec = order->order.spec;
	lane->input.at[STEP_FD_PARCEL] = take_fd(&packet->files.at[STEP_FD_PARCEL]);
	lane->input.at[STEP_FD_ARTEFACT] = take_fd(&packet->files.at[STEP_FD_ARTEFACT]);
	if (!language)
		return error_set(err, 0, "the executor %s does not know the language", node->name);
	if (toolchain_find(node->config, language, &toolchain, err) < 0 ||
	    command_complete(node->config, lane->input.at[STEP_FD_PARCEL], lane->spec.input_bytes, err) < 0)
		return -1;
	lane->spec.language = (uint32_t)(language - node->config->languages.at);
	lane->spec.revision = toolchain.revision;
	if (io_seal(lane->input.at[STEP_FD_PARCEL]) < 0 ||
	    (lane->input.at[STEP_FD_ARTEFACT] >= 0 && io_seal(lane->input.at[STEP_FD_ARTEFACT]) < 0) ||
	    (order->has_tap && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, tap) < 0))
		return error_set(err, errno, "prepare the step on %s", node->name);
	if (order->has_tap) {
		lane->tap.fd = tap[0];
		lane->input.at[STEP_FD_TAP] = tap[1];
	}
	return 0;
}

static int enqueue(struct node *node, struct pulled_lane *lane, struct error *err)
{
	struct share *share = fair_claim(&node->fair, lane->spec.account, 0, true);

	if (!share)
		return error_set(err, ENOMEM, "queue the step on %s", node->name);
	fair_enqueue(share, &lane->entry, max64(0, lane->spec.memory_bytes));
	fair_unclaim(&node->fair, share);
	return 0;
}

static void start(struct node *node, struct pulled_lane *lane)
{
	struct step_report failure = report_unmeasured(STEP_NOT_RUN);

	fair_admit(&node->fair, &lane->entry);
	lane->spec.gpu = lane->entry.gpu;
	lane->control.fd =
		executor_start(&node->spawner, &(struct relay_step){.spec = lane->spec}, &lane->input, &failure.fault);
	if (lane->control.fd >= 0 && watch(node, &lane->control) < 0) {
		error_set(&failure.fault, errno, "watch a sandbox");
		close_fd(&lane->control.fd);
	}
	if (lane->control.fd < 0) {
		refuse(node, lane, &failure);
		return;
	}
	fds_close(&lane->input);
	set_state(node, lane, LANE_RUNNING, 0);
}

void pulled_step_start_due(struct node *node)
{
	for (struct fair_entry *entry; node->queued && (entry = fair_next(&node->fair));) {
		struct pulled_step *pulled =
			((struct pulled_lane *)((char *)entry - offsetof(struct pulled_lane, entry)))->pulled;

		FOR_LANES (lane, pulled)
			if (lane->state == LANE_QUEUED)
				start(node, lane);
		settle(node, pulled);
	}
}

/* A lone step's other end is ours, if it has a caller to send to. */
static bool make_link(const struct node *node, struct pulled_step *pulled, int link[2])
{
	struct pulled_lane *first = pulled->lanes;

	if (pulled->lane_count == 1 && (!first->spec.link_to_caller || first->state == LANE_ENDED))
		return true;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link) < 0)
		return false;
	first->link.fd = pulled->lane_count == 1 ? link[1] : -1;
	return first->link.fd < 0 || watch(node, &first->link) == 0;
}

/* A pair is queued only when both have come with all their files, and then starts as one. */
static void queue_lanes(struct node *node, struct pulled_step *pulled)
{
	struct step_report failure = report_unmeasured(STEP_NOT_RUN);
	int link[2] = {-1, -1};

	if (pulled->started < pulled->lane_count || pulled->lanes[0].state == LANE_FETCHING ||
	    pulled->lanes[1].state == LANE_FETCHING)
		return;
	bool linked = make_link(node, pulled, link);

	if (!linked)
		error_set(&failure.fault, errno, "link a sandbox");
	for (struct pulled_lane *lane = pulled->lanes; lane < pulled->lanes + pulled->lane_count; lane++) {
		lane->input.at[STEP_FD_LINK] = link[index_of(lane)];
		if (lane->state == LANE_ENDED) {
			fds_close(&lane->input);
		} else if (!linked || enqueue(node, lane, &failure.fault) < 0) {
			refuse(node, lane, &failure);
		} else {
			lane->entry.needs_gpu = lane->spec.gpu;
			set_state(node, lane, LANE_QUEUED, 0);
		}
	}
}

/* `status` is as the functions of fetch.h return it. */
static void after_fetch(struct node *node, struct pulled_lane *lane, int status, const struct step_report *failure)
{
	if (status < 0)
		refuse(node, lane, failure);
	else
		set_state(node, lane, status ? LANE_FETCHED : LANE_FETCHING, 0);
	queue_lanes(node, lane->pulled);
}

/* A piece may have crossed the result of a step that was cancelled. */
static void take_piece(struct node *node, struct pulled_lane *lane, const struct packet *packet)
{
	struct step_report failure = report_unmeasured(STEP_NOT_RUN);

	if (lane->state == LANE_FETCHING)
		after_fetch(node, lane, fetch_take_piece(&lane->fetch, packet, &lane->input, &failure.fault), &failure);
}

static bool take_start(struct node *node, struct pulled_lane *lane, const struct wire_order *order,
		       struct packet *packet)
{
	struct pulled_step *pulled = lane->pulled;
	struct step_report failure = report_unmeasured(STEP_NOT_RUN);

	if (index_of(lane) != pulled->started++ || index_of(lane) >= order->lanes ||
	    (pulled->lane_count && pulled->lane_count != order->lanes))
		return false;
	node->greeted -= !pulled->lane_count;
	pulled->lane_count = order->lanes;
	int status = translate(node, lane, order, packet, &failure.fault);

	if (status == 0)
		status = fetch_begin(&lane->fetch, order, &lane->input, &failure.fault);
	after_fetch(node, lane, status, &failure);
	return true;
}

/* A keeper that cannot be reached has gone, and its last report is then this call's. */
static void take_call(struct node *node, struct pulled_lane *lane, const struct wire_order *order,
		      struct packet *packet)
{
	struct step_report failure = report_unmeasured(STEP_NOT_RUN);

	if (translate(node, lane, order, packet, &failure.fault) < 0 || enqueue(node, lane, &failure.fault) < 0) {
		failure.parked = true;
		failure.parked_bytes = lane->parked_bytes;
		send_result(node, lane, &failure, NULL);
		return;
	}
	struct step_order call = {.kind = ORDER_CALL, .spec = lane->spec};

	fair_admit(&node->fair, &lane->entry);
	set_state(node, lane, LANE_RUNNING, 0);
	if (message_send(lane->control.fd, &call, sizeof call, &lane->input) < 0)
		shutdown(lane->control.fd, SHUT_WR);
	fds_close(&lane->input);
}

static void end_link(struct node *node, struct pulled_lane *lane)
{
	close_fd(&lane->link.fd);
	if (lane->held.kind && lane->state == LANE_RUNNING)
		send_result(node, lane, &lane->held, &lane->held_files);
}

/* Nothing more is read until the gateway has passed this on, so a slow caller holds the job back. */
static void take_link(struct node *node, struct pulled_lane *lane)
{
	static char bytes[WIRE_PIECE_BYTES];
	auto_fds struct fds piece = FDS_NONE;
	ssize_t size = recv(lane->link.fd, bytes, sizeof bytes, MSG_DONTWAIT);

	if (size == 0 || (size < 0 && errno != EAGAIN))
		end_link(node, lane);
	if (size <= 0)
		return;
	if ((piece.at[0] = io_memfd("piece")) < 0 || io_write_all(piece.at[0], bytes, (size_t)size) < 0 ||
	    epoll_ctl(node->epoll_fd, EPOLL_CTL_DEL, lane->link.fd, NULL) < 0)
		lane->pulled->tunnel->broken = true;
	else
		tunnel_send(lane->pulled->tunnel, WIRE_SENT, index_of(lane), (struct bytes){0}, &piece);
}

static void cancel(struct node *node, struct pulled_lane *lane, bool keep_files)
{
	struct step_order order = {.kind = ORDER_CANCEL};
	struct step_report cancelled = report_unmeasured(STEP_CANCELLED);

	if (lane->held.kind)
		lane->held.end = STEP_CANCELLED;
	end_link(node, lane);
	if (lane->state == LANE_FETCHING)
		after_fetch(node, lane, -1, &cancelled);
	else if (lane->state == LANE_FETCHED || lane->state == LANE_QUEUED)
		refuse(node, lane, &cancelled);
	else if (lane->control.fd >= 0 &&
		 (!keep_files || message_send(lane->control.fd, &order, sizeof order, NULL) < 0))
		shutdown(lane->control.fd, SHUT_WR);
}

/* An order may have crossed the step's last result, and then has nothing to act on. */
static bool take_order(struct node *node, struct pulled_lane *lane, struct packet *packet)
{
	struct wire_order order = {0};

	if (packet->kind != WIRE_CLOSE && !wire_read_order((struct bytes){packet->body, packet->body_size}, &order))
		return false;
	if (packet->kind == WIRE_START)
		return take_start(node, lane, &order, packet);
	if (packet->kind == WIRE_CLOSE || order.order.kind == ORDER_CANCEL)
		cancel(node, lane, packet->kind != WIRE_CLOSE);
	else if (order.order.kind == ORDER_CALL && lane->state == LANE_PARKED)
		take_call(node, lane, &order, packet);
	else if (order.order.kind == ORDER_EVICT)
		pulled_step_evict(lane->pulled);
	return lane->state != LANE_EMPTY;
}

static bool take_packet(struct node *node, struct pulled_step *pulled, struct packet *packet)
{
	struct pulled_lane *lane = &pulled->lanes[packet->lane];

	switch (packet->kind) {
	case WIRE_PIECE:
		take_piece(node, lane, packet);
		return true;
	case WIRE_MORE:
		return lane->link.fd < 0 || watch(node, &lane->link) == 0;
	case WIRE_NO_MORE:
		end_link(node, lane);
		return true;
	default:
		return take_order(node, lane, packet);
	}
}

void pulled_step_take_frame(struct node *node, struct pulled_step *pulled, const struct frame *frame)
{
	struct packet *packet = frame->head.kind == WIRE_RESET ? NULL : tunnel_take(pulled->tunnel, frame);

	if (frame->head.kind == WIRE_RESET || (packet && !take_packet(node, pulled, packet)))
		pulled->tunnel->broken = true;
	packet_free(packet);
	settle(node, pulled);
}

static void take_usage(struct pulled_lane *lane, const struct step_report *report)
{
	struct pulled_lane *partner = &lane->pulled->lanes[!index_of(lane)];
	struct step_order credit = {.kind = ORDER_CREDIT, .waited_us = report->waited_us - lane->credited_us};
	int64_t now_us = clock_now_us();

	/* Here and not at the gateway, so that no delay in the network can cost a program its time. */
	if (partner->state == LANE_RUNNING && credit.waited_us > 0)
		message_send(partner->control.fd, &credit, sizeof credit, NULL);
	lane->credited_us = report->waited_us;
	bool is_news = report->busy != lane->was_busy || (report->busy && report->cpu_us < YOUNG_CPU_US) ||
		       now_us - lane->usage_sent_us >= USAGE_EVERY_US;

	if (!is_news || !tunnel_is_idle(lane->pulled->tunnel))
		return;
	lane->was_busy = report->busy;
	lane->usage_sent_us = now_us;
	tunnel_signal(lane->pulled->tunnel, WIRE_USAGE, index_of(lane), report_bytes(report));
}

static void take_result(struct node *node, struct pulled_lane *lane, struct step_report *report, struct fds *files)
{
	lane->usage_sent_us = 0;
	if (lane->link.fd >= 0 && report->cleanup == CLEANUP_DONE) {
		lane->held = *report;
		lane->held_files = *files;
		*files = FDS_NONE;
		close_fd(&lane->control.fd);
		return;
	}
	/* Its link might never end, and the caller must not take a part for the whole. */
	if (lane->link.fd >= 0) {
		report->end = STEP_NOT_RUN;
		error_set(&report->fault, 0, "the sandbox could not be removed");
	}
	send_result(node, lane, report, files);
}

static void take_report(struct node *node, struct pulled_lane *lane)
{
	auto_fds struct fds files = FDS_NONE;
	struct step_report report;
	int got = message_receive(lane->control.fd, &report, sizeof report, &files, NULL);

	if (got < 0 && errno == EAGAIN)
		return;
	/* The spawner holds the socket until it has swept, so this is the end of an unclean step, or of the spawner. */
	if (got != 1) {
		node->spawner_lost |= lane->state != LANE_UNCLEAN;
		if (lane->state == LANE_UNCLEAN)
			set_state(node, lane, LANE_ENDED, 0);
		return;
	}
	if (lane->entry.share)
		fair_update(&node->fair, &lane->entry, report.busy, report.cpu_us, report.memory_bytes);
	if (report.kind == REPORT_USAGE)
		take_usage(lane, &report);
	else
		take_result(node, lane, &report, &files);
}

static void take_tap(struct pulled_lane *lane)
{
	char message[1 + TAP_MESSAGE_BYTES];
	ssize_t size = recv(lane->tap.fd, message, sizeof message, MSG_DONTWAIT);

	if (size > 0)
		tunnel_send(lane->pulled->tunnel, WIRE_TAP, index_of(lane), (struct bytes){message, (size_t)size},
			    NULL);
	else if (size == 0 || errno != EAGAIN)
		close_tap(lane);
}

void pulled_step_take_event(struct node *node, struct watch *watched)
{
	struct pulled_lane *lane = watched->lane;

	if (watched == &lane->tap)
		take_tap(lane);
	else if (watched == &lane->link)
		take_link(node, lane);
	else
		take_report(node, lane);
	settle(node, lane->pulled);
}

void pulled_step_tick(struct node *node, struct pulled_step *pulled)
{
	bool parked = pulled->lanes[0].state == LANE_PARKED;

	tunnel_tick(pulled->tunnel, parked ? PARKED_LEASES : 1);
	/* A session that has begun can go to no other node, so its ticket has done its work. */
	queue_answer(&node->broker, pulled->receipt, parked ? QUEUE_DONE : QUEUE_IN_PROGRESS);
	if (parked)
		*pulled->receipt = '\0';
	settle(node, pulled);
}

void pulled_step_abandon(struct node *node, struct pulled_step *pulled)
{
	pulled->tunnel->broken = true;
	settle(node, pulled);
}

void pulled_step_evict(struct pulled_step *pulled)
{
	struct step_order order = {.kind = ORDER_EVICT};

	if (pulled->lanes[0].state == LANE_PARKED)
		message_send(pulled->lanes[0].control.fd, &order, sizeof order, NULL);
}
