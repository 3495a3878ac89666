/* Reads a recording and writes it in another format, for `export`, `view` and `record --open`. */
#pragma once

#include <sys/types.h>

#include "cli/input.h"
#include "format/formats.h"

struct conversion {
	struct load_options input;
	const struct format *format;
	const char *output; /* "-" is standard output */
	mode_t mode;	    /* of a new file, before the umask */
	const char *event;  /* NULL for the first that has samples */
	const char *title;  /* NULL for the profiled command */
	enum weight weight;
};

extern const struct flag subject_flags[]; /* --event, --weight, --title */

bool convert(const struct conversion *conversion, struct error *err);
