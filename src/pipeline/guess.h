/* Finds the caller of code that has no CFI.
 *
 * A frame pointer that the function never set is some ancestor's, and following it would drop
 * frames unnoticed. So the machine code has to bear a guess out: the function has linked its frame,
 * or the word that is taken for its return address follows a call to it. */
#pragma once

#include "pipeline/step.h"
#include "symbol/symtab.h"
#include "unwind/unwind.h"

/* Zero is valid. */
struct guesser {
	VEC(struct symtab *) symtabs; /* by object number */
	struct map sites, calls;      /* by object number and offset */
	struct arena arena;
};

/* As unwind_step(), for the frame that is the last of `steps`. */
bool guess_caller(struct guesser *guesser, struct rule_cache *rules, struct space *space,
		  struct unwinding *unwinding, const step_list *steps);

void guesser_release(struct guesser *guesser);
