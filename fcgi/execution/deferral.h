/* The records of work that runs in the background. Their outcomes wait here, to be written together with the reply:
 * a crash between the two would charge for a result that nobody can read. Several threads may use one deferral. */
#pragma once

#include "store/turns.h"

#include <pthread.h>
#include <stdatomic.h>

struct deferral {
	struct turn turn;
	atomic_bool stalled; /* a part of it found that no sandbox can start */
	pthread_mutex_t mutex;
	struct buffer records, ids; /* arrays, in step */
};

void deferral_open(struct deferral *deferral);
void deferral_close(struct deferral *deferral);

/* Keeps a record that has ended. Its id is copied and its subject has been written already, but its other strings
 * must outlast the work. */
void deferral_keep(struct deferral *deferral, const struct execution_record *record);

/* Call it once the work has ended. */
struct execution_record *deferral_records(struct deferral *deferral, size_t *count);
