#include <elf.h>

#include "base/cursor.h"
#include "unwind/arch.h"

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP, COUNT };

enum { PUSH = 0x50, POP = 0x58, PUSH_RBP = 0x55, RET = 0xc3 };

/* Of an operand that is a register or in memory, from its first two bytes. */
static size_t operand_length(uint8_t modrm, uint8_t sib)
{
	unsigned mode = modrm >> 6, base = modrm & 7;
	if (mode == 3)
		return 1;
	bool has_sib = base == 4, is_absolute = mode == 0 && (has_sib ? sib & 7 : base) == 5;
	return (has_sib ? 2U : 1U) + (mode == 1 ? 1U : mode == 2 || is_absolute ? 4U : 0U);
}

static struct call call_before(const uint8_t before[CALL_BYTES])
{
	const uint8_t *end = before + CALL_BYTES;
	struct call call = {DIRECT_CALL};
	memcpy(&call.distance, end - 4, 4);
	if (end[-5] == 0xe8)
		return call;
	for (size_t length = 2; length < CALL_BYTES; length++) {
		const uint8_t *start = end - length;
		if (start[0] == 0xff && (start[1] >> 3 & 7) == 2 &&
		    1 + operand_length(start[1], length > 2 ? start[2] : 0) == length)
			return (struct call){INDIRECT_CALL};
	}
	return (struct call){NO_CALL};
}

/* Compilers put other instructions among those of a prologue, so this searches for bytes. */
static enum frame_shape frame_shape(const uint8_t *code, size_t size, size_t at)
{
	size_t done = MIN(at, size);
	if (at == 0 || (at < size && code[at] == RET))
		return FRAME_NONE;
	const uint8_t *link = memmem(code, done, "\x48\x89\xe5", 3); /* mov %rsp,%rbp */
	size_t before = link ? (size_t)(link - code) : done;
	/* After sub $n,%rsp, that only takes the address of a local. */
	if (memmem(code, before, "\x48\x83\xec", 3) || memmem(code, before, "\x48\x81\xec", 3))
		return FRAME_UNKNOWN;
	if (link)
		return memchr(code, PUSH_RBP, before) ? FRAME_LINKED : FRAME_UNKNOWN;
	return at < size ? FRAME_PUSHES : FRAME_UNKNOWN;
}

static uint8_t take_opcode(struct cursor *code, uint8_t *rex)
{
	uint8_t byte = cursor_u8(code);
	*rex = byte >> 4 == 4 ? byte : 0;
	return *rex ? cursor_u8(code) : byte;
}

/* Steps over the rest of one of the plain instructions that compilers mix into a prologue. */
static bool skip_plain(struct cursor *code, uint8_t rex, uint8_t opcode)
{
	static const uint8_t with_operand[] = {0x01, 0x29, 0x31, 0x39, 0x63, 0x85,
					       0x89, 0x8b, 0x8d, 0x83, 0x81, 0xc7};
	if (opcode >> 3 == 0xb8 >> 3) /* mov $n,%reg */
		return cursor_take(code, rex & 8 ? 8 : 4);
	if (opcode == 0xf3) /* endbr64 */
		return cursor_u16(code) == 0x1e0f && cursor_take(code, 1);
	if (opcode == 0x0f) { /* imul, movzb and movzw are laid out like mov */
		uint8_t second = cursor_u8(code);
		opcode = second == 0xaf || second == 0xb6 || second == 0xb7 ? 0x8b : 0;
	}
	struct cursor ahead = *code;
	uint8_t modrm = cursor_u8(&ahead), sib = cursor_u8(&ahead);
	size_t immediate = opcode == 0x83 ? 1 : opcode == 0x81 || opcode == 0xc7 ? 4 : 0;
	return memchr(with_operand, opcode, sizeof with_operand) &&
	       cursor_take(code, operand_length(modrm, sib) + immediate);
}

/* Nothing but pops is left before the return. */
static struct frame_layout layout_in_epilogue(struct cursor code)
{
	struct frame_layout layout = {0};
	uint8_t rex, opcode;
	for (; (opcode = take_opcode(&code, &rex)) >> 3 == POP >> 3; layout.return_address += 8) {
		if (!rex && opcode == POP + (PUSH_RBP - PUSH)) {
			layout.has_saved_fp = true;
			layout.saved_fp = layout.return_address;
		}
	}
	layout.is_known = opcode == RET;
	return layout;
}

/* Follows the instructions that every call runs first, as far as it understands them. */
static struct frame_layout frame_layout(const uint8_t *bytes, size_t size, size_t at)
{
	struct frame_layout layout =
		at < size ? layout_in_epilogue(cursor_over(bytes + at, size - at))
			  : (struct frame_layout){0};
	if (layout.is_known)
		return layout;
	layout = (struct frame_layout){.is_known = true};
	for (struct cursor code = cursor_over(bytes, MIN(at, size)); cursor_left(&code);) {
		uint8_t rex, opcode = take_opcode(&code, &rex);
		bool is_on_rsp =
			rex == 0x48 && (opcode == 0x83 || opcode == 0x81) && cursor_left(&code);
		uint32_t growth = 0;
		if (opcode >> 3 == PUSH >> 3) {
			growth = 8;
		} else if (is_on_rsp && bytes[code.at] == 0xec) { /* sub $n,%rsp */
			code.at++;
			growth = opcode == 0x83 ? cursor_u8(&code) : cursor_u32(&code);
		} else if (is_on_rsp &&
			   (bytes[code.at] & 0xc7) == 0xc4) { /* any other change to it */
			return (struct frame_layout){0};
		} else if (!skip_plain(&code, rex, opcode)) {
			break;
		}
		layout.return_address += growth;
		layout.saved_fp += growth;
		if (!rex && opcode == PUSH_RBP && !layout.has_saved_fp)
			layout = (struct frame_layout){true, true, layout.return_address, 0};
	}
	return layout;
}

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
	.call_before = call_before,
	.frame_shape = frame_shape,
	.frame_layout = frame_layout,
	.sigreturn = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", /* mov $15,%rax; syscall */
	.sigreturn_size = 9,
	.signal_context = 40,
	.signal_slot = {13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16},
};
