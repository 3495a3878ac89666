/* The files of a recording. `perf record --threads` leaves a directory, with the header in `data`
 * and each thread's records in `data.N`; any other recording is a single part. */
#pragma once

#include "perfdata/reader.h"

struct part {
	struct source source;
	struct reader reader;
	uint64_t newest; /* the caller keeps this: the latest time that the part has given */
	bool has_ended;
};

/* Zero is a valid, empty list. */
typedef VEC(struct part *) part_list;

/* Takes over `source`, and leaves it empty. */
struct part *parts_add(part_list *parts, struct source *source, struct header *header);

/* Adds the numbered files beside `path`, which names the directory or its `data`. */
bool parts_add_numbered(part_list *parts, const char *path, struct header *header,
			struct error *err);

/* The part that lags behind the others, or NULL when all have ended. */
struct part *parts_next(const part_list *parts);

void parts_release(part_list *parts);
