#include "fcgi/execution/keeping.h"

#include "datasets/json/write.h"
#include "datasets/judge/witness.h"
#include "fcgi/execution/notes.h"

#include <strings.h>

/* A smaller value costs less to repeat than to share. */
#define SHARED_BYTES 2048
/* Writing a request holds up every other write. Nor may one run empty the quota. */
#define MOST_REQUEST_BYTES (16 * MIB)
#define REQUESTS_IN_QUOTA 4
#define MOST_OMITTED_BYTES 1024

static size_t most_request_bytes(const struct config *config)
{
	return (size_t)min64(MOST_REQUEST_BYTES, config->account_kept_mb * MIB / REQUESTS_IN_QUOTA);
}

bool keeping_takes(const char *name)
{
	/* No field of ours has one of these in its name, but a client may send its credentials beside them. */
	static const char *const secret[] = {"key", "token", "secret", "password", "auth", "credential", "callback"};

	for (size_t i = 0; i < COUNT(secret); i++)
		if (strcasestr(name, secret[i]))
			return false;
	return !notes_are_named(name) && strcasecmp(name, "async") != 0;
}

static struct digest digest_of(struct bytes value)
{
	struct digest digest = {0};

	if (value.size >= SHARED_BYTES)
		digest_add(&digest, value);
	return digest;
}

struct kept_member keeping_member(struct work *work, const char *name, json_object *value, size_t taken)
{
	struct arena *arena = &work->validation.arena;
	size_t room = most_request_bytes(work->config) - taken;
	struct buffer quoted = {0}, text = {0};
	struct kept_member member = {0};

	json_write_string(bytes_of(name), json_append_piece, &quoted);
	member.name = arena_keep(arena, &quoted);
	if (json_string_bytes(value) <= room)
		json_append_exact(value, &text);
	if (text.size && text.size <= room && !text.failed)
		member.value = arena_keep(arena, &text);
	buffer_free(&text);
	member.digest = digest_of(member.value);
	return member;
}

struct kept_request *keeping_new_request(struct work *work, const char *operation, size_t most_members)
{
	struct arena *arena = &work->validation.arena;
	struct kept_request *request = arena_array(arena, 1, sizeof *request);
	struct kept_member *members = arena_array(arena, most_members + 1, sizeof *members);

	if (!request || !members)
		return NULL;
	*request = (struct kept_request){operation, members, 0};
	return request;
}

static void take_members(struct work *work, struct notes *notes, const struct kept_request *earlier, json_object *body)
{
	if (notes->keep == KEEP_NONE || work->rehearsal || !json_object_is_type(body, json_type_object))
		return;

	struct arena *arena = &work->validation.arena;
	struct kept_request *request =
		keeping_new_request(work, earlier->operation, earlier->count + (size_t)json_object_object_length(body));
	size_t taken = 0;

	for (; request && request->count < earlier->count; taken += request->members[request->count++].value.size)
		request->members[request->count] = earlier->members[request->count];
	json_object_object_foreach (body, name, value) {
		if (!request || !keeping_takes(name))
			continue;
		request->members[request->count] = keeping_member(work, name, value, taken);
		taken += request->members[request->count++].value.size;
	}
	notes->request = arena->failed ? NULL : request;
}

void keeping_take_request(struct work *work, struct notes *notes, const char *operation, json_object *body)
{
	take_members(work, notes, &(struct kept_request){.operation = operation}, body);
}

void keeping_extend_request(struct work *work, struct notes *notes, json_object *members)
{
	if (notes->request)
		take_members(work, notes, notes->request, members);
}

size_t keeping_witness_bytes(const struct work *work, size_t case_count)
{
	return work->notes.keep == KEEP_NONE ? 0 : witness_share(case_count);
}

struct writer {
	struct buffer text, parts;
};

static void separate(struct buffer *text)
{
	if (text->size && !strchr("{[", text->data[text->size - 1]))
		buffer_append_text(text, ",");
}

static void write_member(struct writer *writer, const struct kept_member *member)
{
	struct kept_part part = {member->value, {(const char *)&member->digest, sizeof member->digest}};
	bool is_shared = member->value.size >= SHARED_BYTES;

	separate(&writer->text);
	text_append(&writer->text, member->name);
	buffer_append_text(&writer->text, ":");
	text_append(&writer->text, is_shared ? TEXT(KEPT_HOLE) : member->value);
	if (is_shared)
		buffer_append(&writer->parts, &part, sizeof part);
}

static void write_request(struct writer *writer, const struct kept_request *request, size_t room)
{
	auto_buffer struct buffer omitted = {0};

	buffer_append_text(&writer->text, "\"request\":{");
	for (size_t i = 0; i < request->count; i++) {
		const struct kept_member *member = &request->members[i];
		size_t size = member->name.size + member->value.size;

		if (member->value.data && size <= room) {
			write_member(writer, member);
			room -= size;
		} else if (!omitted.size || omitted.size + member->name.size < MOST_OMITTED_BYTES) {
			separate(&omitted);
			text_append(&omitted, member->name.size < MOST_OMITTED_BYTES ? member->name : TEXT("\"...\""));
		}
	}
	buffer_printf(&writer->text, "},\"omitted\":[%s],\"operation\":", buffer_bytes(&omitted).data);
	if (request->operation && !omitted.size)
		buffer_printf(&writer->text, "\"%s\"", request->operation);
	else
		buffer_append_text(&writer->text, "null");
	writer->text.failed |= omitted.failed;
}

/* Its members are shared too, since the code and the model's reply are in the request as well. */
static void write_result(struct writer *writer, struct arena *arena, const struct evidence *evidence)
{
	auto_json json_object *result = evidence_describe(evidence);
	struct kept_member *member = arena_array(arena, (size_t)json_object_object_length(result) + 1, sizeof *member);

	buffer_append_text(&writer->text, ",\"result\":{");
	json_object_object_foreach (result, name, value) {
		struct buffer text = {0};

		if (!member)
			break;
		json_write(value, json_append_piece, &text);
		member->name = text_fill(arena, "\"{}\"", bytes_of(name));
		member->value = arena_keep(arena, &text);
		member->digest = digest_of(member->value);
		write_member(writer, member++);
	}
	buffer_append_text(&writer->text, "}");
}

static bool has_passed(const struct execution_record *record)
{
	const char *verdict = record->judgement.verdict;

	return verdict ? strcmp(verdict, verdict_name(VERDICT_ACCEPTED)) == 0
		       : strcmp(record->status, "completed") == 0;
}

static const char *reason_not_to(const struct config *config, const struct notes *notes,
				 const struct execution_record *record)
{
	if (!config->account_kept_mb)
		return KEEPING_DISABLED;
	if (notes->keep == KEEP_FAILURES && has_passed(record))
		return KEEPING_PASSED;
	return notes->request ? NULL : KEEPING_UNSUPPORTED;
}

void keeping_seal(struct arena *arena, const struct config *config, const struct notes *notes,
		  const struct evidence *evidence, struct execution_record *record)
{
	struct writer writer = {0};

	if (notes->keep == KEEP_NONE || (record->keeping = reason_not_to(config, notes, record)))
		return;
	buffer_append_text(&writer.text, "{");
	write_request(&writer, notes->request, most_request_bytes(config));
	write_result(&writer, arena, evidence);
	buffer_append_text(&writer.text, "}");

	struct bytes parts = arena_keep(arena, &writer.parts);
	struct kept_run *run = arena_array(arena, 1, sizeof *run),
			made = {arena_keep(arena, &writer.text), (const void *)parts.data,
				parts.size / sizeof(struct kept_part), config->account_kept_mb * MIB};

	if (run)
		*run = made;
	record->keeping = arena->failed ? KEEPING_LOST : KEEPING_KEPT;
	record->kept = arena->failed ? NULL : run;
}

void keeping_give_up(struct execution_record *record)
{
	record->keeping = record->kept ? KEEPING_LOST : record->keeping;
	record->kept = NULL;
}
