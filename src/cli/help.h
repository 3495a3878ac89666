/* Help texts, and guesses at what a mistyped word meant. */
#pragma once

#include "cli/command.h"

void help_for_perch(FILE *stream);
void help_for_command(const struct command *command, FILE *stream);

/* Set `typed`, then offer each word that it could have been. */
struct suggestion {
	const char *typed;
	const char *best; /* NULL while nothing is close */
	size_t distance;
};

/* `word` may be NULL. */
void suggestion_consider(struct suggestion *suggestion, const char *word);
