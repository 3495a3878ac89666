/* One event's samples, thread by thread and in time order, as timeline viewers want them. */
#pragma once

#include "format/subject.h"

/* One sample, or a whole bucket if the profile has no times. */
struct track_sample {
	uint64_t time; /* since the profile's first sample */
	uint64_t samples, period;
	uint32_t stack;
};

struct track {
	struct profile_thread thread; /* under the last of its names */
	VEC(struct track_sample) samples;
};

typedef VEC(struct track) track_list;

/* In the order of their first samples. None is empty. */
track_list tracks_of(const struct subject *subject);
void track_list_release(track_list *tracks);
