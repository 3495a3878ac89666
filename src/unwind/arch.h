/* What the unwinder must know about a processor. Registers go by their DWARF numbers. */
#pragma once

#include "unwind/instruction.h"

enum { MAX_REGISTERS = 33 };

struct registers {
	uint64_t value[MAX_REGISTERS];
	uint64_t known; /* a bit for each register */
};

/* The instruction that ends at some address. */
struct call {
	enum { NO_CALL, DIRECT_CALL, INDIRECT_CALL } kind;
	int32_t distance; /* from that address to a direct call's target */
};

enum { CALL_BYTES = 8 };

/* What a function has done to the stack by some instruction. */
enum frame_shape {
	FRAME_UNKNOWN,
	FRAME_NONE,   /* the return address is where the call left it */
	FRAME_LINKED, /* the frame pointer leads to it */
};

struct arch {
	const char *name; /* as uname gives it */
	uint16_t elf_machine;
	uint8_t pc, sp, fp;
	uint8_t return_address;	    /* where a function finds it on entry, if it is a register */
	uint64_t callee_saved;	    /* the registers that a call leaves as they were */
	uint64_t code_address_bits; /* the rest of a return address may hold a signature */

	uint64_t sampled;		      /* the perf registers to ask the kernel for */
	uint8_t perf_register[MAX_REGISTERS]; /* perf's number for each of ours */
	uint8_t register_count;

	/* For code without CFI. `code` runs from a function's start; `at` is the instruction. */
	struct call (*call_before)(const uint8_t before[CALL_BYTES]);
	enum frame_shape (*frame_shape)(const uint8_t *code, size_t size, size_t at);
	struct instruction (*decode)(struct cursor *code); /* may be NULL */

	/* The code that a signal handler returns to, and where it finds the saved registers. */
	const char *sigreturn;
	uint8_t sigreturn_size;
	uint16_t signal_context;	    /* from the stack pointer */
	uint8_t signal_slot[MAX_REGISTERS]; /* in words from there */
};

extern const struct arch arch_x86_64, arch_aarch64;

/* NULL for a processor whose stacks cannot be unwound. */
const struct arch *arch_by_name(const char *name);
const struct arch *arch_native(void);

/* Reads a sample's registers: one word for each bit of `mask`, in perf's numbering. */
void registers_from_sample(struct registers *out, const struct arch *arch, uint64_t mask,
			   const uint8_t *words);

static inline bool register_is_known(const struct registers *registers, uint64_t number)
{
	return number < MAX_REGISTERS && registers->known & BIT(number);
}

static inline void register_set(struct registers *registers, unsigned number, uint64_t value)
{
	registers->value[number] = value;
	registers->known |= BIT(number);
}
