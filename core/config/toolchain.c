#include "core/config/toolchain.h"

#include "core/base/pattern.h"
#include "core/base/scope.h"

#include <glob.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/stat.h>

/* A fixed hash seed, so that set order cannot flip a verdict. A language's own `env` overrides these. */
#define BASE_ENV                                                                                                       \
	"PATH=/usr/local/bin:/usr/bin:/bin HOME=" SANDBOX_WORK_DIR " USER=sandbox LANG=C.UTF-8 TZ=UTC "                \
	"PYTHONHASHSEED=0 OMP_NUM_THREADS=1"

/* Resolves a pattern as the sandbox will see it, to its last match. */
static bool find_path(const struct config *config, const char *pattern, char *path, size_t size, struct stat *st)
{
	char full[2 * CONFIG_PATH_SIZE];
	glob_t matches = {0};
	const char *found = full;

	snprintf(full, sizeof full, "%s%s", config->root, pattern);
	if (strpbrk(pattern, "*?[") && glob(full, 0, NULL, &matches) == 0)
		found = matches.gl_pathv[matches.gl_pathc - 1];
	/* In an operator's tree, an absolute link means that tree's root and cannot be followed from here. */
	bool exists = stat(found, st) == 0 || (*config->root && lstat(found, st) == 0);

	snprintf(path, size, "%s", found + strlen(config->root));
	globfree(&matches);
	return exists;
}

static int missing(const struct language *language, const char *path, struct error *err)
{
	if (!*language->packages)
		return error_set(err, 0, "%s is not installed: %s is missing", language->id, path);
	return error_set(err, 0, "%s is not installed: %s is missing. On the server, run: apt-get install %s",
			 language->id, path, language->packages);
}

static void set_stamp(struct toolchain *toolchain, const struct stat *st)
{
	const struct language *language = toolchain->language;
	const int64_t identity[] = {st->st_size, st->st_mtim.tv_sec, st->st_ctim.tv_sec};
	unsigned char hash[crypto_generichash_BYTES_MIN];
	crypto_generichash_state state;
	char hex[17];

	crypto_generichash_init(&state, NULL, 0, sizeof hash);
	crypto_generichash_update(&state, (const void *)identity, sizeof identity);
	crypto_generichash_update(&state, (const void *)toolchain->tool, strlen(toolchain->tool) + 1);
	crypto_generichash_update(&state, (const void *)language->prepare, strlen(language->prepare) + 1);
	crypto_generichash_update(&state, (const void *)language->env, strlen(language->env));
	crypto_generichash_final(&state, hash, sizeof hash);
	snprintf(toolchain->stamp, sizeof toolchain->stamp, "%s-%s", language->id,
		 sodium_bin2hex(hex, sizeof hex, hash, 8));
}

int toolchain_find(const struct config *config, const struct language *language, struct toolchain *toolchain,
		   struct error *err)
{
	struct template_values values = {
		{[TEMPLATE_RUNTIME_DIR] = config->runtime_dir, [TEMPLATE_TOOL] = toolchain->tool}};
	auto_buffer struct buffer candidates = {0}, required = {0};
	char path[sizeof toolchain->tool];
	const char *word = NULL;
	struct stat st;

	*toolchain = (struct toolchain){.config = config, .language = language};
	if (template_expand(language->find, &values, &candidates, err) < 0)
		return -1;
	do
		if (!(word = template_next_word(&candidates, word)))
			return missing(language, buffer_bytes(&candidates).data, err);
	while (!find_path(config, word, toolchain->tool, sizeof toolchain->tool, &st));
	set_stamp(toolchain, &st);

	if (template_expand(language->requires, &values, &required, err) < 0)
		return -1;
	for (word = NULL; (word = template_next_word(&required, word));)
		if (!find_path(config, word, path, sizeof path, &st))
			return missing(language, word, err);
	return 0;
}

static int build_env(const struct language *language, const struct template_values *values, struct buffer *env,
		     struct error *err)
{
	auto_buffer struct buffer all = {0};

	if (template_expand(BASE_ENV, values, &all, err) < 0 || template_expand(language->env, values, &all, err) < 0)
		return -1;
	for (const char *word = NULL; (word = template_next_word(&all, word));) {
		const char *later = word;

		while ((later = template_next_word(&all, later)) && strncmp(later, word, strcspn(word, "=") + 1) != 0)
			;
		if (!later)
			buffer_append(env, word, strlen(word) + 1);
	}
	return env->failed ? error_set(err, ENOMEM, "build the environment") : 0;
}

int toolchain_command(const struct toolchain *toolchain, const char *line, const struct command_context *context,
		      struct buffer *args, struct buffer *env, struct error *err)
{
	const struct language *language = toolchain->language;
	char memory_mb[24], prepared[128];
	auto_buffer struct buffer flags = {0};
	struct template_values values = {{
		[TEMPLATE_TOOL] = toolchain->tool,
		[TEMPLATE_SOURCE] = language->source,
		[TEMPLATE_RUNTIME_DIR] = toolchain->config->runtime_dir,
		[TEMPLATE_MEMORY_MB] = memory_mb,
		[TEMPLATE_PREPARED] = prepared,
	}};

	snprintf(memory_mb, sizeof memory_mb, "%lld", (long long)(context->memory_bytes / MIB));
	snprintf(prepared, sizeof prepared, SANDBOX_PREPARED_DIR "/%s", toolchain->stamp);
	if (strstr(line, "{prepared_flags}") && pattern_matches(language->prepared_when, context->code)) {
		if (template_expand(language->prepared_flags, &values, &flags, err) < 0)
			return -1;
		values.at[TEMPLATE_PREPARED_FLAGS] = flags.data;
	}
	return template_expand(line, &values, args, err) < 0 ? -1 : build_env(language, &values, env, err);
}
