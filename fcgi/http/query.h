/* The query string's parameters. */
#pragma once

#include "fcgi/http/request.h"

/* Decodes a parameter, named in any letter case, into `value`. `name` is a literal. Returns 1, 0 when it is absent,
 * or -1 when it is malformed or too long. */
int query_read(struct request *request, const char *name, char *value, size_t size);

/* A whole number from 1 to `most`, or `usual` when it is absent. Returns 0 for anything else. */
long query_count(struct request *request, const char *name, long usual, long most);

/* `key` is what follows the name, and `value` may be empty. Returns 0 or -1. */
typedef int query_fn(const char *key, const char *value, void *context, struct error *err);

/* Decodes every parameter of that name or, if it ends in a dot, every one that starts with it. */
int query_each(struct request *request, const char *name, query_fn *each, void *context, struct error *err);

/* Takes the next parameter that neither of those used off *rest, which starts as the query. Gives its name. */
bool query_next_ignored(const struct request *request, struct bytes *rest, struct bytes *name);

/* As spelling_explain(). */
void query_explain(const struct request *request, struct bytes name, struct buffer *out);

/* These leave *value alone if the parameter is absent. For one that is not valid they refuse the work. */
bool query_flag(struct request *request, const char *name, bool *value);
bool query_number(struct request *request, const char *name, int64_t least, int64_t most, int64_t *value);
