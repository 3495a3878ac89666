/* Finds the caller of code that has no CFI.
 *
 * A frame pointer that the function never set is some ancestor's, and following it would drop
 * frames unnoticed. So the machine code has to bear a guess out: the function has linked its frame,
 * or a word that follows a call lies just where the function's prologue leaves its
 * return address. */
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

/* Only the stack pointer of a blocked thread is known. Where `rule` needs the frame pointer, this
 * sets it from the size that the function's prologue gave the frame, if a return address
 * is there. */
void guess_frame_pointer(struct guesser *guesser, const struct rule *rule, struct space *space,
			 struct unwinding *unwinding, struct step step);

void guesser_release(struct guesser *guesser);
