/* Works out a frame from machine code alone, by following its jumps and keeping track of the stack
 * pointer and the frame pointer. Nothing is known on a processor without `arch->decode`. */
#pragma once

#include "unwind/arch.h"

#define NO_END UINT64_MAX

struct code {
	const struct arch *arch;
	/* Returns how many bytes it could read. */
	size_t (*read)(const void *source, uint64_t address, uint8_t *bytes, size_t size);
	const void *source;
};

/* Where a function keeps its return address and its caller's frame pointer at some instruction. */
struct frame_layout {
	enum pointer base; /* what they are counted from; POINTER_OTHER if nothing is known */
	int64_t return_address, saved_fp;
	bool has_saved_fp; /* otherwise it is still in its register */
	bool is_linked;	   /* the frame pointer is known to point at the two */
	enum {
		LAYOUT_SURE,
		LAYOUT_IF_CALLS_RETURN, /* the way there may have run off the end of the function */
		LAYOUT_IF_TAIL_CALL,	/* it ended at a jump through a pointer */
	} doubt;
};

/* `pc` is the frame's next instruction, and `has_called` says that it is a return address. */

/* From what the function does between its `start` and there. */
struct frame_layout flow_from_start(const struct code *code, uint64_t start, uint64_t pc,
				    bool has_called);

/* From what it does between there and its return. `end` is the function's, or NO_END. */
struct frame_layout flow_to_return(const struct code *code, uint64_t pc, uint64_t end,
				   bool has_called);
