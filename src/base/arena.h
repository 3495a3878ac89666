/* Many small allocations that never move and are freed together. Zero is a valid, empty arena. */
#pragma once

#include "base/macros.h"

struct arena {
	struct arena_block *blocks;
	uint8_t *next;
	size_t left;
};

/* Zeroed, and aligned to 8 bytes. */
void *arena_allocate(struct arena *arena, size_t size);
/* The copy is followed by a NUL. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_copy_text(struct arena *arena, const char *text);
void arena_release(struct arena *arena);
