#include "cli/help.h"

#define COMMAND(name) extern const struct command name##_command;
#include "cli/commands.def"
#undef COMMAND

const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "cli/commands.def"
	NULL,
};

static const struct command *running;

static void on_memory_exhaustion(void)
{
	fputs("error: out of memory\n", stderr);
	_exit(running && running->wraps_program ? EXIT_OWN_FAILURE : EXIT_BAD_INPUT);
}

static const struct command *find_command(const char *name, struct error *err)
{
	struct suggestion suggestion = {.typed = name};
	for (const struct command *const *command = commands; *command; command++) {
		if (text_is((*command)->name, name))
			return *command;
		suggestion_consider(&suggestion, (*command)->name);
	}
	error_set(err, 0, "there is no command '%s'", name);
	if (suggestion.best)
		error_set_remedy(err, "did you mean perch %s?", suggestion.best);
	else
		error_set_remedy(err, "see perch --help");
	return NULL;
}

static int dispatch(int argc, char **argv)
{
	const char *word = argc > 1 ? argv[1] : "";
	bool wants_help = text_is(word, "help") || text_is(word, "--help") || text_is(word, "-h");
	if (argc < 2 || (wants_help && argc == 2)) {
		help_for_perch(wants_help ? stdout : stderr);
		return wants_help ? EXIT_SUCCESS : EXIT_BAD_INPUT;
	}
	if (text_is(word, "--version") || text_is(word, "version")) {
		puts("perch " PERCH_VERSION);
		return EXIT_SUCCESS;
	}

	struct error err;
	running = find_command(argv[1 + wants_help], &err);
	if (!running)
		return command_fail(NULL, &err);
	if (!wants_help)
		return running->run(running, argc - 1, argv + 1);
	help_for_command(running, stdout);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	memory_on_exhaustion(on_memory_exhaustion);
	int status = dispatch(argc, argv);
	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;

	struct error err;
	error_set(&err, errno, "cannot write to standard output");
	return command_fail(running, &err);
}
