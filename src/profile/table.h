/* Self and total weights for each function, or for any other way of dividing the samples. */
#pragma once

#include "profile/filter.h"

enum sort_key {
	SORT_COMM,
	SORT_PROCESS,
	SORT_THREAD,
	SORT_CPU,
	SORT_POD,
	SORT_NODE,
	SORT_OBJECT,
	SORT_FUNCTION,
	SORT_FILE,
	SORT_LINE,
	SORT_KEY_COUNT
};

/* Zero is a row for each function of the first event, by self weight and then by total. */
struct table_options {
	uint32_t event;
	bool with_group; /* the events that `event` leads get a cell in each row too */
	uint64_t keys;	 /* BIT()s of what tells rows apart; 0 is the function alone */
	bool by_total;	 /* order by total weight first */

	/* If set, only frames that pass filter_takes_frame() count. */
	const struct filter *frames;

	/* If set, only the buckets that it accepts count. */
	bool (*takes)(const void *context, const struct profile *profile,
		      const struct bucket *bucket);
	const void *context;
};

/* A sample is in `self` for its innermost frame, be it an inlined one, and in `total` once for each
 * row that its stack touches, however often it does. */
struct cell {
	uint64_t self, total; /* sums of periods */
	uint64_t self_samples, total_samples;
};

struct row {
	/* The first frame, thread and CPU that fell into the row. Only what the keys name is the
	 * same for the rest. */
	uint32_t frame, thread;
	int32_t cpu;
	uint32_t function;  /* of `frame` */
	bool is_inlined;    /* wherever it was seen */
	struct cell *cells; /* one for each of the table's events */
};

struct table {
	VEC(uint32_t) events; /* the one asked for, then the rest of its group that has samples */
	VEC(struct row) rows; /* heaviest first */
	struct arena cells;
};

struct table table_build(const struct profile *profile, const struct table_options *options);
void table_release(struct table *table);

/* Whether a bucket that the table took counts in the row's total, or in its self weight. */
bool row_holds(const struct row *row, const struct profile *profile,
	       const struct table_options *options, const struct bucket *bucket, bool as_self);
