#include "symbol/symbolizer.h"

#include "base/error.h"
#include "object/debug_file.h"
#include "symbol/debug_info.h"
#include "symbol/jit.h"

struct binary_names {
	struct image *debug_file;
	struct symtab symtab;
	struct debug_info *debug_info;
	bool sought_debug_info, has_warned;
};

static void warn_once(struct binary_names *names, const struct object *object,
		      const struct image *image, const char *problem)
{
	if (!names->has_warned)
		note(object->search->notes, "warning", "%s %s", image->path, problem);
	names->has_warned = true;
}

static bool has_section(const struct image *image, const char *name)
{
	SCOPED(elf) Elf *elf = image_elf(image);
	GElf_Shdr header;
	return elf && section_find(elf, name, &header);
}

static struct binary_names *names_of(struct symbolizer *symbolizer, const struct object *object,
				     const struct image *image)
{
	vec_extend(&symbolizer->binaries, (size_t)object->number + 1);
	if (symbolizer->binaries.items[object->number])
		return symbolizer->binaries.items[object->number];

	struct binary_names *names = symbolizer->binaries.items[object->number] =
		NEW(struct binary_names);
	names->debug_file = debug_file_open(object);
	if (!names->debug_file && object->search->may_download &&
	    !has_section(image, ".debug_info"))
		names->debug_file = debug_file_download(object);
	symtab_load(&names->symtab, image, names->debug_file);

	const struct image *last = names->debug_file ?: image;
	if (last->is_truncated)
		warn_once(names, object, last, "is truncated; names from it may be missing");
	else if (!names->symtab.is_full && has_section(last, ".symtab"))
		warn_once(names, object, last, "has a damaged symbol table; its names are missing");
	return names;
}

static struct debug_info *debug_info_of(struct binary_names *names, const struct object *object)
{
	const struct image *images[] = {object->image, names->debug_file};
	for (size_t i = 0;
	     !names->sought_debug_info && !names->debug_info && i < COUNT_OF(images) && images[i];
	     i++) {
		names->debug_info = debug_info_open(images[i], object->search);
		if (!names->debug_info && has_section(images[i], ".debug_info"))
			warn_once(names, object, images[i],
				  "has damaged DWARF, or lacks its dwz file; its lines and inline "
				  "frames are missing");
	}
	names->sought_debug_info = true;
	return names->debug_info;
}

/* Finds the symbol and the link-time address, and leaves any DWARF frames in `scratch`. */
static const struct symbol *find_in_binary(struct symbolizer *symbolizer, struct object *object,
					   uint64_t offset, uint64_t *address)
{
	const struct image *image = object_image(object);
	if (!image || !image_address(image, offset, address))
		return NULL;
	struct binary_names *names = names_of(symbolizer, object, image);
	const struct symbol *symbol = symtab_find(&names->symtab, *address);
	struct debug_info *info =
		symbol && !symbolizer->skip_dwarf ? debug_info_of(names, object) : NULL;
	if (info)
		debug_info_lookup(info, *address, &symbolizer->strings, &symbolizer->scratch);
	return symbol;
}

/* After a reboot the kernel has moved as a whole, but each module lies somewhere else. */
static bool is_running(const struct symbolizer *symbolizer, const struct object *object)
{
	return symbolizer->same_kernel &&
	       (!symbolizer->kernel_shift || strstr(object->identity.path, "kernel.kallsyms"));
}

static const struct place *work_out(struct symbolizer *symbolizer, struct object *object,
				    uint64_t offset)
{
	source_frames *frames = &symbolizer->scratch;
	const struct symbol *symbol = NULL;
	uint64_t address = offset + symbolizer->kernel_shift;
	frames->count = 0;
	if (object->identity.kind == OBJECT_USER)
		symbol = find_in_binary(symbolizer, object, offset, &address);
	else if (object->identity.kind == OBJECT_KERNEL && is_running(symbolizer, object))
		symbol = kallsyms_find(&symbolizer->kallsyms, address);

	/* The symbol's name tells clones such as f.cold apart, and is the one that perf shows. */
	vec_extend(frames, 1);
	vec_last(frames)->function =
		symbol ? intern_text(&symbolizer->strings, symbol->name) : NULL;
	return symbolizer_learn(symbolizer, object, offset, 0,
				symbol ? (uint32_t)(address - symbol->start) : 0, frames);
}

static void read_jit(struct jit *jit)
{
	bool was_damaged = jit->map.is_damaged || jit->dump.is_damaged;
	jit_read(jit);
	if (!was_damaged && (jit->map.is_damaged || jit->dump.is_damaged))
		note(jit->object->search->notes, "warning",
		     "%s is damaged; some of its names are missing",
		     jit->dump.is_damaged ? jit->object->jitdump : jit->object->identity.path);
}

void symbolizer_refresh(struct symbolizer *symbolizer)
{
	vec_for_each (jit, &symbolizer->jits)
		if (*jit)
			read_jit(*jit);
}

static struct jit *jit_of(struct symbolizer *symbolizer, const struct object *object)
{
	vec_extend(&symbolizer->jits, (size_t)object->number + 1);
	struct jit **jit = &symbolizer->jits.items[object->number];
	if (!*jit)
		read_jit(*jit = jit_open(object, symbolizer->jit_source == JIT_FROM_LIVE_FILES));
	return *jit;
}

static void learn_jit_name(struct symbolizer *symbolizer, const struct object *object,
			   uint64_t address, uint64_t since, const struct jit_code *code)
{
	source_frames *frames = &symbolizer->scratch;
	frames->count = 0;
	vec_push(frames, (struct source_frame){code ? intern_text(&symbolizer->strings, code->name)
						    : NULL});
	symbolizer_learn(symbolizer, object, address, since,
			 code ? (uint32_t)(address - code->start) : 0, frames);
}

/* While it is not known which of two functions had the address, it has no name. */
static void learn_new_jit_code(struct symbolizer *symbolizer, const struct object *object,
			       uint64_t address)
{
	const struct jit *jit = jit_of(symbolizer, object);
	uint64_t *seen = &map_slot(&symbolizer->jit_seen, object->number, address)->number;
	SCOPED(vec) jit_history history = {0};
	if (*seen < jit->code.count)
		jit_find(jit, address, &history);
	const struct jit_code *older = NULL;
	for (size_t i = history.count; i--;) {
		const struct jit_code *code = &jit->code.items[history.items[i]];
		bool is_new = history.items[i] >= *seen &&
			      !(older && strcmp(older->name, code->name) == 0);
		if (is_new && older && code->not_before < code->not_after)
			learn_jit_name(symbolizer, object, address, code->not_before + 1, NULL);
		/* Those of one read are a nanosecond apart, which keeps them in order. */
		uint64_t since = code->not_after +
				 (code->not_before < code->not_after ? history.count - i : 0);
		if (is_new)
			learn_jit_name(symbolizer, object, address, older ? since : 0, code);
		older = code;
	}
	*seen = jit->code.count;
}

const struct place *symbolizer_lookup(struct symbolizer *symbolizer, struct object *object,
				      uint64_t offset, uint64_t time)
{
	if (object->identity.kind == OBJECT_JIT && symbolizer->jit_source != JIT_AS_STORED)
		learn_new_jit_code(symbolizer, object, offset);
	const struct place *place = symbolizer_known(symbolizer, object, offset);
	while (place && place->since > time)
		place = place->older;
	return place ? place : work_out(symbolizer, object, offset);
}

const struct place *symbolizer_learn(struct symbolizer *symbolizer, const struct object *object,
				     uint64_t offset, uint64_t since, uint32_t symbol_offset,
				     const source_frames *frames)
{
	size_t frames_size = frames->count * sizeof *frames->items;
	struct place *place = arena_allocate(&symbolizer->arena, sizeof *place + frames_size);
	*place = (struct place){
		.since = since,
		.number = symbolizer->place_count++,
		.symbol_offset = symbol_offset,
		.depth = (uint32_t)frames->count,
	};
	memcpy(place->frames, frames->items, frames_size);

	/* The newest meaning of an address comes first. */
	union map_value *slot = map_slot(&symbolizer->places, object->number, offset);
	struct place *newer = NULL;
	for (place->older = slot->pointer; place->older && place->older->since > since;
	     place->older = newer->older)
		newer = (struct place *)place->older;
	if (newer)
		newer->older = place;
	else
		slot->pointer = place;
	return place;
}

void symbolizer_release(struct symbolizer *symbolizer)
{
	vec_for_each (names, &symbolizer->binaries) {
		if (!*names)
			continue;
		debug_info_free((*names)->debug_info);
		symtab_release(&(*names)->symtab);
		image_free((*names)->debug_file);
		free(*names);
	}
	vec_release(&symbolizer->binaries);
	vec_for_each (jit, &symbolizer->jits)
		jit_free(*jit);
	vec_release(&symbolizer->jits);
	map_release(&symbolizer->jit_seen);
	vec_release(&symbolizer->scratch);
	kallsyms_release(&symbolizer->kallsyms);
	map_release(&symbolizer->places);
	interner_release(&symbolizer->strings);
	arena_release(&symbolizer->arena);
}
