/* The two halves of profile_load(). Errors do not yet name the input. */
#pragma once

#include "perfdata/source.h"
#include "pipeline/load.h"

enum { MAX_LINE_SIZE = 16 << 20 };

/* Takes over `source`. */
bool load_data(struct profile *profile, const struct load_options *options, struct source *source,
	       struct error *err);

bool load_text(struct profile *profile, const struct load_options *options, struct source *source,
	       struct error *err);
