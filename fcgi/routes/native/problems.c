/* GET and DELETE datasets/NAME/problems/ID. */
#include "core/base/clock.h"
#include "core/base/log.h"
#include "datasets/storage/collect.h"
#include "datasets/storage/show.h"
#include "fcgi/http/query.h"
#include "fcgi/http/warnings.h"
#include "fcgi/routes/native/datasets.h"
#include "fcgi/routes/native/routes.h"

#include <stdio.h>

/* What a GET asks for: the problem, or with `member` one text of one case. */
struct wanted {
	struct problem *problem;
	void (*reduce)(struct problem *problem); /* NULL for the whole of it */
	char member[16];
	size_t index;
};

static bool read_wanted(struct request *request, struct wanted *wanted)
{
	char text[32], tests[8], *end;
	int has_text = query_read(request, "text", text, sizeof text);
	int has_tests = query_read(request, "tests", tests, sizeof tests);

	if (has_tests < 0 || (has_tests && !text_among_folded(bytes_of(tests), "true false 1 0 short")))
		return work_deny(&request->work, DENIAL_INVALID, "bad_query", "tests must be true, false or short");
	if (has_tests && !text_among_folded(bytes_of(tests), "true 1"))
		wanted->reduce = text_among_folded(bytes_of(tests), "short") ? show_shorten : show_omit_tests;
	if (has_text > 0) {
		wanted->index = strtoul(text, &end, 10);
		if (end > text && *end == '.' &&
		    text_among(bytes_of(end + 1), "stdin args test expected also_accepted"))
			snprintf(wanted->member, sizeof wanted->member, "%s", end + 1);
	}
	return !has_text || *wanted->member ||
	       work_deny(&request->work, DENIAL_INVALID, "bad_query",
			 "text must be a case's index and one of its texts, as in 0.stdin");
}

static int write_wanted(void *subject, json_sink *sink, void *context, struct error *err)
{
	struct wanted *wanted = subject;

	return *wanted->member ? show_text(wanted->problem, wanted->index, wanted->member, sink, context, err)
			       : show_with_tests(wanted->problem, sink, context, err);
}

void route_problem(struct request *request)
{
	auto_problem struct problem problem = {0};
	struct wanted wanted = {.problem = &problem};
	struct work *work = &request->work;
	struct bytes name, key;
	struct error err;

	if (!datasets_read_address(request, &name, &key) || !read_wanted(request, &wanted) ||
	    !work_open_dataset(work, name, &problem))
		return;
	rows_load(&problem, key);
	if (!problem_refused(&problem) && !*wanted.member && wanted.reduce)
		wanted.reduce(&problem);
	if (!work_accepts(work, &problem))
		return;
	warnings_put(request, problem.row);
	if (reply_written(request, *wanted.member ? "application/octet-stream" : "application/json", write_wanted,
			  &wanted, &err) < 0 &&
	    work_accepts(work, &problem))
		work_deny(work, DENIAL_UNAVAILABLE, "sandbox_error", "%s", err.text);
}

void route_delete_problem(struct request *request)
{
	auto_problem struct problem problem = {0};
	struct work *work = &request->work;
	struct stored_dataset set;
	struct bytes name, key;
	struct error err;

	if (!datasets_read_address(request, &name, &key) || !work_open_dataset(work, name, &problem))
		return;
	if (!rows_find_set(&problem, &set) || set.owner == OWNER_OPERATOR) {
		if (work_accepts(work, &problem))
			work_deny(work, DENIAL_FORBIDDEN, "not_owner", "The dataset '%s' is the operator's",
				  problem.dataset.name);
		return;
	}
	if (!work_found(work, dataset_remove_entry(work->store, set.owner, set.name, key, &err), &err, "problem"))
		return;
	if (collect_unused(work->config, work->store, SECOND_US, &err) < 0)
		log_line("%s", err.text);
	reply_json(request, 200, json_pair("deleted", json_text(key)));
}
