/* A `reward` request, as its parts share it. reward_step.c reads it, reward_truth.c turns ground truth into fields of
 * `judge`, and reward_item.c judges one item, and reward_records.c sees to the records. */
#pragma once

#include "datasets/json/digest.h"
#include "fcgi/execution/work.h"

#include <pthread.h>

/* A member of an item, or a default. Reading a value changes it, so threads only ever copy this one. */
struct given {
	const char *name;
	json_object *value;
	struct digest digest; /* of the name and the value */
	size_t bytes;         /* that a copy takes */
	bool is_default;
};

struct reward_refusal {
	enum denial denial;
	const char *code, *detail;
};

/* A ground truth, once for all the items that have it. */
struct truth {
	struct digest key;
	json_object *value;
	size_t bytes; /* that a copy takes: of `value`, and later of `fields` */
	bool python;

	json_object *fields;   /* of `judge` */
	json_object *doubtful; /* as in a sequence. The further readings follow the cases */
	size_t case_count;     /* without those */
	struct reward_refusal refusal;
	struct truth *next;
};

struct reward_item {
	size_t index;
	const struct given **fields; /* its own and the defaults that apply, by name */
	size_t field_count;
	struct truth *truth;
	struct reward_refusal refusal; /* if it could not be read */
	struct digest tests;           /* of the account, and of the fields that give or name the cases */
	size_t turn;                   /* how many different items before it have those tests */
	struct digest whole, judged;   /* of all its fields; and of its code and the fields that the judge read */

	struct notes notes;
	struct execution_record record; /* once it has been judged */

	const struct reward_item *twin; /* the item whose result is this one's too */
	json_object *result, *warnings;
	enum denial denial; /* that the result tells of */
};

struct reward_step {
	struct work *work;
	bool all_or_nothing, case_results;
	struct reward_item *items;
	size_t count;
	struct reward_item **queue; /* those without a twin so far, in the order of judging */
	size_t queue_count;
	size_t cpus; /* that there are to keep busy */
	struct truth *truths;
	json_object *made; /* an array that owns the values which are not the body's */

	pthread_mutex_t mutex; /* of the rest */
	void *judged;          /* a tsearch() tree of the items' digests of that name */
	int64_t busy_since_us; /* since when every item has been told to try again, or 0 */
	bool store_failed;
	struct arena remembered; /* the strings of the items' records */
};

#define auto_reward_step __attribute__((cleanup(reward_step_free)))

/* False if the whole request is refused. What is wrong with one item stays in that item. */
bool reward_step_read(struct reward_step *step, struct work *work, json_object *body);
void reward_step_free(struct reward_step *step);

bool given_is_answer(const struct given *given);

/* `name` is in lower case. NULL if the item has no such field. */
const struct given *reward_item_field(const struct reward_item *item, const char *name);

/* For tdestroy(), where a tree does not own its entries. */
void reward_leave_entry(void *entry);

/* In this order: before the items are judged, which is false if the whole request is refused; after one has been,
 * while its work is open; and after all. */
bool reward_records_prepare(struct reward_step *step);
void reward_records_remember(struct reward_step *step, struct reward_item *item);
void reward_records_of_twins(const struct reward_step *step);

/* Gives each truth its fields, or its refusal. False if the whole request is refused. */
bool reward_truths_read(struct reward_step *step);

/* After a part of the step was tried as `own`: whether it found no room, and after a pause should be tried again. */
bool reward_waits_for_room(struct reward_step *step, const struct work *own);

/* Gives the item at that place in the queue its result, or its twin. A task of a crew. */
void reward_item_judge(void *step, size_t place);
