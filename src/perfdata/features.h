/* The optional parts of a recording's header. */
#pragma once

#include "perfdata/header.h"

/* Whether feature_read() has a use for the feature's body. */
bool feature_is_used(uint64_t feature);

/* Whether some version of perf defines the feature. */
bool feature_is_known(uint64_t feature);

/* Takes in as much of the body as makes sense: a recording is of use without any feature. */
void feature_read(struct header *header, uint64_t feature, struct cursor body);
