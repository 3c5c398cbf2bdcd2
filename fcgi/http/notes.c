/* The notes of notes.h, for a client that cannot add a field to its body: in a header, or else in its URL. */
#include "fcgi/execution/notes.h"
#include "fcgi/fields/labels.h"
#include "fcgi/http/admit.h"
#include "fcgi/http/query.h"

static int take_label(const char *key, const char *value, void *labels, struct error *err)
{
	const char *broken = labels_set(labels, bytes_of(key), bytes_of(value));

	return broken ? error_set(err, 0, "%s", broken) : 0;
}

static bool read_labels(struct request *request)
{
	const char *header = request_param(request, "HTTP_PROCTOR_LABELS"), *broken;
	struct work *work = &request->work;
	struct error err;

	if (!*header && !*request_param(request, "QUERY_STRING"))
		return true;

	auto_json json_object *labels = json_object_new_object();

	if (query_each(request, "label.", take_label, labels, &err) < 0)
		return work_deny(work, DENIAL_INVALID, "bad_labels", "The query's labels cannot be used: %s", err.text);
	if ((broken = labels_parse(labels, bytes_of(header))))
		return work_deny(work, DENIAL_INVALID, "bad_labels", "Proctor-Labels cannot be used: %s", broken);
	work->notes.subject.labels = labels_text(&work->validation.arena, labels);
	return true;
}

static bool read_keep(struct request *request)
{
	const char *header = request_param(request, "HTTP_PROCTOR_KEEP");
	char in_query[16] = "";
	bool is_readable = query_read(request, "keep", in_query, sizeof in_query) >= 0;
	const char *word = *header ? header : in_query;

	return (is_readable && (!*word || notes_take_keep(&request->work.notes, bytes_of(word)))) ||
	       work_deny(&request->work, DENIAL_INVALID, "bad_keep", "%s is none, failures or all",
			 *header && is_readable ? "Proctor-Keep" : "The query's keep");
}

bool notes_admit(struct request *request)
{
	if (!read_labels(request) || !read_keep(request))
		return false;
	notes_read(&request->work, &request->work.notes, request->body, "");
	return true;
}
