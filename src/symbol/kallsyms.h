/* The running kernel's functions.
 *
 * The kernel takes some 50 ms to print them all, so the list is read only as far as needed. */
#pragma once

#include "symbol/symtab.h"

/* Zero is valid, and means that nothing has been read yet. */
struct kallsyms {
	struct listing *listing;
	uint64_t completed_at; /* 0 while there is more to read */
	struct symtab table;
};

/* The function that covers `address`, or NULL. It is valid until the next call. */
const struct symbol *kallsyms_find(struct kallsyms *kallsyms, uint64_t address);
void kallsyms_release(struct kallsyms *kallsyms);

/* Where `_text` or `_stext` lies in this boot; 0 if the kernel hides its addresses. */
uint64_t kallsyms_anchor(const char *name);

/* Empty if it cannot be read. */
struct build_id running_kernel_build_id(void);
