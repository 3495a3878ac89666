/* The functions of a binary, by address. */
#pragma once

#include "base/arena.h"
#include "object/image.h"

struct symbol {
	uint64_t start, end;
	const char *name; /* still mangled, without any @VERSION */
	uint8_t binding;
	bool has_size;
};

/* Zero is a valid, empty table. */
struct symtab {
	VEC(struct symbol) symbols;
	struct arena names;
	bool is_full; /* it came from a .symtab, and not from what stripping leaves */
};

/* Reads the best symbol table that `image` and `debug`, which may be NULL, have. */
void symtab_load(struct symtab *table, const struct image *image, const struct image *debug);

/* The function that covers a link-time address, or NULL. It belongs to `table`. */
const struct symbol *symtab_find(const struct symtab *table, uint64_t address);

void symtab_release(struct symtab *table);
