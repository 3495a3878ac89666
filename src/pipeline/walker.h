/* Turns a sample into the addresses of its stack, whether it came with a call chain, a copy of the
 * stack or both. Recording and reading share it. */
#pragma once

#include "process/tasks.h"
#include "unwind/unwind.h"

enum { MAX_STACK_DEPTH = 8000 }; /* what fits in a record */

struct step {
	uint64_t address; /* inside the instruction: for a caller, its return address minus one */
	struct object *object; /* NULL if nothing is mapped there */
	uint64_t offset;       /* in the object, or else the address */
};

struct walker {
	/* Set these; the rest starts as zero. Without `rules.arch`, stack copies are not unwound.
	 */
	struct tasks *tasks;
	struct rule_cache rules;
	bool callers_adjusted; /* chains hold what `struct step` does, not return addresses */
	bool cuts_at_unmapped; /* drop what a frame-pointer chain holds past its last real address
				*/

	/* The latest stack, leaf first. It is never empty. */
	VEC(struct step) steps;
	size_t kernel_depth; /* how many of the steps are the kernel's */
	enum stack_end end;  /* STACK_CHAIN_ENDED for a chain: see is_first_function() */
	bool joined;
};

void walker_walk(struct walker *walker, const struct record *record, struct thread *thread);
void walker_release(struct walker *walker);
