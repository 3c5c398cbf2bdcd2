/* Imported datasets, which all accounts share. Rows are JSON that the store does not look into. */
#pragma once

#include "core/base/buffer.h"
#include "store/store.h"

#include <stdint.h>

#define DATASET_NAME_SIZE 128
#define DATASET_SHA256_SIZE 65

struct stored_dataset {
	int64_t id, row_count, listed_count, created_us;
	char name[DATASET_NAME_SIZE], type[64], source[512], sha256[DATASET_SHA256_SIZE];
};

struct stored_row {
	struct bytes key, id, body;
};

/* Writes the set and its `row_count` rows in one transaction. EEXIST if the name is taken and not to be replaced. */
int dataset_save(struct store *store, const struct stored_dataset *dataset, const struct stored_row *rows, bool replace,
		 struct error *err);

/* These return 1, 0 when there is no such set or row, or -1. What they read is appended to *out. */
int dataset_remove(struct store *store, const char *name, struct error *err);
int dataset_find(struct store *store, const char *name, struct stored_dataset *dataset, struct error *err);
int dataset_row_by_key(struct store *store, int64_t dataset, struct bytes key, struct buffer *out, struct error *err);
int dataset_row_at(struct store *store, int64_t dataset, int64_t position, struct buffer *out, struct error *err);
int dataset_id_at(struct store *store, int64_t dataset, int64_t position, struct buffer *out, struct error *err);

int dataset_list(struct store *store, void (*each)(const struct stored_dataset *, void *), void *context,
		 struct error *err);
