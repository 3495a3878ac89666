/* Names addresses, from what a recording stored or else from the binaries. For one thread. */
#pragma once

#include "base/map.h"
#include "object/object.h"
#include "symbol/kallsyms.h"
#include "symbol/place.h"

/* Zero is valid. Places and their texts last until the symbolizer is released. */
struct symbolizer {
	bool skip_dwarf; /* for when neither lines nor inline frames are wanted */

	/* Kernel addresses mean something only if they came from the running kernel. */
	bool same_kernel;
	uint64_t kernel_shift; /* from the recorded boot's addresses to this one's */

	struct map places; /* by object number and offset */
	uint32_t place_count;
	struct interner strings;
	struct arena arena;
	VEC(struct binary_names *) binaries; /* by object number */
	struct kallsyms kallsyms;
	source_frames scratch;
};

/* What was at `offset` at `time`. Never NULL: an unknown address has a frame with no function. */
const struct place *symbolizer_lookup(struct symbolizer *symbolizer, struct object *object,
				      uint64_t offset, uint64_t time);

/* Takes a stored place as the truth from `since` on. The texts of `frames`, of which there is at
 * least one, must come from `symbolizer->strings`. */
const struct place *symbolizer_learn(struct symbolizer *symbolizer, const struct object *object,
				     uint64_t offset, uint64_t since, uint32_t symbol_offset,
				     const source_frames *frames);

void symbolizer_release(struct symbolizer *symbolizer);
