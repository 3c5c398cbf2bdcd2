#include "core/config/language.h"

#include "core/base/asset.h"
#include "core/base/io.h"
#include "core/base/pattern.h"
#include "core/base/scope.h"
#include "core/config/option.h"
#include "core/config/template.h"

#include <strings.h>

#define BUILT_IN "conf/languages.conf"
#define TEXT(member, checker)                                                                                          \
	{                                                                                                              \
		OPTION(struct language, member, TEXT), .check = checker                                                \
	}

static const struct option_spec options[] = {
	TEXT(aliases, NULL),
	TEXT(find, template_check),
	TEXT(requires, template_check),
	TEXT(packages, NULL),
	TEXT(version, template_check),
	TEXT(source, NULL),
	TEXT(compile, template_check),
	TEXT(run, template_check),
	TEXT(env, template_check),
	TEXT(mounts, template_check),
	TEXT(warm, NULL),
	TEXT(warm_extra, NULL),
	TEXT(prepare, template_check),
	TEXT(prepared_flags, template_check),
	TEXT(prepared_when, pattern_check),
	{0},
};

static void *language_section(void *context, const char *id, struct error *err)
{
	static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.+";
	struct language_table *table = context;

	for (size_t i = 0; i < table->count; i++)
		if (strcasecmp(table->at[i].id, id) == 0)
			return &table->at[i];
	if (!*id || id[strspn(id, letters)] || strlen(id) >= sizeof table->at[0].id)
		error_set(err, 0, "a key belongs under a [language] of up to 31 letters, digits and _-.+");
	else if (table->count == LANGUAGE_MAX)
		error_set(err, 0, "more than %d languages", LANGUAGE_MAX);
	else
		return memcpy(table->at[table->count++].id, id, strlen(id) + 1);
	return NULL;
}

int language_table_load(struct language_table *table, const char *operator_file, struct error *err)
{
	auto_buffer struct buffer text = {0};

	if (option_parse(BUILT_IN, asset_get(BUILT_IN), options, language_section, table, err) < 0)
		return -1;
	if (!*operator_file)
		return 0;
	if (io_read_file(operator_file, MIB, &text) < 0)
		return error_set(err, errno, "read %s", operator_file);
	if (option_parse(operator_file, buffer_bytes(&text), options, language_section, table, err) < 0)
		return -1;
	for (const struct language *language = table->at; language < table->at + table->count; language++)
		if (!*language->find || !*language->source || !*language->run)
			return error_set(err, 0, "%s: [%s] needs find, source and run", operator_file, language->id);
	return 0;
}

static bool has_alias(const struct language *language, const char *name)
{
	struct bytes rest = bytes_of(language->aliases), alias;

	while (bytes_next_word(&rest, &alias))
		if (alias.size == strlen(name) && strncasecmp(alias.data, name, alias.size) == 0)
			return true;
	return false;
}

const struct language *language_find(const struct language_table *table, const char *name)
{
	const struct language *aliased = NULL;

	for (const struct language *language = table->at; language < table->at + table->count; language++) {
		if (strcasecmp(language->id, name) == 0)
			return language;
		if (has_alias(language, name))
			aliased = language;
	}
	return aliased;
}
