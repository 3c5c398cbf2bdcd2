/* Finds a language's toolchain on the host, and builds its commands. */
#pragma once

#include "core/config/config.h"
#include "core/config/template.h"

#define SANDBOX_WORK_DIR "/work"
#define SANDBOX_WRITABLE_DIRS SANDBOX_WORK_DIR " /tmp /dev/shm" /* and the writable_dirs setting */
#define SANDBOX_ASSET_DIR "/proctor"                            /* conf/sandbox/ appears here */
#define SANDBOX_PREPARED_DIR SANDBOX_ASSET_DIR "/prepared"

struct toolchain {
	const struct config *config;
	const struct language *language;
	char tool[256];
	/* "<language>-<hash>": changes when the tool or the language's entry does. Names its prepared files. */
	char stamp[64];
};

/* Looks each time, so that an installation needs no restart. The error names the fix. */
int toolchain_find(const struct config *config, const struct language *language, struct toolchain *toolchain,
		   struct error *err);

/* What a command's placeholders depend on, besides the toolchain. */
struct command_context {
	int64_t memory_bytes;
	struct bytes code;
};

/* Expands `line`, one of the language's commands. Both buffers receive NUL-terminated words. */
int toolchain_command(const struct toolchain *toolchain, const char *line, const struct command_context *context,
		      struct buffer *args, struct buffer *env, struct error *err);
