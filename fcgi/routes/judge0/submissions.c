/* Creating, reading, listing and deleting submissions. They live in the background queue. */
#include "core/base/clock.h"
#include "fcgi/execution/notes.h"
#include "fcgi/routes/judge0/perform.h"
#include "fcgi/routes/judge0/routes.h"
#include "fcgi/routes/judge0/view.h"

#define MOST_IN_BATCH 20
#define USUAL_PAGE 20
#define MOST_IN_PAGE 1000
/* Less than nginx waits for a silent reply. */
#define LONGEST_WAIT_US (3000 * SECOND_US)
#define NOT_UTF8(subject)                                                                                              \
	"some attributes for " subject " cannot be converted to UTF-8, use base64_encoded=true query parameter"

/* The routes check a submission themselves, since they answer in Judge0's words. */
static int64_t checked_already(__attribute__((unused)) struct work *work, __attribute__((unused)) json_object *body)
{
	return 1;
}

static json_object *callback_body(struct work *work, const struct submission *submission)
{
	auto_view struct view view = {.work = work, .in_base64 = true};

	view_choose(&view, TEXT(""), &(struct buffer){0});
	return view_show(&view, submission);
}

const struct submission_kind judge0_kind = {
	.name = "judge0/submissions",
	.perform = judge0_perform,
	.check = checked_already,
	.keeps_request = true,
	.callback_method = "PUT",
	.callback_body = callback_body,
	.callback_takes_any_status = true,
};

int64_t judge0_most_in_batch(const struct work *work)
{
	return min64(min64(MOST_IN_BATCH, work->config->max_batch_size),
		     work->caller.account.max_batch_size ?: MOST_IN_BATCH);
}

static bool check_batch_size(struct request *request, size_t count)
{
	int64_t most = judge0_most_in_batch(&request->work);

	if (count == 0)
		return params_refuse(request, "there should be at least one submission in a batch");
	return count <= (size_t)most ||
	       params_refuse(request, "number of submissions in a batch should be less than or equal to %lld",
			     (long long)most);
}

/* Reads the parameters, and of them `fields` and `base64_encoded`. */
static bool read_view(struct request *request, struct view *view)
{
	auto_buffer struct buffer unknown = {0};

	if (!params_read(request))
		return false;
	view->work = &request->work;
	view->in_base64 = params_is_true(request, "base64_encoded");
	return view_choose(view, params_text(request, "fields"), &unknown) ||
	       params_refuse(request, "invalid fields: [%s]", buffer_bytes(&unknown).data);
}

/* Returns NULL and fills *order, whose body the caller frees; or returns the errors. */
static json_object *read_order(struct request *request, json_object *body, struct order *order)
{
	struct attributes attributes;
	json_object *errors =
		attributes_read(&request->work, body, params_is_true(request, "base64_encoded"), &attributes);

	if (errors)
		return errors;
	*order = (struct order){.body = attributes_write(&attributes), .callback = attributes.callback};
	json_object_object_foreach (body, name, value)
		if (notes_are_named(name))
			json_object_object_add(order->body, name, json_object_get(value));
	return NULL;
}

static bool submit(struct work *work, struct order *orders, size_t count)
{
	bool stored = (!work->validation.arena.failed || work_out_of_memory(work)) &&
		      submission_submit(work, &judge0_kind, orders, count, NULL);

	for (size_t i = 0; i < count; i++)
		json_release(&orders[i].body);
	return stored;
}

/* The wait can end before the submission has, when the service is stopping. Its token then lets the client go on. */
static void reply_when_done(struct request *request, struct view *view, const char *id)
{
	auto_submission struct submission submission = {0};

	/* Others' large requests should not wait for this one's program. */
	json_release(&request->body);
	arena_free(&request->work.validation.arena);
	budget_try(&request->work.held, 0);
	int found = submission_find(&request->work, id, LONGEST_WAIT_US, view->parts | SUBMISSION_INSIST, &submission);

	if (found == 0)
		params_not_found(request);
	if (found <= 0)
		return;
	json_object *reply = view_show(view, &submission);
	bool is_whole = reply && submission_is_finished(&submission);

	reply = reply ?: json_pair("error", json_word(NOT_UTF8("this submission")));
	if (!is_whole)
		json_put(reply, "token", view_token(id));
	reply_json(request, 201, reply);
}

void judge0_route_create(struct request *request)
{
	auto_view struct view view = {0};
	struct order order;

	if (!read_view(request, &view))
		return;
	json_object *errors = read_order(request, request->body, &order);

	if (errors)
		reply_json(request, 422, errors);
	else if (!submit(&request->work, &order, 1))
		return;
	else if (params_is_true(request, "wait"))
		reply_when_done(request, &view, order.id);
	else
		reply_json(request, 201, json_pair("token", view_token(order.id)));
}

void judge0_route_create_batch(struct request *request)
{
	if (!params_read(request))
		return;
	json_object *bodies = json_object_object_get(request->body, "submissions");
	struct order orders[MOST_IN_BATCH];
	size_t places[MOST_IN_BATCH], count = 0;

	if (!check_batch_size(request, json_length(bodies)))
		return;
	auto_json json_object *reply = json_object_new_array();

	notes_read(&request->work, &request->work.notes, request->body, "");
	for (size_t i = 0; i < json_length(bodies); i++) {
		json_object *errors = read_order(request, json_object_array_get_idx(bodies, i), &orders[count]);

		json_object_array_add(reply, errors);
		if (!errors)
			places[count++] = i;
	}
	if (count && !submit(&request->work, orders, count))
		return;
	for (size_t i = 0; i < count; i++)
		json_object_array_put_idx(reply, places[i], json_pair("token", view_token(orders[i].id)));
	reply_json(request, count ? 201 : 422, json_object_get(reply));
}

/* As submission_find(), for a submission that came by this protocol. */
static int find(struct view *view, const char *id, struct submission *submission)
{
	int found = submission_find(view->work, id, 0, view->parts, submission);

	return found > 0 && strcmp(submission->state.kind, judge0_kind.name) != 0 ? 0 : found;
}

/* The one that the path names. False after answering or refusing the request. */
static bool find_named(struct request *request, struct view *view, struct submission *submission)
{
	char id[EXECUTION_ID_SIZE];
	int found = submission_id_from_uuid(bytes_of(request->argument), id) ? find(view, id, submission) : 0;

	if (found == 0)
		params_not_found(request);
	return found > 0;
}

void judge0_route_show(struct request *request)
{
	auto_submission struct submission submission = {0};
	auto_view struct view view = {0};

	if (!read_view(request, &view) || !find_named(request, &view, &submission))
		return;
	json_object *reply = view_show(&view, &submission);

	if (reply)
		reply_json(request, 200, reply);
	else
		params_refuse(request, NOT_UTF8("this submission"));
}

void judge0_route_delete(struct request *request)
{
	auto_submission struct submission submission = {0};
	auto_view struct view view = {0};

	if (!read_view(request, &view) || !find_named(request, &view, &submission))
		return;
	/* Then nothing can keep the client from getting what it has deleted. */
	view.in_base64 = true;
	if (!submission_is_finished(&submission)) {
		enum judge0_status status = judge0_status_of(submission.state.status, 0);

		params_refuse(request, "submission cannot be deleted because its status is %d (%s)", (int)status,
			      judge0_status_name(status));
	} else if (submission_delete(&request->work, submission.state.id)) {
		reply_json(request, 200, view_show(&view, &submission));
	}
}

/* Adds one to the list. One that the account lacks, as it does that of a NULL id, is null or is left out. False after
 * answering or refusing the request. */
static bool add_shown(struct request *request, struct view *view, const char *id, bool keeps_place, json_object *list)
{
	auto_submission struct submission submission = {0};
	struct work *work = &request->work;

	if (json_length(list) && work->held.bytes > budget_bytes(work->config))
		return work_deny(work, DENIAL_TOO_LARGE, "result_too_large",
				 "These submissions are too large for one reply; ask for fewer, or for fewer fields");

	int found = id ? find(view, id, &submission) : 0;
	json_object *shown = found > 0 ? view_show(view, &submission) : NULL;

	if (found > 0 && !shown)
		return params_refuse(request, NOT_UTF8("one or more submissions"));
	if (shown || keeps_place)
		json_object_array_add(list, shown);
	return found >= 0;
}

void judge0_route_show_batch(struct request *request)
{
	auto_json json_object *list = json_object_new_array();
	auto_view struct view view = {0};
	const char *header = request_param(request, "HTTP_TOKENS");
	char id[EXECUTION_ID_SIZE];
	size_t count = 0;

	if (!read_view(request, &view))
		return;
	struct bytes tokens = text_trim(*header ? bytes_of(header) : params_text(request, "tokens"));

	for (struct bytes rest = tokens; rest.size; rest = text_after(rest, ","))
		count++;
	if (!check_batch_size(request, count))
		return;
	for (struct bytes rest = tokens; rest.size; rest = text_after(rest, ",")) {
		bool is_token = submission_id_from_uuid(text_trim(text_before(rest, ",")), id);

		if (!add_shown(request, &view, is_token ? id : NULL, true, list))
			return;
	}
	reply_json(request, 200, json_pair("submissions", json_object_get(list)));
}

static bool read_count(struct request *request, const char *name, int64_t least, int64_t most, int64_t *count)
{
	struct bytes text = params_text(request, name);

	if (text.size)
		*count = strtoll(text.data, NULL, 10);
	return (*count >= least && *count <= most) ||
	       params_refuse(request, "invalid %s: %lld", name, (long long)*count);
}

static json_object *describe_page(int64_t page, int64_t size, int64_t total)
{
	int64_t pages = max64(size ? (total + size - 1) / size : 1, 1);
	json_object *meta = json_pair("current_page", json_object_new_int64(page));

	json_put(meta, "next_page", page < pages ? json_object_new_int64(page + 1) : NULL);
	json_put(meta, "prev_page", page > 1 ? json_object_new_int64(page - 1) : NULL);
	json_put(meta, "total_pages", json_object_new_int64(pages));
	json_put(meta, "total_count", json_object_new_int64(total));
	return meta;
}

void judge0_route_list(struct request *request)
{
	auto_json json_object *list = json_object_new_array();
	auto_buffer struct buffer ids = {0};
	auto_view struct view view = {0};
	struct work *work = &request->work;
	int64_t account = work->caller.account.id, page = 1, size = USUAL_PAGE, total = 0;
	struct error err;

	if (!read_view(request, &view) || !read_count(request, "page", 1, INT32_MAX, &page) ||
	    !read_count(request, "per_page", 0, MOST_IN_PAGE, &size))
		return;
	int status = submissions_list(work->store, account, judge0_kind.name, (page - 1) * size, size, &ids, &err);

	if (!work_stored(work, status, &err) ||
	    !work_stored(work, submissions_count(work->store, account, judge0_kind.name, &total, &err), &err))
		return;
	for (size_t at = 0; at < ids.size; at += EXECUTION_ID_SIZE)
		if (!add_shown(request, &view, ids.data + at, false, list))
			return;
	json_object *reply = json_pair("submissions", json_object_get(list));

	json_put(reply, "meta", describe_page(page, size, total));
	reply_json(request, 200, reply);
}
