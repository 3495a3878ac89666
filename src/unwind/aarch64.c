#include <elf.h>

#include "unwind/arch.h"

enum { X19 = 19, FP = 29, LR, SP, PC, COUNT };

const struct arch arch_aarch64 = {
	.name = "aarch64",
	.elf_machine = EM_AARCH64,
	.pc = PC,
	.sp = SP,
	.fp = FP,
	.return_address = LR,
	.callee_saved = BIT(FP + 1) - BIT(X19),
	/* Code lies below 2^48 unless a program asks otherwise; pointer authentication signs above.
	 */
	.code_address_bits = BIT(48) - 1,
	/* Not SVE's VG register: with it, the kernel refuses software events. */
	.sampled = BIT(COUNT) - 1,
	.perf_register = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
			  17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32},
	.register_count = COUNT,
};
