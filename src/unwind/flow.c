#include "unwind/flow.h"

#include "base/map.h"
#include "base/vec.h"

enum { MAX_INSTRUCTIONS = 8192, WORD = 8 };

/* In terms of what the two pointers were where the search began. */
struct value {
	enum pointer base; /* POINTER_OTHER if it is unknown */
	int64_t offset;
	bool is_loaded; /* it is what memory held at that address */
};

struct path {
	uint64_t at;
	struct value sp, fp;
	struct value slot, in_slot; /* where the frame pointer was last put for safe keeping */
	int64_t sp_in_calls;	    /* the highest at any call on the way */
};

typedef VEC(struct path) path_list;

struct flow {
	const struct code *code;
	uint64_t end;		      /* of the function */
	path_list paths, after_calls; /* the second wait, since a call may never return */
	struct map seen;
	size_t instructions;

	uint64_t window_start;
	size_t window_size;
	uint8_t window[1024];
};

static const struct value first_sp = {POINTER_SP}, first_fp = {POINTER_FP};

static bool is_same(struct value a, struct value b)
{
	return a.base && a.base == b.base && a.offset == b.offset && a.is_loaded == b.is_loaded;
}

static struct value plus(struct value value, int64_t amount)
{
	return value.is_loaded ? (struct value){0}
			       : (struct value){value.base, value.offset + amount};
}

static struct value value_of(const struct path *path, enum pointer pointer)
{
	return pointer == POINTER_SP   ? path->sp
	       : pointer == POINTER_FP ? path->fp
				       : (struct value){0};
}

static void assign(struct path *path, enum pointer pointer, struct value value)
{
	if (pointer)
		*(pointer == POINTER_SP ? &path->sp : &path->fp) = value;
}

static struct value load(const struct path *path, struct value address)
{
	return is_same(address, path->slot) ? path->in_slot
					    : (struct value){address.base, address.offset, true};
}

static bool slot_is_live(const struct path *path)
{
	return path->slot.base &&
	       (path->slot.base != path->sp.base || path->slot.offset >= path->sp.offset);
}

static void store(struct path *path, struct value address, enum pointer pointer)
{
	if (pointer == POINTER_FP && address.base == POINTER_SP && !slot_is_live(path)) {
		path->slot = address;
		path->in_slot = path->fp;
	}
}

static void pop(struct path *path, enum pointer pointer)
{
	struct value top = plus(path->sp, 0);
	path->sp = plus(top, WORD);
	assign(path, pointer, load(path, top));
}

static void execute(struct path *path, struct instruction it)
{
	switch (it.effect) {
	case EFFECT_PUSH:
		store(path, plus(path->sp, -WORD), it.from);
		path->sp = plus(path->sp, -WORD);
		break;
	case EFFECT_POP:
		pop(path, it.to);
		break;
	case EFFECT_LEAVE:
		path->sp = path->fp;
		pop(path, POINTER_FP);
		break;
	case EFFECT_ASSIGN:
		assign(path, it.to, plus(value_of(path, it.from), it.amount));
		break;
	case EFFECT_LOAD:
		assign(path, it.to, load(path, plus(value_of(path, it.from), it.amount)));
		break;
	case EFFECT_STORE:
		store(path, plus(value_of(path, it.to), it.amount), it.from);
		break;
	default:
		break;
	}
}

static struct instruction fetch(struct flow *flow, uint64_t *at)
{
	const struct code *code = flow->code;
	uint64_t offset = *at - flow->window_start;
	if (offset >= flow->window_size || flow->window_size - offset < MAX_INSTRUCTION_SIZE) {
		flow->window_size =
			code->read(code->source, *at, flow->window, sizeof flow->window);
		flow->window_start = *at;
		offset = 0;
	}
	struct cursor bytes = cursor_over(flow->window + offset, flow->window_size - offset);
	struct instruction instruction = code->arch->decode(&bytes);
	*at += bytes.at;
	return instruction;
}

static void branch(struct flow *flow, struct path path, int32_t distance)
{
	path.at += (uint64_t)distance;
	if (!map_slot(&flow->seen, path.at, 0)->number++)
		vec_push(&flow->paths, path);
}

static bool take_path(struct flow *flow, struct path *path)
{
	if (!flow->paths.count)
		SWAP(flow->paths, flow->after_calls);
	if (!flow->paths.count || flow->instructions++ == MAX_INSTRUCTIONS)
		return false;
	*path = flow->paths.items[--flow->paths.count];
	return true;
}

/* Takes one instruction, and notes where it may lead. */
static enum effect advance(struct flow *flow, struct path *path)
{
	struct instruction instruction = fetch(flow, &path->at);
	enum effect effect = instruction.effect;
	execute(path, instruction);
	if (effect == EFFECT_JUMP || effect == EFFECT_BRANCH)
		branch(flow, *path, instruction.amount);
	if (effect == EFFECT_CALL && path->sp.base == POINTER_SP)
		path->sp_in_calls = MAX(path->sp_in_calls, path->sp.offset);

	bool goes_on = effect != EFFECT_JUMP && effect != EFFECT_JUMP_INDIRECT &&
		       effect != EFFECT_RETURN && effect != EFFECT_STOP;
	path_list *list = effect == EFFECT_CALL ? &flow->after_calls : &flow->paths;
	if (goes_on && path->at != flow->end)
		vec_push(list, *path);
	return effect;
}

static void begin(struct flow *flow, uint64_t at, int64_t sp_in_calls)
{
	if (flow->code->arch->decode && at != flow->end)
		vec_push(&flow->paths,
			 (struct path){at, first_sp, first_fp, .sp_in_calls = sp_in_calls});
}

static void flow_release(struct flow *flow)
{
	vec_release(&flow->paths);
	vec_release(&flow->after_calls);
	map_release(&flow->seen);
}

/* The search began at a function's start, so the return address is at the first stack pointer. */
static struct frame_layout layout_since_start(const struct path *path)
{
	enum pointer base = plus(path->sp, 0).base == POINTER_SP ? POINTER_SP : POINTER_FP;
	struct value now = plus(value_of(path, base), 0);
	if (now.base != POINTER_SP || now.offset > 0)
		return (struct frame_layout){0};
	bool has_saved_fp = slot_is_live(path) && is_same(path->in_slot, first_fp);
	return (struct frame_layout){
		base, -now.offset, path->slot.offset - now.offset, has_saved_fp,
		has_saved_fp && path->slot.offset == -WORD && is_same(path->fp, path->slot)};
}

struct frame_layout flow_from_start(const struct code *code, uint64_t start, uint64_t pc,
				    bool has_called)
{
	SCOPED(flow) struct flow flow = {code, NO_END};
	begin(&flow, start, 0);
	for (struct path path; take_path(&flow, &path);) {
		if (!has_called && path.at == pc)
			return layout_since_start(&path);
		if (advance(&flow, &path) == EFFECT_CALL && has_called && path.at == pc)
			return layout_since_start(&path);
	}
	return (struct frame_layout){0};
}

static struct frame_layout layout_at_exit(const struct path *path, enum effect effect)
{
	struct value sp = plus(path->sp, 0), fp = path->fp;
	bool has_saved_fp = fp.is_loaded && fp.base == sp.base;
	if (sp.offset < 0 || (!has_saved_fp && !is_same(fp, first_fp)))
		return (struct frame_layout){0};
	struct frame_layout layout = {sp.base, sp.offset, fp.offset, has_saved_fp};
	layout.is_linked = sp.base == POINTER_FP && sp.offset == WORD && has_saved_fp;
	/* Hardly any function that makes calls does without a frame, but the next one starts so. */
	if (sp.base == POINTER_SP && sp.offset <= path->sp_in_calls)
		layout.doubt = LAYOUT_IF_CALLS_RETURN;
	if (effect == EFFECT_JUMP_INDIRECT)
		layout.doubt = LAYOUT_IF_TAIL_CALL;
	return layout;
}

struct frame_layout flow_to_return(const struct code *code, uint64_t pc, uint64_t end,
				   bool has_called)
{
	SCOPED(flow) struct flow flow = {code, end};
	begin(&flow, pc, has_called ? 0 : INT64_MIN);
	struct frame_layout best = {0};
	for (struct path path; (!best.base || best.doubt) && take_path(&flow, &path);) {
		enum effect effect = advance(&flow, &path);
		if (effect != EFFECT_RETURN && effect != EFFECT_JUMP_INDIRECT)
			continue;
		struct frame_layout layout = layout_at_exit(&path, effect);
		if (layout.base && (!best.base || layout.doubt < best.doubt))
			best = layout;
	}
	return best;
}
