/* Gives each distinct run of bytes a number, counting from 0. Zero is a valid, empty interner. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

struct interned {
	const void *bytes; /* never moves; aligned to 8 and followed by a NUL */
	uint32_t size, hash;
};

struct interner {
	VEC(struct interned) values; /* by number */
	uint32_t *slots;	     /* a number plus one, or 0 if free */
	size_t slot_count;
	struct arena arena;
};

uint32_t intern(struct interner *interner, const void *bytes, size_t size);

/* Each gives the one copy, so that equal contents are equal pointers. */
const void *intern_bytes(struct interner *interner, const void *bytes, size_t size);
const char *intern_text(struct interner *interner, const char *text);

void interner_release(struct interner *interner);
