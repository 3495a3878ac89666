/* How the unwinder sees a thread's memory. */
#pragma once

#include <string.h>

#include "base/macros.h"

struct stack_memory {
	/* The copy that came with the sample. */
	const uint8_t *bytes;
	uint64_t start, size;

	/* Asked for any other word. May be NULL. */
	bool (*read_elsewhere)(void *context, uint64_t address, uint64_t *word);
	void *context;
};

static inline bool stack_memory_read(const struct stack_memory *memory, uint64_t address,
				     uint64_t *word)
{
	uint64_t offset = address - memory->start;
	if (offset < memory->size && memory->size - offset >= sizeof *word) {
		memcpy(word, memory->bytes + offset, sizeof *word);
		return true;
	}
	return memory->read_elsewhere && memory->read_elsewhere(memory->context, address, word);
}

/* Each frame tells where the next one is, so otherwise their cache misses come one at a time. */
static inline void stack_memory_prefetch(const struct stack_memory *memory)
{
	enum { LINE = 64, USUAL_DEPTH = 6 << 10 };
	for (size_t at = 0; at < MIN(memory->size, USUAL_DEPTH); at += LINE)
		__builtin_prefetch(memory->bytes + at);
}
