/* Go keeps its functions' names for its own backtraces, in a table that stripping leaves. */
#pragma once

#include "symbol/symtab.h"

/* Appends them to `table`, unsorted. It reads what Go 1.18 and later write. */
void go_add_functions(struct symtab *table, const struct image *image);
