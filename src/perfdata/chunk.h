/* Tagged, versioned chunks that ride in the payload of RECORD_CARRIER records, which perf skips.
 *
 * The chunks of one checkpoint make a parcel. It may be compressed, and is cut into as many records
 * as it needs. */
#pragma once

#include <zstd.h>

#include "base/error.h"
#include "event/record.h"

enum { PARCEL_MAX_SIZE = 256 << 20 };

struct chunk {
	uint64_t tag, version;
	struct cursor body;
};

/* Appends a chunk to `parcel` and empties `body`. */
void chunk_put(struct buffer *parcel, uint64_t tag, uint64_t version, struct buffer *body);

/* False at the end of the parcel, which has failed if a chunk overhangs it. */
bool chunk_next(struct cursor *parcel, struct chunk *chunk);

/* Appends the records that carry `parcel`. With a `compressor`, all parcels form one
 * zstd stream. */
void parcel_wrap(struct buffer *records, const struct buffer *parcel, ZSTD_CCtx *compressor);

/* Continues a zstd stream, leaving nothing of `bytes` behind in the compressor. */
void compress_and_flush(struct buffer *out, const void *bytes, size_t size, ZSTD_CCtx *compressor);

/* Whether the record's payload is a piece of a parcel. */
bool carries_piece(struct raw_record record);

/* Zero is valid. */
struct chunk_reader {
	struct buffer parcel;
	bool complete;
	ZSTD_DCtx *decompressor;
};

/* Takes in a carrier. If that completes a parcel, `parcel` covers it until the next
 * call; otherwise `parcel` is empty. */
bool parcel_unwrap(struct chunk_reader *reader, struct raw_record carrier, struct cursor *parcel,
		   struct error *err);
void chunk_reader_release(struct chunk_reader *reader);
