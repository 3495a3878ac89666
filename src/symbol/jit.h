/* The names that a runtime gives to the code it generates: /tmp/perf-PID.map and jitdump files.
 * Both grow while the program runs, and are read on from where they ended. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "object/object.h"

struct jit_line {
	uint32_t offset, number; /* the line lasts from there in the code to the next one */
	const char *file;
};

struct jit_code {
	uint64_t start, size;
	const char *name;
	/* It was put there between these times. A map has none, so they are those of two reads. */
	uint64_t not_before, not_after;
	struct {
		const struct jit_line *items;
		size_t count;
	} lines; /* in order; only a jitdump has them */
};

struct jit_file {
	int fd;
	uint64_t at;
	struct buffer last_line; /* of a map; it tells one that was written anew */
	bool is_damaged;
};

struct jit {
	VEC(struct jit_code) code; /* oldest first */

	const struct object *object;
	int32_t pid, inner_pid; /* the second is as the process knows itself */
	int root;		/* its root directory, or -1 */
	time_t started;		/* 0 if unknown */
	uid_t owner;
	uint64_t last_read;
	struct jit_file map, dump;
	struct buffer next_lines; /* a jitdump's latest record of them */
	bool is_v8;
	struct map by_region;
	VEC(struct jit_link) links;
	struct arena names;
};

struct jit_link {
	uint32_t code, older; /* the link before it in its region, plus one */
};

/* If `is_live`, the object's process may still be running, and /proc is asked about it. */
struct jit *jit_open(const struct object *object, bool is_live);
void jit_free(struct jit *jit);

/* Takes in what has been written since the last call. */
void jit_read(struct jit *jit);

typedef VEC(uint32_t) jit_history;

/* Appends the index of all code that has ever covered `address`, newest first. */
void jit_find(const struct jit *jit, uint64_t address, jit_history *history);
