/* The shells' scripts only pass the words on, so that there is one implementation. */
#include "core/base/asset.h"
#include "core/base/scope.h"
#include "fcgi/cli/help.h"

#include <ctype.h>

/* What the words before the cursor have settled. */
struct context {
	const struct command *command;
	const struct cli_flag *awaiting; /* its value comes next */
	char *name[2];
	int name_words, arguments;
};

static void offer(const char *typed, const char *dashes, struct bytes word)
{
	char whole[128];

	snprintf(whole, sizeof whole, "%s%.*s", dashes, (int)word.size, word.data);
	if (strncmp(whole, typed, strlen(typed)) == 0)
		puts(whole);
}

static void offer_flags(const char *typed, const struct cli_flag *flags)
{
	for (int i = 0; i < CLI_MAX_FLAGS && flags[i].name; i++)
		offer(typed, "--", bytes_of(flags[i].name));
}

/* Each first word once; or the second words that go with `first`. */
static void offer_commands(const char *typed, const char *first)
{
	struct bytes previous = {0};

	for (const struct command *command = NULL; (command = cli_next_command(command));) {
		struct bytes rest = bytes_of(command->name), word;

		bytes_next_word(&rest, &word);
		if (first ? bytes_equal(word, bytes_of(first)) && bytes_next_word(&rest, &word)
			  : !bytes_equal(word, previous))
			offer(typed, "", word);
		previous = word;
	}
}

/* The sample configuration has every key, as "#key = default". */
static void offer_settings(const char *typed)
{
	char key[128];

	for (const char *at = asset_get("conf/proctor.conf").data; (at = strstr(at, "\n#")); at += 2)
		if (islower(at[2])) {
			snprintf(key, sizeof key, "%.*s=", (int)strcspn(at + 2, " "), at + 2);
			offer(typed, "", bytes_of(key));
		}
}

static void offer_languages(const char *typed)
{
	auto_free struct config *config = config_load(NULL, NULL, 0, &(struct error){0});

	for (size_t i = 0; config && i < config->languages.count; i++)
		offer(typed, "", bytes_of(config->languages.at[i].id));
}

/* By what the help calls the value: LANGUAGE, or a choice such as run|full. */
static void offer_values(const char *typed, const char *placeholder)
{
	if (strncmp(placeholder, "LANGUAGE", strlen("LANGUAGE")) == 0)
		offer_languages(typed);
	else if (strchr(placeholder, '|'))
		for (size_t size; (size = strcspn(placeholder, "| ")); placeholder += size + (placeholder[size] == '|'))
			offer(typed, "", (struct bytes){placeholder, size});
}

static void read_word(struct context *context, char *word)
{
	if (context->awaiting) {
		context->awaiting = NULL;
	} else if (*word == '-') {
		const struct cli_flag *flag = cli_find_flag(context->command, bytes_of(word + strspn(word, "-")));

		context->awaiting = flag && flag->value ? flag : NULL;
	} else if (context->command || context->name_words == COUNT(context->name)) {
		context->arguments++;
	} else {
		context->name[context->name_words++] = word;
		context->command = cli_find_command(context->name, context->name_words);
	}
}

int complete_main(char **words, int count)
{
	const char *typed = count ? words[count - 1] : "";
	struct context context = {0};

	for (int i = 0; i < count - 1; i++)
		read_word(&context, words[i]);
	const struct command *command = context.command;

	if (context.awaiting && strcmp(context.awaiting->name, "set") == 0) {
		offer_settings(typed);
	} else if (context.awaiting) {
		offer_values(typed, context.awaiting->value);
	} else if (*typed == '-') {
		if (command)
			offer_flags(typed, command->flags);
		offer_flags(typed, cli_common_flags);
	} else if (command && (command->max_arguments < 0 || context.arguments < command->max_arguments)) {
		offer_values(typed, command->arguments);
	} else if (!command && context.name_words < 2) {
		offer_commands(typed, context.name[0]);
	}
	return 0;
}
