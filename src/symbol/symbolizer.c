#include "symbol/symbolizer.h"

#include "object/debug_file.h"
#include "symbol/debug_info.h"

struct binary_names {
	struct image *debug_file;
	struct symtab symtab;
	struct debug_info *debug_info;
	bool sought_debug_info;
};

static struct binary_names *names_of(struct symbolizer *symbolizer, const struct object *object,
				     const struct image *image)
{
	vec_extend(&symbolizer->binaries, (size_t)object->number + 1);
	struct binary_names **names = &symbolizer->binaries.items[object->number];
	if (!*names) {
		*names = NEW(struct binary_names);
		(*names)->debug_file = debug_file_open(image, object->identity.path);
		symtab_load(&(*names)->symtab, image, (*names)->debug_file);
	}
	return *names;
}

static struct debug_info *debug_info_of(struct binary_names *names, const struct image *image)
{
	if (!names->sought_debug_info) {
		names->sought_debug_info = true;
		names->debug_info = debug_info_open(image);
		if (!names->debug_info && names->debug_file)
			names->debug_info = debug_info_open(names->debug_file);
	}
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
		symbol && !symbolizer->skip_dwarf ? debug_info_of(names, image) : NULL;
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

const struct place *symbolizer_lookup(struct symbolizer *symbolizer, struct object *object,
				      uint64_t offset, uint64_t time)
{
	const struct place *place = map_get(&symbolizer->places, object->number, offset).pointer;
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
	vec_release(&symbolizer->scratch);
	kallsyms_release(&symbolizer->kallsyms);
	map_release(&symbolizer->places);
	interner_release(&symbolizer->strings);
	arena_release(&symbolizer->arena);
}
