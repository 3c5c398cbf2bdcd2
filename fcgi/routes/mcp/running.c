/* `run_code` and `list_languages`, and the words for how a program ended. */
#include "core/base/clock.h"
#include "core/base/scope.h"
#include "core/config/toolchain.h"
#include "core/job/survey.h"
#include "datasets/fields/files.h"
#include "fcgi/operations/displays.h"
#include "fcgi/operations/execute.h"
#include "fcgi/routes/mcp/tools.h"

#include <signal.h>
#include <stdio.h>

#define MOST_RETURNED_FILES 8
#define MOST_FIGURES 8

static void say_signal(struct buffer *out, int number)
{
	static const char *const causes[] = {
		[SIGSEGV] = ": an invalid memory access, or a stack overflow",
		[SIGABRT] = ": a failed assertion, an uncaught exception or a corrupted heap",
		[SIGFPE] = ": an arithmetic error, such as an integer division by zero",
		[SIGSYS] = ": a system call that the sandbox does not allow",
	};

	buffer_printf(out, "Failed: the program was killed by signal %d (SIG%s)%s.\n", number,
		      sigabbrev_np(number) ?: "NAL", ((size_t)number < COUNT(causes) ? causes[number] : NULL) ?: "");
}

static void say_outcome(const struct work *work, const struct job *job, const struct result *result, struct buffer *out)
{
	const struct step *step = result_last_step(result);
	bool compiling = step == &result->compile;
	const char *who = compiling ? "compiler" : "program";

	switch (result_reason(result)) {
	case REASON_NONE:
		buffer_append_text(out, "Succeeded: exit code 0.\n");
		break;
	case REASON_EXIT_CODE:
		buffer_printf(out, "Failed: the program exited with code %d.\n", step->code);
		break;
	case REASON_SIGNAL:
		say_signal(out, -step->code);
		break;
	case REASON_COMPILE_ERROR:
		buffer_append_text(out, "Failed: the code did not compile, so it did not run.\n");
		break;
	case REASON_TIME_LIMIT:
		buffer_printf(out,
			      "Failed: the %s was stopped at its time limit of %g s, and output that it had not "
			      "flushed is lost. `timeout` may be up to %lld.\n",
			      who, (double)(compiling ? job->compile_us : job->run_us) / (double)SECOND_US,
			      (long long)(work->allowance.most_us / SECOND_US));
		break;
	case REASON_MEMORY_LIMIT:
		buffer_printf(out, "Failed: the %s was stopped at its memory limit of %lld MiB.\n", who,
			      (long long)(compiling ? work->config->compile_memory_mb : job->memory_bytes / MIB));
		break;
	case REASON_OUTPUT_LIMIT:
		buffer_printf(out, "Failed: the %s was stopped for printing more than %lld MiB.\n", who,
			      (long long)work->config->max_output_mb);
		break;
	case REASON_CANCELLED:
		buffer_append_text(out, "Failed: the call was cancelled.\n");
		break;
	}
}

/* A model gets a display's text, and its image if it has one. Returns whether there were any. */
static bool add_displays(const struct result *result, struct content *content)
{
	size_t left_out = 0, texts = 0, figures = 0;
	auto_buffer struct buffer text = {0};
	struct display_part part;
	struct bytes rest;
	char name[32];

	if (!displays_of(result, &rest))
		buffer_append_text(&content->text, "\nThe results are too large to return.\n");
	while (displays_next(&rest, &part)) {
		if (part.type && strcmp(part.type, DISPLAY_TEXT) == 0) {
			buffer_append_text(&text, texts++ ? "\n" : "");
			text_append(&text, part.data);
		} else if (part.type && !part.is_text && ++figures <= MOST_FIGURES) {
			snprintf(name, sizeof name, "Figure %zu", figures);
			content_file(content, name, part.data);
		} else {
			left_out += !part.is_text;
		}
	}
	content_section(content, "results", buffer_bytes(&text), CUT_OUTPUT);
	if (left_out)
		buffer_printf(&content->text, "\nResults that are not shown: %zu. One call returns up to %d figures.\n",
			      left_out, MOST_FIGURES);
	return texts || figures;
}

void tools_report_run(const struct work *work, const struct job *job, const struct result *result,
		      struct content *content)
{
	const struct step *step = result_last_step(result);

	content->is_error = result->faulted || result_reason(result) != REASON_NONE;
	if (result->faulted) {
		buffer_printf(&content->text, "The sandbox failed, which says nothing about your code: %s\n",
			      result->fault.text);
		return;
	}
	say_outcome(work, job, result, &content->text);
	if (step == &result->compile) {
		/* Some compilers complain on stdout. */
		content_section(content, "compiler output", buffer_bytes(&step->out), CUT_COMPILER);
		content_section(content, "compiler errors", buffer_bytes(&step->err), CUT_COMPILER);
		return;
	}
	content_section(content, "stdout", buffer_bytes(&step->out), CUT_OUTPUT);
	content_section(content, "stderr", buffer_bytes(&step->err), CUT_ERRORS);
	if (!add_displays(result, content) && !step->out.size && !step->err.size)
		buffer_append_text(&content->text, "It printed nothing.\n");
}

static void field_returned(struct validation *validation, json_object *value, void *target)
{
	if (json_length(value) > MOST_RETURNED_FILES)
		validation_report(validation, "too_long", NULL, NULL, "List should have at most %d items",
				  MOST_RETURNED_FILES);
	else
		field_fetches(validation, value, target);
}

static void add_returned(const struct result *result, const char *path, struct content *content)
{
	struct bytes data;
	enum fetch_status status = result_file(result, path, &data);

	if (status == FETCH_FOUND)
		content_file(content, path, data);
	else
		buffer_printf(&content->text, "\n%s %s.\n", path,
			      status == FETCH_MISSING ? "was not found" : "is too large to return");
}

bool tool_run_code(struct work *work, json_object *arguments, struct content *content)
{
	static const struct field fields[] = {{"return_files", field_returned, 0, false}, {0}};
	auto_result struct result result = {0};
	struct job job = work->allowance.job;

	tools_encode_files(arguments);
	keeping_take_request(work, &work->notes, "execute", arguments);
	fields_read(&work->validation, arguments, fields, &job);
	size_t returned = job.fetch_count;

	if (!execute_read(&work->validation, arguments, &job) || !displays_ask(work, &job, false) ||
	    !execution_of_job(work, &job, &result))
		return false;
	tools_report_run(work, &job, &result, content);
	for (size_t i = 0; i < returned && !result.faulted; i++)
		add_returned(&result, job.fetch[i], content);
	return true;
}

/* Only those that are there. A gateway cannot tell, and names none. */
static void append_libraries(struct buffer *out, const struct config *config, const struct language *language)
{
	auto_buffer struct buffer present = {0}, absent = {0};
	struct toolchain toolchain;

	if (config->instance.part != PART_GATEWAY &&
	    toolchain_find(config, language, &toolchain, &(struct error){0}) == 0)
		toolchain_libraries(&toolchain, &present, &absent);
	if (present.size)
		buffer_printf(out, "; libraries:%s", present.data);
}

bool tool_list_languages(struct work *work, json_object *arguments, struct content *content)
{
	const struct language_table *table = &work->config->languages;
	auto_free struct survey *surveys = survey_languages(work->config, work->caller.account.id);

	(void)arguments;
	if (!surveys)
		return work_out_of_memory(work);
	buffer_append_text(&content->text, "Give one of these names as `language`:\n");
	for (size_t i = 0; i < table->count; i++) {
		const struct language *language = &table->at[i];

		if (!surveys[i].available)
			continue;
		buffer_printf(&content->text, "- %s: %s", language->id, surveys[i].version);
		if (*language->aliases)
			buffer_printf(&content->text, "; also called: %s", language->aliases);
		append_libraries(&content->text, work->config, language);
		buffer_append_text(&content->text, "\n");
	}
	for (size_t i = 0, listed = 0; i < table->count; i++)
		if (!surveys[i].available)
			buffer_printf(&content->text, "%s%s",
				      listed++ ? ", " : "\nNot available on this server: ", table->at[i].id);
	return true;
}
