/* Bytes travel as pointer and length. `struct bytes` borrows them; `struct buffer` owns and grows them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct bytes {
	const char *data;
	size_t size;
};

/* Starts zeroed. A failed allocation sets `failed` and makes later appends do nothing, so that a caller can
 * build a whole text and check once. The data is always followed by a NUL. */
struct buffer {
	char *data;
	size_t size, capacity;
	bool failed;
};

#define auto_buffer __attribute__((cleanup(buffer_free)))

static inline struct bytes bytes_of(const char *text)
{
	return (struct bytes){text, strlen(text)};
}

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
	return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
	return (struct bytes){buffer->data ? buffer->data : "", buffer->size};
}

/* Takes the next blank-separated word off *rest. False when there is none. */
bool bytes_next_word(struct bytes *rest, struct bytes *word);

/* Returns room for `extra` more bytes at the end, or NULL. buffer_grew() then says how many were written. */
char *buffer_reserve(struct buffer *buffer, size_t extra);
void buffer_grew(struct buffer *buffer, size_t added);

void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_append_text(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));
void buffer_free(struct buffer *buffer);
