#include "cli/help.h"

enum { HELP_COLUMN = 30 };

void help_for_perch(FILE *stream)
{
	fputs("perch is a sampling profiler.\n\nusage: perch COMMAND [flags]\n\n", stream);
	for (const struct command *const *command = commands; *command; command++)
		fprintf(stream, "  %-10s%s\n", (*command)->name, (*command)->summary);
	fputs("\nStart with: perch record -- PROGRAM, then perch report.\n"
	      "perch COMMAND --help lists a command's flags.\n",
	      stream);
}

static void print_flag(const struct flag *flag, FILE *stream)
{
	int width = flag->letter ? fprintf(stream, "  -%c%s", flag->letter, flag->name ? ", " : "")
				 : fprintf(stream, "      ");
	if (flag->name)
		width += fprintf(stream, "--%s", flag->name);
	if (flag->value)
		width += fprintf(stream, " %s", flag->value);
	if (width >= HELP_COLUMN - 1) {
		fputc('\n', stream);
		width = 0;
	}
	fprintf(stream, "%*s%s\n", HELP_COLUMN - width, "", flag->help);
}

void help_for_command(const struct command *command, FILE *stream)
{
	fprintf(stream, "%s.\n\nusage: perch %s %s\n", command->summary, command->name,
		command->usage);
	for (const struct flag_group *group = command->groups; group && group->flags; group++) {
		fprintf(stream, "\n%s:\n", group->title);
		for (const struct flag *flag = group->flags; flag->set; flag++)
			if (flag->help)
				print_flag(flag, stream);
	}
	fputs("\nExamples:\n", stream);
	for (const char *line = command->examples; *line;) {
		int length = (int)strcspn(line, "\n");
		fprintf(stream, "  %.*s\n", length, line);
		line += length + (line[length] == '\n');
	}
}

/* Levenshtein's, keeping one row of the table. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t length = strlen(b);
	SCOPED(heap) size_t *row = allocate(length + 1, sizeof *row);
	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;
		for (size_t j = 1; j <= length; j++) {
			size_t replaced = diagonal + (*a != b[j - 1]);
			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

void suggestion_consider(struct suggestion *suggestion, const char *word)
{
	size_t distance = word ? edit_distance(suggestion->typed, word) : SIZE_MAX;
	if (distance <= 2 && distance < strlen(suggestion->typed) &&
	    (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = word;
		suggestion->distance = distance;
	}
}
