#include <elf.h>

#include "unwind/arch.h"

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP, COUNT };

const struct arch arch_x86_64 = {
	.name = "x86_64",
	.elf_machine = EM_X86_64,
	.pc = RIP,
	.sp = RSP,
	.fp = RBP,
	.return_address = RIP,
	.callee_saved = BIT(RBX) | BIT(RBP) | BIT(R12) | BIT(R13) | BIT(R14) | BIT(R15),
	.code_address_bits = UINT64_MAX,
	.sampled = 0xff01ff, /* all but the flags and the segments */
	.perf_register = {0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8},
	.register_count = COUNT,
};
