/* The query string's parameters. */
#pragma once

#include "fcgi/http/request.h"

/* Decodes a parameter, named in any letter case, into `value`. `name` is a literal. Returns 1, 0 when it is absent,
 * or -1 when it is malformed or too long. */
int query_read(struct request *request, const char *name, char *value, size_t size);

/* Takes the next parameter that query_read() did not use off *rest, which starts as the query. Gives its name. */
bool query_next_ignored(const struct request *request, struct bytes *rest, struct bytes *name);

/* As spelling_explain(). */
void query_explain(const struct request *request, struct bytes name, struct buffer *out);

/* These leave *value alone if the parameter is absent. For one that is not valid they refuse the work. */
bool query_flag(struct request *request, const char *name, bool *value);
bool query_number(struct request *request, const char *name, int64_t least, int64_t most, int64_t *value);
