#include "symbol/debug_info.h"

#include <dwarf.h>

#include "base/map.h"
#include "object/debug_file.h"
#include "object/dwarf_file.h"
#include "symbol/spans.h"

enum { MAX_NESTING = 256, MAX_RANGES = 1 << 20 };

/* A function, or one inlined call of one. */
struct scope {
	Dwarf_Die die;
	uint32_t caller; /* the scope that it was inlined into, or NO_SPAN */

	/* Following a DIE's references is slow, so these are worked out once. */
	bool is_described;
	const char *function;
	struct source_frame call_site;
};

struct unit {
	Dwarf_Die die;
	bool indexed;
	const char *directory;
	struct map paths; /* by the address of libdw's name for the file */
	VEC(struct scope) scopes;
	span_list by_address;
};

struct debug_info {
	struct dwarf_file file, shared;
	VEC(struct unit) units;
	span_list by_address;
};

static bool add_ranges(span_list *spans, Dwarf_Die *die, size_t value)
{
	size_t before = spans->count;
	Dwarf_Addr base, start, end;
	ptrdiff_t at = 0;
	for (size_t i = 0; i < MAX_RANGES && (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;
	     i++)
		if (start > 1 && start < end) /* linkers leave discarded code at 0 or 1 */
			vec_push(spans, (struct span){start, end, (uint32_t)value});
	return spans->count > before;
}

static void index_children(struct unit *unit, Dwarf_Die *parent, uint32_t enclosing, int nesting)
{
	Dwarf_Die die;
	if (nesting == MAX_NESTING || dwarf_child(parent, &die) != 0)
		return;
	do {
		uint32_t scope = enclosing;
		int tag = dwarf_tag(&die);
		switch (tag) {
		case DW_TAG_subprogram:
		case DW_TAG_inlined_subroutine:
			if (add_ranges(&unit->by_address, &die, unit->scopes.count)) {
				scope = (uint32_t)unit->scopes.count;
				vec_push(&unit->scopes,
					 (struct scope){die, tag == DW_TAG_subprogram ? NO_SPAN
										      : enclosing});
			}
			__attribute__((fallthrough));
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
			index_children(unit, &die, scope, nesting + 1);
			break;
		default:
			break;
		}
	} while (dwarf_siblingof(&die, &die) == 0);
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool number_attribute(Dwarf_Die *die, unsigned name, Dwarf_Word *value)
{
	Dwarf_Attribute attribute;
	return dwarf_formudata(dwarf_attr(die, name, &attribute), value) == 0;
}

static void index_unit(struct unit *unit)
{
	/* With split DWARF, the functions are in another file's unit. */
	uint8_t type;
	Dwarf_Die split;
	bool is_split =
		dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
		type == DW_UT_skeleton && split.addr;
	index_children(unit, is_split ? &split : &unit->die, NO_SPAN, 0);
	spans_flatten(&unit->by_address);
	unit->directory = text_attribute(&unit->die, DW_AT_comp_dir);
	unit->indexed = true;
}

/* Without the shared file, every name in this one would be lost or wrong. */
static bool attach_shared(struct debug_info *info, const struct image *image, struct search *search)
{
	bool needed;
	SCOPED(image) struct image *shared = debug_file_open_shared(image, search, &needed);
	if (shared && dwarf_file_open(&info->shared, shared, DWARF_FOR_NAMES))
		dwarf_setalt(info->file.dwarf, info->shared.dwarf);
	return !needed || info->shared.dwarf;
}

struct debug_info *debug_info_open(const struct image *image, struct search *search)
{
	struct debug_info *info = NEW(struct debug_info);
	if (dwarf_file_open(&info->file, image, DWARF_FOR_NAMES) &&
	    attach_shared(info, image, search)) {
		/* By their own ranges, since clang writes no .debug_aranges. */
		Dwarf_Die die;
		for (Dwarf_CU *cu = NULL;
		     dwarf_get_units(info->file.dwarf, cu, &cu, NULL, NULL, &die, NULL) == 0;)
			if (die.addr && add_ranges(&info->by_address, &die, info->units.count))
				vec_push(&info->units, (struct unit){.die = die});
		spans_flatten(&info->by_address);
	}
	if (info->units.count)
		return info;
	debug_info_free(info);
	return NULL;
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	vec_for_each (unit, &info->units) {
		vec_release(&unit->scopes);
		map_release(&unit->paths);
		vec_release(&unit->by_address);
	}
	vec_release(&info->units);
	vec_release(&info->by_address);
	dwarf_file_release(&info->file);
	dwarf_file_release(&info->shared);
	free(info);
}

static const char *make_full_path(const struct unit *unit, const char *file,
				  struct interner *strings)
{
	if (!file)
		return NULL;
	if (file[0] == '/' || !unit->directory || unit->directory[0] != '/')
		return intern_text(strings, file);
	SCOPED(heap) char *path = text_format("%s/%s", unit->directory, file);
	return intern_text(strings, path);
}

static const char *full_path(struct unit *unit, const char *file, struct interner *strings)
{
	union map_value *known = map_slot(&unit->paths, (uintptr_t)file, 0);
	if (!known->pointer)
		known->pointer = (void *)make_full_path(unit, file, strings);
	return known->pointer;
}

static const char *function_name(Dwarf_Die *die, struct interner *strings)
{
	const char *name = text_attribute(die, DW_AT_linkage_name);
	name = name ? name : text_attribute(die, DW_AT_MIPS_linkage_name);
	name = name ? name : text_attribute(die, DW_AT_name);
	return name ? intern_text(strings, name) : NULL;
}

static struct source_frame position_of(struct unit *unit, uint64_t address,
				       struct interner *strings)
{
	int number = 0;
	Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
	if (!line || dwarf_lineno(line, &number) != 0)
		return (struct source_frame){0};
	return (struct source_frame){
		.file = full_path(unit, dwarf_linesrc(line, NULL, NULL), strings),
		.line = (uint32_t)number};
}

static struct source_frame call_site_of(struct unit *unit, Dwarf_Die *inlined,
					struct interner *strings)
{
	Dwarf_Word file, line;
	Dwarf_Files *files;
	if (!number_attribute(inlined, DW_AT_call_file, &file) ||
	    !number_attribute(inlined, DW_AT_call_line, &line) ||
	    dwarf_getsrcfiles(&unit->die, &files, NULL) != 0)
		return (struct source_frame){0};
	return (struct source_frame){
		.file = full_path(unit, dwarf_filesrc(files, file, NULL, NULL), strings),
		.line = (uint32_t)line};
}

static void describe_scope(struct unit *unit, struct scope *scope, struct interner *strings)
{
	scope->function = function_name(&scope->die, strings);
	if (scope->caller != NO_SPAN)
		scope->call_site = call_site_of(unit, &scope->die, strings);
	scope->is_described = true;
}

void debug_info_lookup(struct debug_info *info, uint64_t address, struct interner *strings,
		       source_frames *frames)
{
	uint32_t number = spans_find(&info->by_address, address);
	if (number == NO_SPAN)
		return;
	struct unit *unit = &info->units.items[number];
	if (!unit->indexed)
		index_unit(unit);

	struct source_frame frame = position_of(unit, address, strings);
	for (number = spans_find(&unit->by_address, address); number != NO_SPAN;) {
		struct scope *scope = &unit->scopes.items[number];
		if (!scope->is_described)
			describe_scope(unit, scope, strings);
		frame.function = scope->function;
		number = scope->caller;
		if (number != NO_SPAN) {
			if (frame.function)
				vec_push(frames, frame);
			frame = scope->call_site;
		}
	}
	vec_push(frames, frame);
}
