/* The query parameters that choose among an account's records. */
#pragma once

#include "datasets/judge/exam.h"
#include "fcgi/http/request.h"
#include "store/search.h"

#define VERDICT_COUNT (VERDICT_PATCH_ERROR + 1)

/* These give the words that records hold, by an index from 0, and then NULL. */
typedef const char *word_fn(size_t index);
word_fn filter_verdict, filter_status;

#define auto_filter __attribute__((cleanup(filter_free)))

/* Answers 400 and returns false for a query that is not valid. The filter starts zeroed, and lasts with the request. */
bool filter_read(struct request *request, struct record_filter *filter);

void filter_free(struct record_filter *filter);
