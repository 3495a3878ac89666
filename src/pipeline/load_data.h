/* The half of profile_load() that reads perf.data. */
#pragma once

#include "perfdata/source.h"
#include "pipeline/load.h"

bool load_data(struct profile *profile, const struct load_options *options, struct source *source,
	       struct error *err);
