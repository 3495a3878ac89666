/* What a machine instruction does to the flow of control, the stack pointer and the frame
 * pointer. */
#pragma once

#include "base/cursor.h"

enum effect {
	EFFECT_NONE,
	EFFECT_STOP, /* a trap, or bytes that are no instruction */
	EFFECT_CALL,
	EFFECT_RETURN,
	EFFECT_JUMP,   /* by `amount` from its end */
	EFFECT_BRANCH, /* the same, or not */
	EFFECT_JUMP_INDIRECT,
	EFFECT_PUSH,   /* `from` */
	EFFECT_POP,    /* `to` */
	EFFECT_LEAVE,  /* sp = fp; pop fp */
	EFFECT_ASSIGN, /* to = from + amount */
	EFFECT_LOAD,   /* to = *(from + amount) */
	EFFECT_STORE,  /* *(to + amount) = from */
};

enum pointer { POINTER_OTHER, POINTER_SP, POINTER_FP };

struct instruction {
	enum effect effect;
	enum pointer to, from;
	int32_t amount;
};

enum { MAX_INSTRUCTION_SIZE = 15 };

/* Takes one instruction from `code`. */
struct instruction x86_64_decode(struct cursor *code);
