/* The recorder's third thread: names addresses, and writes them to the file ahead of their samples.
 */
#pragma once

#include "perfdata/writer.h"
#include "pipeline/message.h"
#include "pipeline/stored.h"
#include "profile/quality.h"

/* What the summary tells. */
struct tally {
	struct quality quality;
	uint64_t lost;
	VEC(uint64_t) samples_by_event;
	VEC(uint64_t) unknown_by_object; /* samples, by an object's number */
};

struct scribe {
	struct writer writer;
	uint64_t checkpoint_interval, last_checkpoint;
	_Atomic int write_error; /* an errno; nothing more is written after it */

	struct symbolizer symbolizer;
	struct stored_writer stored;
	struct buffer parcel, records; /* for the next checkpoint */
	VEC(uint8_t) starts_thread; /* by a place's number: 0 if not looked at, else 1 + a bool */
	struct tally tally;
};

/* Takes in messages from the tracer, once `writer` is open and `checkpoint_interval` is set. */
void scribe_take(struct scribe *scribe, struct cursor messages);

void scribe_checkpoint(struct scribe *scribe);
void scribe_finish(struct scribe *scribe);

/* The object that leaves the most samples with an unknown frame, or NULL. */
const struct object *scribe_least_known_object(const struct scribe *scribe);

/* Zero is a valid scribe. */
void scribe_release(struct scribe *scribe);
