#include "unwind/expression.h"

#include <dwarf.h>

enum { MAX_DEPTH = 32, MAX_STEPS = 1000, BRANCH_SIZE = 3 };

struct machine {
	const struct registers *registers;
	const struct stack_memory *memory;
	uint64_t cfa;
	uint64_t stack[MAX_DEPTH];
	size_t depth;
	enum outcome outcome; /* the first failure sticks */
};

static uint64_t stop(struct machine *m, enum outcome why)
{
	if (m->outcome == OUTCOME_OK)
		m->outcome = why;
	return 0;
}

static void push(struct machine *m, uint64_t value)
{
	if (m->depth < MAX_DEPTH)
		m->stack[m->depth++] = value;
	else
		stop(m, OUTCOME_INVALID);
}

static uint64_t pop(struct machine *m)
{
	return m->depth ? m->stack[--m->depth] : stop(m, OUTCOME_INVALID);
}

static uint64_t peek(struct machine *m, uint64_t below_top)
{
	return below_top < m->depth ? m->stack[m->depth - 1 - below_top] : stop(m, OUTCOME_INVALID);
}

static uint64_t read_register(struct machine *m, uint64_t number)
{
	return register_is_known(m->registers, number) ? m->registers->value[number]
						       : stop(m, OUTCOME_INVALID);
}

static uint64_t read_memory(struct machine *m, uint64_t address, uint64_t size)
{
	uint64_t word;
	if (!stack_memory_read(m->memory, address, &word))
		return stop(m, OUTCOME_UNREADABLE);
	return size < 8 ? word & (BIT(8 * size) - 1) : word;
}

static uint64_t combine(struct machine *m, uint8_t atom)
{
	uint64_t b = pop(m), a = pop(m);
	switch (atom) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return (uint64_t)((int64_t)a >> MIN(b, 63));
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_lt:
		return (int64_t)a < (int64_t)b;
	case DW_OP_le:
		return (int64_t)a <= (int64_t)b;
	case DW_OP_gt:
		return (int64_t)a > (int64_t)b;
	case DW_OP_ge:
		return (int64_t)a >= (int64_t)b;
	default:
		return stop(m, OUTCOME_INVALID);
	}
}

/* The value that an operation leaves on top, once it has taken its operands. */
static uint64_t compute(struct machine *m, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return (uint64_t)op->atom - DW_OP_lit0;
	case DW_OP_const1u ... DW_OP_consts:
		return op->number;
	case DW_OP_reg0 ... DW_OP_reg31:
		return read_register(m, (uint64_t)op->atom - DW_OP_reg0);
	case DW_OP_regx:
		return read_register(m, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return read_register(m, (uint64_t)op->atom - DW_OP_breg0) + op->number;
	case DW_OP_bregx:
		return read_register(m, op->number) + op->number2;
	case DW_OP_call_frame_cfa:
		return m->cfa;
	case DW_OP_deref:
		return read_memory(m, pop(m), 8);
	case DW_OP_deref_size:
		return read_memory(m, pop(m), op->number);
	case DW_OP_plus_uconst:
		return pop(m) + op->number;
	case DW_OP_neg:
		return -pop(m);
	case DW_OP_not:
		return ~pop(m);
	case DW_OP_dup:
		return peek(m, 0);
	case DW_OP_over:
		return peek(m, 1);
	case DW_OP_pick:
		return peek(m, op->number);
	default:
		return combine(m, op->atom);
	}
}

static size_t branch_target(const struct expression *expression, const Dwarf_Op *op)
{
	uint64_t offset = op->offset + BRANCH_SIZE + (uint64_t)(int16_t)op->number;
	size_t target = 0;
	while (target < expression->count && expression->ops[target].offset != offset)
		target++;
	return target;
}

enum outcome expression_evaluate(const struct expression *expression,
				 const struct registers *registers,
				 const struct stack_memory *memory, uint64_t cfa, uint64_t *result)
{
	struct machine m = {.registers = registers, .memory = memory, .cfa = cfa};
	for (size_t next = 0, steps = 0; next < expression->count && m.outcome == OUTCOME_OK;
	     steps++) {
		const Dwarf_Op *op = &expression->ops[next++];
		if (steps == MAX_STEPS) {
			stop(&m, OUTCOME_INVALID);
		} else if (op->atom == DW_OP_skip || op->atom == DW_OP_bra) {
			if (op->atom == DW_OP_skip || pop(&m))
				next = branch_target(expression, op);
		} else if (op->atom == DW_OP_drop) {
			pop(&m);
		} else if (op->atom == DW_OP_swap) {
			uint64_t top = pop(&m), below = pop(&m);
			push(&m, top);
			push(&m, below);
		} else if (op->atom != DW_OP_nop && op->atom != DW_OP_stack_value) {
			push(&m, compute(&m, op));
		}
	}
	*result = pop(&m);
	return m.outcome;
}
