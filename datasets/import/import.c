#include "datasets/import/import.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "datasets/classes/catalog.h"
#include "datasets/import/mark.h"
#include "datasets/judge/stored.h"

#include <stdio.h>

/* Rows whose tests are large fill a batch slowly, and an interruption loses the batch. */
#define COMMIT_EVERY_US (SECOND_US / 2)

static int64_t owner_of(const struct import *import)
{
	return import->account ? import->account->id : OWNER_OPERATOR;
}

/* Returns the number of its rows, which is 0 if the owner has no such set; or -1. */
static int64_t find_own(const struct import *import, struct stored_dataset *set, struct error *err)
{
	int found = dataset_find(import->store, owner_of(import), import->dataset.name, set, err);

	if (found > 0 && set->owner == owner_of(import))
		return set->row_count;
	*set = (struct stored_dataset){0};
	return found < 0 ? error_coded(err, EIO) : 0;
}

bool import_renames_columns(const struct import *import)
{
	return import->renames && *import->renames;
}

/* With these, the same files make other problems. */
static bool has_choices(const struct import *import)
{
	return (import->environment && *import->environment) || (import->command && *import->command) ||
	       import_renames_columns(import);
}

static int begin_draft(struct import *import, struct error *err)
{
	auto_buffer struct buffer key = {0};

	if (import->resumable)
		buffer_printf(&key, "%s %lld %d %d %s %s", import->set.sha256, (long long)import->part_count,
			      import->mode, import->skip_bad, import->type ?: "", import->columns.may_drop ?: "");
	if (import->resumable && has_choices(import))
		buffer_printf(&key, " %s %s", import->environment ?: "", import->command ?: "");
	if (import->resumable && import_renames_columns(import))
		buffer_printf(&key, " %s", import->renames);
	if (writer_begin(&import->writer, import->config, import->store, import->account, import->dataset.name,
			 buffer_bytes(&key), err) < 0)
		return error_coded(err, err->code ?: EIO);
	import->resumed = import->writer.draft.mark.size;
	import->committed_us = clock_now_us();
	return import->resumed ? mark_read(import, buffer_bytes(&import->writer.draft.mark), err) : 0;
}

int import_begin(struct import *import, struct error *err)
{
	struct stored_dataset old;

	import->part_name = "";
	if (row_choose_dataset(&import->dataset, import->name, import->type, err) < 0)
		return -1;
	if (!import->store)
		return 0;
	if (find_own(import, &old, err) < 0)
		return -1;

	const struct dataset_class *class = import->dataset.class;

	if (import->mode != DRAFT_REPLACE && old.id && strcmp(old.sha256, import->set.sha256) == 0 &&
	    !has_choices(import) &&
	    (!class || strcmp(class->type, old.type) == 0 ||
	     (!import->type && strcmp(old.type, DATASET_NATIVE_TYPE) == 0))) {
		import->had_already = true;
		import->set = old;
		return 0;
	}
	if (import->mode == DRAFT_CREATE && old.id) {
		error_set(err, 0, "'%s' exists already, with other rows: add --replace to replace it", import->name);
		return error_coded(err, EEXIST);
	}
	/* Rows that have only their number for an id must not take the place of an earlier file's. */
	if (import->mode == DRAFT_ADD && (import->at.index = draft_next_number(import->store, &old, err)) < 0)
		return error_coded(err, EIO);
	return begin_draft(import, err);
}

static bool writes(const struct import *import)
{
	return import->writer.draft.id;
}

static int commit(struct import *import, struct error *err)
{
	auto_json json_object *mark = writes(import) ? mark_of(import) : NULL;

	if (mark && writer_commit(&import->writer, bytes_of(json_object_to_json_string(mark)), err) < 0)
		return error_coded(err, err->code ?: EIO);
	import->committed_us = clock_now_us();
	return 0;
}

int import_go_on(struct import *import, struct error *err)
{
	if (!import->hooks.going_on || import->hooks.going_on(import->hooks.context, import))
		return 0;
	return error_set(err, ECANCELED, "go on with the import");
}

static int count_row(struct import *import, struct error *err)
{
	import->at.row++;
	import->at.index++;
	if ((writer_is_full(&import->writer) || clock_now_us() - import->committed_us > COMMIT_EVERY_US) &&
	    commit(import, err) < 0)
		return -1;
	return import_go_on(import, err);
}

static void list(json_object **array, const char *part_name, struct bytes text)
{
	auto_buffer struct buffer line = {0};

	*array = *array ?: json_object_new_array();
	buffer_printf(&line, "%s%s%.*s", part_name, *part_name ? ": " : "", (int)text.size, text.data);
	if (*array && json_length(*array) < IMPORT_MOST_LISTED)
		json_object_array_add(*array, json_text(buffer_bytes(&line)));
}

void import_leave_out(struct import *import, struct bytes path)
{
	/* An archive names them before its first row, each time that it is read. */
	if (!import->at.row)
		list(&import->left_out, import->part_name, path);
}

int import_bad_row(struct import *import, const struct error *why, struct error *err)
{
	if (!import->skip_bad) {
		*err = *why;
		return -1;
	}
	import->skipped_count++;
	list(&import->skipped, import->part_name, bytes_of(why->text));
	return count_row(import, err);
}

static void store_row(struct import *import, struct problem *problem, const struct arrival *arrival,
		      struct stored_row *stored, struct error *err)
{
	bool is_native = problem->dataset.class == catalog_class(TEXT(DATASET_NATIVE_TYPE));

	/* Only now, since the cases may have been JSON text. */
	if (is_native && !arrival->has_blobs)
		stored_forget(json_object_object_get(problem->row, "cases"));
	stored->origin = import->part_count > 1 ? text_fill(&problem->arena, "{}: {}", bytes_of(import->part_name),
							    bytes_of(arrival->place))
							  .data
						: arrival->place;
	if (!writes(import) || writer_add(&import->writer, stored, is_native ? problem->row : NULL, err) == 0)
		import->added++;
	else if (err->code == EEXIST)
		problem_refuse(problem, REFUSAL_ROW, "field 'id': '%.*s' is also the id of %s", SHOWN(stored->key),
			       err->text);
	else
		problem_refuse(problem, REFUSAL_FAULT, "%s", err->text);
}

static void add_cases(struct import *import, struct problem *problem, struct bytes key, struct error *err)
{
	int found = writes(import) ? writer_add_cases(&import->writer, key, problem_value(problem, "cases"), err) : 1;

	if (found < 0)
		problem_refuse(problem, err->code == E2BIG ? REFUSAL_ROW : REFUSAL_FAULT, "%s", err->text);
	else if (!found)
		problem_refuse(problem, REFUSAL_ROW, "it adds tests to the problem '%.*s', which no earlier file has",
			       SHOWN(key));
}

/* Tests for an earlier problem are checked as a problem of their own. */
static bool recast_more_cases(json_object *row)
{
	json_object *cases = json_object_get(json_object_object_get(row, "more_cases"));

	if (!cases)
		return false;
	json_object_object_del(row, "more_cases");
	json_put(row, "cases", cases);
	json_put(row, "prompt", json_word(""));
	return true;
}

int import_row(struct import *import, const struct arrival *arrival, struct error *err)
{
	const struct dataset_class *native = catalog_class(TEXT(DATASET_NATIVE_TYPE));
	auto_problem struct problem problem = {import->config, .dataset = import->dataset,
					       .row = json_object_get(arrival->row), .has_blobs = arrival->has_blobs,
					       .blob_owner = owner_of(import)};
	/* The converter names the columns of the file. These are its own. */
	auto_columns struct columns converted = {0};
	bool adds_cases = arrival->converted && recast_more_cases(problem.row);
	struct stored_row stored;
	struct error why;

	if (arrival->converted || arrival->has_blobs) {
		/* A class that only the name stands for gives way, so that BigCodeBench can be `bigcodebench`. */
		if (problem.dataset.class && problem.dataset.class != native && (import->added || import->type))
			return error_set(err, 0, "%s: it cannot be in one dataset with rows of %s", arrival->place,
					 problem.dataset.class->type);
		problem.dataset.class = native;
	}
	row_check(&problem, arrival->converted ? &converted : &import->columns, arrival->text, &stored);
	*err = (struct error){0};
	if (!problem_refused(&problem) && adds_cases)
		add_cases(import, &problem, stored.key, err);
	else if (!problem_refused(&problem))
		store_row(import, &problem, arrival, &stored, err);
	if (!problem_refused(&problem)) {
		import->dataset = problem.dataset;
		return count_row(import, err);
	}
	error_set(&why, 0, "%s: %s", arrival->place, problem.why.text);
	if (problem.refusal != REFUSAL_FAULT)
		return import_bad_row(import, &why, err);
	why.code = err->code ?: EIO;
	*err = why;
	return -1;
}

bool import_would_take(const struct import *import, const struct record *record)
{
	auto_problem struct problem problem = {import->config, .dataset = import->dataset,
					       .row = json_object_get(record->object)};
	auto_columns struct columns columns = {.may_drop = import->columns.may_drop};

	row_check(&problem, &columns, record->text, &(struct stored_row){0});
	return !problem_refused(&problem);
}

int import_end_part(struct import *import, struct error *err)
{
	import->at.part++;
	import->at.row = import->permille = 0;
	return commit(import, err);
}

int import_publish(struct import *import, struct error *err)
{
	struct stored_dataset *set = &import->set, live;
	int64_t before, after;

	if (import->had_already)
		return 0;
	if (!import->added && import->skipped_count)
		return error_set(err, 0, "every row is bad. The first is %s",
				 json_object_get_string(json_object_array_get_idx(import->skipped, 0)));
	if (!import->added)
		return error_set(err, 0, "%s%sit has no rows", set->source, *set->source ? ": " : "");
	snprintf(set->type, sizeof set->type, "%s", import->dataset.class->type);
	if ((before = find_own(import, &live, err)) < 0)
		return -1;
	if (writer_publish(&import->writer, set, import->mode, err) < 0)
		return error_coded(err, err->code == EINVAL ? EEXIST : err->code ?: EIO);
	if ((after = find_own(import, set, err)) < 0)
		return -1;
	import->replaced = max64(0, before + import->added - after);
	return 0;
}

void import_fail(struct import *import, const struct error *why)
{
	bool is_final = !why->code || why->code == EEXIST || why->code == EDQUOT || why->code == ENOSPC;
	struct error err;

	if ((is_final || !import->resumable || !import->at.index) && writer_abandon(&import->writer, &err) < 0)
		log_line("%s", err.text);
}

void import_end(struct import *import)
{
	writer_end(&import->writer);
	columns_free(&import->columns);
	json_release(&import->skipped);
	json_release(&import->left_out);
}

json_object *import_report(const struct import *import)
{
	json_object *report = json_pair("added", json_object_new_int64(import->had_already ? 0 : import->added));
	json_object *ignored = json_object_new_array();

	if (import->columns.unused) {
		json_object_object_foreach (import->columns.unused, column, advice) {
			(void)advice;
			json_object_array_add(ignored, json_word(column));
		}
	}
	json_put(report, "dataset", json_word(import->dataset.name));
	json_put(report, "replaced", json_object_new_int64(import->replaced));
	json_put(report, "problems", json_object_new_int64(import->set.row_count));
	json_put(report, "type", json_word(import->set.type));
	json_put(report, "ignored_columns", ignored);
	json_put(report, "ignored_files", json_object_get(import->left_out) ?: json_object_new_array());
	json_put(report, "skipped", json_object_get(import->skipped) ?: json_object_new_array());
	json_put(report, "skipped_count", json_object_new_int64(import->skipped_count));
	return report;
}
