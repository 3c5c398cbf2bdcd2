/* Counts GPT-2 tokens, by which RepoBench sizes its prompts. Only the merge table is needed, which the operator
 * supplies as gpt2/vocab.bpe in the runtime directory. */
#pragma once

#include "core/base/buffer.h"
#include "core/config/config.h"

struct tokenizer;

/* Reads the table once in a process's life. The error names the fix. */
const struct tokenizer *tokens_load(const struct config *config, struct error *err);

size_t tokens_count(const struct tokenizer *tokenizer, struct bytes text);

/* The end of the text that has at most `limit` tokens, starting at a word. */
struct bytes tokens_last(const struct tokenizer *tokenizer, struct bytes text, size_t limit);
