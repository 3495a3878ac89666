/* Evaluates the DWARF expressions of PLT entries, signal frames and realigned stacks. */
#pragma once

#include <elfutils/libdw.h>

#include "unwind/arch.h"
#include "unwind/memory.h"

struct expression {
	const Dwarf_Op *ops;
	size_t count;
};

enum outcome {
	OUTCOME_OK,
	OUTCOME_UNREADABLE, /* it needs memory that is not there */
	OUTCOME_INVALID,
};

/* `cfa` is what DW_OP_call_frame_cfa pushes. Always ends, whatever the expression. */
enum outcome expression_evaluate(const struct expression *expression,
				 const struct registers *registers,
				 const struct stack_memory *memory, uint64_t cfa, uint64_t *result);
