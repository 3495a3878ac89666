#include "symbol/kallsyms.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

#define KALLSYMS "/proc/kallsyms"
#define FRESH_FOR (2 * SECOND)

/* The list gives no sizes. Past this, an address is in code that came or went since it was read. */
enum { MAX_FUNCTION_SIZE = 128 << 10 };

struct entry {
	char line[640];
	uint64_t address;
	const char *name;
	bool is_core; /* the core kernel comes first and in order; modules and BPF follow in none */
};

/* Returns what follows the digits. With strtoull(), this would be most of the parsing. */
static char *parse_address(char *text, uint64_t *address)
{
	uint64_t value = 0;
	for (; *text > ' '; text++)
		value = value << 4 | (uint64_t)((*text & 15) + 9 * (*text >> 6));
	*address = value;
	return text;
}

/* Reads on to the next function. */
static bool next_entry(FILE *stream, struct entry *entry)
{
	while (stream && fgets_unlocked(entry->line, sizeof entry->line, stream)) {
		char *type = parse_address(entry->line, &entry->address);
		if (type[0] != ' ' || !type[1] || !strchr("tTwW", type[1]) || type[2] != ' ')
			continue;
		char *name = type + 3, *end = name + strcspn(name, "\t\n");
		entry->is_core = *end != '\t';
		*end = '\0';
		entry->name = name;
		return true;
	}
	return false;
}

static int by_address(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	return COMPARE(a->start, b->start);
}

static void read_past(struct kallsyms *kallsyms, uint64_t address)
{
	struct symtab *table = &kallsyms->table;
	if (!kallsyms->stream)
		kallsyms->stream = fopen(KALLSYMS, "re");

	struct entry entry;
	while (next_entry(kallsyms->stream, &entry) && entry.address) {
		bool marks_end = text_is(entry.name, "_etext") || text_is(entry.name, "_einittext");
		vec_push(&table->symbols,
			 (struct symbol){
				 .start = entry.address,
				 .end = entry.address + (marks_end ? 0 : MAX_FUNCTION_SIZE),
				 .name = arena_copy_text(&table->names, entry.name),
			 });
		/* On aarch64, modules lie below the core kernel. */
		if (entry.is_core && entry.address > address &&
		    address >= table->symbols.items[0].start)
			return;
	}
	vec_sort(&table->symbols, by_address);
	kallsyms->completed_at = clock_now();
}

/* BPF programs come and go, and a new one would pass for a part of the one before it. */
static void forget_if_stale(struct kallsyms *kallsyms, uint64_t address)
{
	if (!kallsyms->completed_at || !kallsyms->table.symbols.count ||
	    clock_now() - kallsyms->completed_at < FRESH_FOR)
		return;
	const struct symbol *symbol = symtab_find(&kallsyms->table, address);
	if (!symbol || text_after(symbol->name, "bpf_prog_")) {
		kallsyms_release(kallsyms);
		*kallsyms = (struct kallsyms){0};
	}
}

const struct symbol *kallsyms_find(struct kallsyms *kallsyms, uint64_t address)
{
	forget_if_stale(kallsyms, address);
	size_t below = vec_count_up_to(&kallsyms->table.symbols, start, address);
	if (!kallsyms->completed_at && (below == 0 || below == kallsyms->table.symbols.count))
		read_past(kallsyms, address);
	return symtab_find(&kallsyms->table, address);
}

void kallsyms_release(struct kallsyms *kallsyms)
{
	stream_release(&kallsyms->stream);
	symtab_release(&kallsyms->table);
}

uint64_t kallsyms_anchor(const char *name)
{
	enum { AMONG_THE_FIRST = 200 };
	SCOPED(stream) FILE *stream = fopen(KALLSYMS, "re");
	struct entry entry;
	for (int i = 0; i < AMONG_THE_FIRST && next_entry(stream, &entry); i++)
		if (text_is(entry.name, name))
			return entry.address;
	return 0;
}

struct build_id running_kernel_build_id(void)
{
	SCOPED(buffer) struct buffer notes = {0};
	file_read(&notes, "/sys/kernel/notes");
	for (struct cursor c = cursor_over(notes.data, notes.size); cursor_left(&c);) {
		Elf64_Nhdr note;
		cursor_read(&c, &note, sizeof note);
		const uint8_t *owner = cursor_take(&c, align_up(note.n_namesz, 4));
		const uint8_t *bytes = cursor_take(&c, align_up(note.n_descsz, 4));
		if (owner && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
		    memcmp(owner, "GNU", 4) == 0)
			return build_id_from(bytes, note.n_descsz);
	}
	return (struct build_id){0};
}
