#include "pipeline/load.h"

#include <fcntl.h>

#include "perfdata/reader.h"
#include "pipeline/load_data.h"

const char *load_name(const struct load_options *options)
{
	return text_is(options->path, "-") ? "standard input" : options->path;
}

static bool load_source(struct profile *profile, const struct load_options *options,
			struct source *source, struct error *err)
{
	if (reader_recognises(source))
		return load_data(profile, options, source, err);
	return fail(err, source_peek(source, 1).size ? "it is not a recording" : "it is empty");
}

bool profile_load(struct profile *profile, const struct load_options *options, struct error *err)
{
	int fd = text_is(options->path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
					     : open(options->path, O_RDONLY | O_CLOEXEC);
	if (fd == -1)
		return fail_errno(err, "cannot open %s", load_name(options)) ||
		       (err->number == ENOENT &&
			advise(err, "make a recording with perch record, or name one with -i"));

	SCOPED(source) struct source source = source_over(fd);
	bool loaded = load_source(profile, options, &source, err);
	errno = source.failure;
	if (source.failure)
		return fail_errno(err, "cannot read %s", load_name(options));
	return loaded || fail_within(err, "%s", load_name(options));
}
