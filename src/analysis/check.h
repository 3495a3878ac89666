/* Whether a recording is usable. */
#pragma once

#include "base/parse.h"
#include "profile/quality.h"

struct demands {
	text_list events;     /* each must have samples; with none, some CPU event must */
	uint64_t min_samples; /* of each of those */
	double min_complete, max_unknown, max_lost; /* shares */
};

#define DEFAULT_DEMANDS ((struct demands){.min_samples = 1, .max_unknown = 1, .max_lost = 1})

struct problem {
	const char *key; /* for scripts: "idle_target" */
	char text[400];	 /* what is wrong, and what to do about it */
};

struct check {
	struct quality quality;
	double complete_share, unknown_share, lost_share, mean_depth;
	VEC(struct problem) problems; /* none means that it passed */
};

struct check check_profile(const struct profile *profile, const struct demands *demands);

void check_add_problem(struct check *check, const char *key, const char *format, ...)
	PRINTF_LIKE(3);

static inline void check_release(struct check *check)
{
	vec_release(&check->problems);
}
