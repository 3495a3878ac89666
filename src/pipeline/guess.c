#include "pipeline/guess.h"

#include "base/file.h"
#include "base/parse.h"

enum {
	MAX_CODE = 4096, /* how much of a function is looked at */
	MAX_PUSHES = 6,
	MAX_FRAME_SIZE = 1 << 20,
};

/* What is known of the function around an instruction. */
struct site {
	bool has_start;
	bool is_generated; /* by a runtime, whose frame pointer is always good */
	enum frame_shape shape;
	struct frame_layout layout;
	uint64_t depth; /* of the instruction, from the start */
};

struct guess {
	struct guesser *guesser;
	struct rule_cache *rules;
	struct space *space;
	struct unwinding *unwinding;
	struct step step;
	struct site site;
};

/* A word that may be a return address. */
struct candidate {
	uint64_t address;
	struct step step;
	struct call call;
};

static const struct symtab *symtab_of(struct guesser *guesser, struct object *object)
{
	vec_extend(&guesser->symtabs, (size_t)object->number + 1);
	struct symtab **table = &guesser->symtabs.items[object->number];
	if (!*table)
		symtab_load(*table = NEW(struct symtab), object_image(object), NULL);
	return *table;
}

/* For a function that starts `depth` bytes before the frame's instruction. */
static struct site read_function(const struct guess *guess, uint64_t depth)
{
	enum { LOOK_AHEAD = 16 };
	const struct arch *arch = guess->unwinding->arch;
	bool is_caller = guess->unwinding->has_called; /* its address is inside an instruction */
	uint8_t code[MAX_CODE];
	size_t size = MIN(depth + (is_caller ? 0 : LOOK_AHEAD), sizeof code),
	       at = is_caller ? SIZE_MAX : depth;
	struct site site = {.has_start = true, .depth = depth};
	if (image_read(object_image(guess->step.object), code, size, guess->step.offset - depth)) {
		site.shape = arch->frame_shape(code, size, at);
		site.layout = arch->frame_layout ? arch->frame_layout(code, size, at) : site.layout;
	}
	return site;
}

static struct site study_site(const struct guess *guess)
{
	uint64_t address;
	if (!image_address(object_image(guess->step.object), guess->step.offset, &address))
		return (struct site){0};
	const struct symbol *symbol =
		symtab_find(symtab_of(guess->guesser, guess->step.object), address);
	if (!symbol)
		return (struct site){0};
	struct site site = read_function(guess, address - symbol->start);
	site.is_generated = text_after(symbol->name, "Builtins_"); /* V8's, made when it is built */
	return site;
}

static struct site site_of(const struct guess *guess)
{
	struct guesser *guesser = guess->guesser;
	const struct object *object = guess->step.object;
	if (object->identity.kind == OBJECT_JIT)
		return (struct site){.is_generated = true};
	union map_value *known = map_slot(
		&guesser->sites, 2 * (uint64_t)object->number + guess->unwinding->has_called,
		guess->step.offset);
	if (!known->pointer) {
		struct site site = study_site(guess);
		known->pointer = arena_copy(&guesser->arena, &site, sizeof site);
	}
	return *(const struct site *)known->pointer;
}

static struct candidate examine(const struct guess *guess, uint64_t word)
{
	const struct arch *arch = guess->unwinding->arch;
	word &= arch->code_address_bits;
	struct candidate candidate = {word, step_at(guess->space, word - 1)};
	struct object *object = candidate.step.object;
	if (!object || object->identity.kind == OBJECT_JIT)
		return candidate;
	union map_value *known =
		map_slot(&guess->guesser->calls, object->number, candidate.step.offset);
	if (!known->pointer) {
		struct call call =
			call_returning_to(arch, object_image(object), candidate.step.offset + 1);
		known->pointer = arena_copy(&guess->guesser->arena, &call, sizeof call);
	}
	candidate.call = *(const struct call *)known->pointer;
	return candidate;
}

static struct candidate examine_slot(const struct guess *guess, uint64_t index)
{
	const struct unwinding *unwinding = guess->unwinding;
	uint64_t word, sp = unwinding->registers.value[unwinding->arch->sp];
	return stack_memory_read(unwinding->memory, sp + 8 * index, &word) ? examine(guess, word)
									   : (struct candidate){0};
}

/* How far before the frame's instruction the candidate's call leads; huge if it does not. */
static uint64_t depth_of_call(const struct guess *guess, const struct candidate *candidate)
{
	if (candidate->call.kind != DIRECT_CALL)
		return UINT64_MAX;
	return guess->step.address - (candidate->address + (uint64_t)candidate->call.distance);
}

static bool calls_this_function(const struct guess *guess, const struct candidate *candidate)
{
	return guess->site.has_start && depth_of_call(guess, candidate) <= guess->site.depth;
}

/* Without a symbol, the function is taken to start where the call leads. */
static enum frame_shape shape_by(const struct guess *guess, const struct candidate *candidate)
{
	uint64_t depth = depth_of_call(guess, candidate);
	if (guess->site.has_start || guess->site.is_generated)
		return guess->site.shape;
	return depth < MAX_CODE ? read_function(guess, depth).shape : FRAME_UNKNOWN;
}

static bool is_generated(const struct candidate *candidate)
{
	return candidate->step.object && candidate->step.object->identity.kind == OBJECT_JIT;
}

/* `kept` has the registers that are still as the caller left them. */
static bool return_to(struct unwinding *unwinding, uint64_t pc, uint64_t sp, uint64_t kept)
{
	const struct arch *arch = unwinding->arch;
	unwinding->registers.known &= kept;
	register_set(&unwinding->registers, arch->pc, pc);
	register_set(&unwinding->registers, arch->sp, sp);
	unwinding->has_called = true;
	unwinding->sp_is_vague = arch->return_address != arch->pc;
	return true;
}

static bool return_by_slot(struct unwinding *unwinding, const struct candidate *candidate,
			   uint64_t index, uint64_t kept)
{
	uint64_t sp = unwinding->registers.value[unwinding->arch->sp];
	return return_to(unwinding, candidate->address, sp + 8 * (index + 1), kept);
}

static bool is_unframed_return(const struct guess *guess, const struct candidate *candidate)
{
	enum frame_shape shape = shape_by(guess, candidate);
	bool is_on_top = shape == FRAME_NONE || shape == FRAME_PUSHES;
	if (is_generated(candidate))
		return is_on_top && guess->site.is_generated;
	return candidate->call.kind != NO_CALL &&
	       (is_on_top || calls_this_function(guess, candidate));
}

/* For a function that has no frame, has none yet, or has given it up. */
static bool leave_unframed(const struct guess *guess)
{
	struct unwinding *unwinding = guess->unwinding;
	const struct arch *arch = unwinding->arch;
	const uint64_t *registers = unwinding->registers.value;
	if (unwinding->has_called)
		return false;
	if (arch->return_address != arch->pc) {
		struct candidate link = examine(guess, registers[arch->return_address]);
		return register_is_known(&unwinding->registers, arch->return_address) &&
		       guess->site.shape != FRAME_LINKED && is_unframed_return(guess, &link) &&
		       return_to(unwinding, link.address, registers[arch->sp], BIT(arch->fp));
	}

	bool may_have_pushed = guess->site.shape == FRAME_PUSHES && !guess->site.is_generated;
	bool fp_is_callers = true;
	for (uint64_t index = 0; index <= (may_have_pushed ? MAX_PUSHES : 0); index++) {
		struct candidate slot = examine_slot(guess, index);
		if (is_unframed_return(guess, &slot))
			return return_by_slot(unwinding, &slot, index,
					      fp_is_callers ? BIT(arch->fp) : 0);
		fp_is_callers = index == 0 && slot.address == registers[arch->fp];
	}
	/* Between the two instructions that link a frame. */
	struct candidate second = examine_slot(guess, 1);
	return guess->site.is_generated && examine_slot(guess, 0).address == registers[arch->fp] &&
	       second.step.object && return_by_slot(unwinding, &second, 1, BIT(arch->fp));
}

static bool is_in_python(const struct step *step)
{
	return step->object && strstr(path_base(step->object->identity.path), "python");
}

/* With -X perf, CPython 3.12 and 3.13 call each function through a few bytes of its own, which on
 * x86-64 only move the stack pointer by a word. */
static bool leave_python_trampoline(const struct guess *guess, const step_list *steps)
{
	struct unwinding *unwinding = guess->unwinding;
	const struct arch *arch = unwinding->arch;
	const uint64_t *registers = unwinding->registers.value;
	if (arch != &arch_x86_64 || guess->step.object->identity.kind != OBJECT_JIT ||
	    registers[arch->fp] == registers[arch->sp] ||
	    (unwinding->has_called && (steps->count < 2 || !is_in_python(vec_last(steps) - 1))))
		return false;
	/* It is entered with the stack pointer at an odd word. */
	uint64_t index = registers[arch->sp] % 16 == 0;
	struct candidate slot = examine_slot(guess, index);
	return slot.call.kind != NO_CALL && is_in_python(&slot.step) &&
	       return_by_slot(unwinding, &slot, index, arch->callee_saved);
}

static bool is_return_address(const struct guess *guess, const struct candidate *candidate)
{
	if (!candidate->step.object)
		return false;
	return is_generated(candidate) || candidate->call.kind != NO_CALL ||
	       rule_find(guess->rules, candidate->step.object, candidate->step.offset, true)
			       ->kind != RULE_STEP;
}

static bool follow_frame_pointer(const struct guess *guess)
{
	struct unwinding *unwinding = guess->unwinding;
	const struct arch *arch = unwinding->arch;
	uint64_t fp = unwinding->registers.value[arch->fp], callers_fp, word;
	/* A linked frame may lie on another stack, as when Go calls C. */
	bool is_linked = guess->site.shape == FRAME_LINKED;
	bool is_near = fp - unwinding->registers.value[arch->sp] < MAX_FRAME_SIZE;
	if (!register_is_known(&unwinding->registers, arch->fp) || !fp || fp % 8 ||
	    (!is_near && !is_linked))
		return false;
	if (!stack_memory_read(unwinding->memory, fp, &callers_fp) ||
	    !stack_memory_read(unwinding->memory, fp + 8, &word)) {
		unwinding->end = STACK_COPY_ENDED;
		return false;
	}

	struct candidate caller = examine(guess, word);
	bool checks_out = guess->site.is_generated || shape_by(guess, &caller) == FRAME_LINKED ||
			  calls_this_function(guess, &caller);
	if (!checks_out || callers_fp == fp || !is_return_address(guess, &caller))
		return false;
	register_set(&unwinding->registers, arch->fp, callers_fp);
	return return_to(unwinding, caller.address, fp + 16, BIT(arch->fp));
}

/* For a function without a frame pointer, whose prologue says how big its frame is. */
static bool leave_by_layout(const struct guess *guess)
{
	struct unwinding *unwinding = guess->unwinding;
	const struct arch *arch = unwinding->arch;
	struct frame_layout layout = guess->site.layout;
	if (!layout.is_known || guess->site.is_generated || guess->site.shape == FRAME_LINKED)
		return false;
	struct candidate slot = examine_slot(guess, layout.return_address / 8);
	if (slot.call.kind == NO_CALL)
		return false;
	uint64_t fp, sp = unwinding->registers.value[arch->sp];
	if (layout.has_saved_fp && stack_memory_read(unwinding->memory, sp + layout.saved_fp, &fp))
		register_set(&unwinding->registers, arch->fp, fp);
	return return_by_slot(unwinding, &slot, layout.return_address / 8, BIT(arch->fp));
}

bool guess_caller(struct guesser *guesser, struct rule_cache *rules, struct space *space,
		  struct unwinding *unwinding, const step_list *steps)
{
	struct guess guess = {guesser, rules, space, unwinding, *vec_last(steps)};
	guess.site = site_of(&guess);
	unwinding->end = STACK_NO_RULE;
	return leave_python_trampoline(&guess, steps) || leave_unframed(&guess) ||
	       leave_by_layout(&guess) || follow_frame_pointer(&guess);
}

void guess_frame_pointer(struct guesser *guesser, const struct rule *rule, struct space *space,
			 struct unwinding *unwinding, struct step step)
{
	const struct arch *arch = unwinding->arch;
	struct guess guess = {guesser, NULL, space, unwinding, step};
	guess.site = site_of(&guess);
	uint64_t size = (uint64_t)guess.site.layout.return_address + 8;
	if (guess.site.layout.is_known && examine_slot(&guess, size / 8 - 1).call.kind != NO_CALL)
		register_set(&unwinding->registers, arch->fp,
			     unwinding->registers.value[arch->sp] + size -
				     (uint64_t)rule->cfa_offset);
}

void guesser_release(struct guesser *guesser)
{
	vec_for_each (table, &guesser->symtabs) {
		if (*table)
			symtab_release(*table);
		free(*table);
	}
	vec_release(&guesser->symtabs);
	map_release(&guesser->sites);
	map_release(&guesser->calls);
	arena_release(&guesser->arena);
}
