/* Gives a stored problem back, as it could be stored again. */
#pragma once

#include "datasets/json/write.h"
#include "datasets/problem/problem.h"

/* Writes the loaded row as JSON with the texts of its blobs in their places, holding one of them at a time. */
int show_with_tests(const struct problem *problem, json_sink *sink, void *context, struct error *err);

/* Takes the texts of its tests out of the row. Each native case says in `omitted` how many bytes it had. */
void show_omit_tests(struct problem *problem);

#define SHOW_OMITTED_KEY "$omitted"
#define SHOW_VERSION_KEY "$version"
#define SHOW_VERSION_SIZE 33

/* Makes the row fit for a form. It loses only the texts that are long or that JSON would change, and its members that
 * are very large, whose sizes SHOW_OMITTED_KEY gives. It gains SHOW_VERSION_KEY. */
void show_shorten(struct problem *problem);

/* A text that differs for any other content. The row must be as it was loaded. */
void show_version(struct problem *problem, char version[SHOW_VERSION_SIZE]);

/* Writes one text of a native case, byte for byte. Refuses the problem if there is no such text. */
int show_text(struct problem *problem, size_t index, const char *member, json_sink *sink, void *context,
	      struct error *err);
