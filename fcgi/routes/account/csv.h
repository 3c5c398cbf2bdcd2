/* Replies in CSV. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/error.h"

struct request;

/* Reads `format`. Returns whether it is csv, or -1. */
int csv_is_wanted(struct request *request, struct error *err);

/* Appends text so that a spreadsheet shows it, and never takes it for a formula. */
void csv_put_text(struct buffer *out, struct bytes text);

void csv_reply(struct request *request, const struct buffer *text);
