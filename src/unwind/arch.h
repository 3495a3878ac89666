/* What the unwinder must know about a processor. Registers go by their DWARF numbers. */
#pragma once

#include "base/macros.h"

enum { MAX_REGISTERS = 33 };

struct registers {
	uint64_t value[MAX_REGISTERS];
	uint64_t known; /* a bit for each register */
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
