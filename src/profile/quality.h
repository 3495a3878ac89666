/* How far a profile's stacks can be trusted. */
#pragma once

#include "profile/profile.h"

#define ALL_EVENTS UINT32_MAX

/* All are counts of samples, but for `frames`. */
struct quality {
	uint64_t samples;
	uint64_t ends[STACK_END_COUNT];
	uint64_t joined;
	uint64_t unknown; /* with at least one frame that has no name */
	uint64_t frames;  /* in all their stacks together */
};

struct quality quality_of(const struct profile *profile, uint32_t event);

/* The commonest reason for a cut stack; STACK_WHOLE if none was cut. */
enum stack_end quality_worst_end(const struct quality *quality);

/* Whether a stack that holds this function has reached the start of its thread. It is the only
 * evidence there is for a frame-pointer chain, which ends without saying why. */
bool is_first_function(const char *name);
