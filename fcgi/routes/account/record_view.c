#include "fcgi/routes/account/record_view.h"

#include "core/base/clock.h"
#include "datasets/json/values.h"
#include "datasets/judge/report.h"
#include "fcgi/fields/labels.h"

static void put_judgement(json_object *item, const struct judgement *judged)
{
	json_put(item, "verdict", json_word(judged->verdict));
	json_put(item, "score", judged->verdict ? report_score(judged->score) : NULL);
	json_put(item, "passed", judged->verdict ? json_measure(judged->passed, 1) : NULL);
	json_put(item, "total", judged->verdict ? json_measure(judged->total, 1) : NULL);
}

void record_add_view(const struct execution_record *record, void *list)
{
	const struct subject *subject = &record->subject;
	bool is_kept = record->keeping && strcmp(record->keeping, KEEPING_KEPT) == 0,
	     is_running = text_among(bytes_of(record->status), "queued running cancelling");
	json_object *item = json_object_new_object();

	json_put(item, "id", json_word(record->id));
	json_put(item, "route", json_word(record->route));
	json_put(item, "episode", json_word(record->episode));
	json_put(item, "language", json_word(record->language));
	json_put(item, "status", json_word(record->status));
	json_put(item, "reason", json_word(record->reason));
	json_put(item, "cleanup_status", json_word(record->cleanup_status));
	json_put(item, "execution_time_ms", json_measure(record->time_us, MS_US));
	json_put(item, "cpu_time_ms", json_measure(record->cpu_us, MS_US));
	json_put(item, "queue_time_ms", json_measure(record->queue_us, MS_US));
	json_put(item, "memory_used_kb", json_measure(record->memory_kb, 1));
	json_put(item, "charge_micros", json_measure(record->charge_micros, 1));
	json_put(item, "created_at", json_time(record->created_us));
	put_judgement(item, &record->judgement);
	json_put(item, "dataset", json_word(subject->dataset));
	json_put(item, "problem", json_word(subject->problem));
	json_put(item, "labels", labels_load(subject->labels));
	json_put(item, "kept", json_object_new_boolean(is_kept));
	json_put(item, "not_kept", is_kept || is_running ? NULL : json_word(record->keeping ?: "not_asked"));
	json_put(item, "replay_of", json_word(subject->replay_of));
	json_put(item, "same_as", json_word(subject->same_as));
	json_object_array_add(list, item);
}
