#include "perfdata/chunk.h"

#include "perfdata/format.h"

#define PIECE_MAGIC "PRCH"

enum { PIECE_FORMAT = 1 };
enum { PIECE_IS_LAST = 1, PIECE_IS_COMPRESSED = 2 };

struct piece_header {
	char magic[4];
	uint8_t format, flags;
	uint16_t size; /* of what follows, without the record's padding */
};

enum {
	PIECE_MAX_SIZE =
		RECORD_MAX_SIZE - sizeof(struct perf_event_header) - sizeof(struct piece_header)
};

void chunk_put(struct buffer *parcel, uint64_t tag, uint64_t version, struct buffer *body)
{
	buffer_put_varint(parcel, tag);
	buffer_put_varint(parcel, version);
	buffer_put_varint(parcel, body->size);
	buffer_put(parcel, body->data, body->size);
	body->size = 0;
}

bool chunk_next(struct cursor *parcel, struct chunk *chunk)
{
	if (!cursor_left(parcel))
		return false;
	chunk->tag = cursor_varint(parcel);
	chunk->version = cursor_varint(parcel);
	chunk->body = cursor_slice(parcel, cursor_varint(parcel));
	return !parcel->failed;
}

void compress_and_flush(struct buffer *out, const void *bytes, size_t size, ZSTD_CCtx *compressor)
{
	ZSTD_inBuffer input = {bytes, size, 0};
	for (size_t left = ZSTD_compressBound(size); left;) {
		ZSTD_outBuffer output = {buffer_room(out, left), left, 0};
		left = ZSTD_compressStream2(compressor, &output, &input, ZSTD_e_flush);
		/* With valid arguments, it can only run out of memory. */
		memory_check(ZSTD_isError(left) ? NULL : out);
		out->size += output.pos;
	}
}

void parcel_wrap(struct buffer *records, const struct buffer *parcel, ZSTD_CCtx *compressor)
{
	SCOPED(buffer) struct buffer compressed = {0};
	if (compressor && parcel->size) {
		compress_and_flush(&compressed, parcel->data, parcel->size, compressor);
		parcel = &compressed;
	}
	for (struct cursor rest = cursor_over(parcel->data, parcel->size); cursor_left(&rest);) {
		struct piece_header header = {PIECE_MAGIC, PIECE_FORMAT, 0,
					      (uint16_t)MIN(cursor_left(&rest), PIECE_MAX_SIZE)};
		header.flags = (header.size == cursor_left(&rest) ? PIECE_IS_LAST : 0) |
			       (compressor ? PIECE_IS_COMPRESSED : 0);
		size_t start = record_begin(records, RECORD_CARRIER, 0);
		buffer_put(records, &header, sizeof header);
		buffer_put(records, cursor_take(&rest, header.size), header.size);
		record_end(records, start);
	}
}

static bool decompress_piece(struct chunk_reader *reader, struct cursor piece, struct error *err)
{
	enum { STEP = 64 << 10 };
	if (!reader->decompressor)
		reader->decompressor = memory_check(ZSTD_createDCtx());

	ZSTD_inBuffer input = {piece.base, piece.size, 0};
	ZSTD_outBuffer output;
	do {
		output = (ZSTD_outBuffer){buffer_room(&reader->parcel, STEP), STEP, 0};
		size_t result = ZSTD_decompressStream(reader->decompressor, &output, &input);
		if (ZSTD_isError(result))
			return fail(err, "perch's compressed names are damaged (%s)",
				    ZSTD_getErrorName(result));
		reader->parcel.size += output.pos;
	} while ((input.pos < input.size || output.pos == output.size) &&
		 reader->parcel.size <= PARCEL_MAX_SIZE);
	return true;
}

bool carries_piece(struct raw_record record)
{
	return record.header.size >= sizeof record.header + sizeof(struct piece_header) &&
	       memcmp(record.bytes + sizeof record.header, PIECE_MAGIC, strlen(PIECE_MAGIC)) == 0;
}

bool parcel_unwrap(struct chunk_reader *reader, struct raw_record carrier, struct cursor *parcel,
		   struct error *err)
{
	struct cursor payload = cursor_over(carrier.bytes, carrier.header.size);
	struct piece_header header;
	cursor_take(&payload, sizeof carrier.header);
	cursor_read(&payload, &header, sizeof header);
	*parcel = cursor_over(NULL, 0);
	if (memcmp(header.magic, PIECE_MAGIC, sizeof header.magic) != 0 ||
	    header.format != PIECE_FORMAT)
		return true;

	struct cursor piece = cursor_slice(&payload, header.size);
	if (piece.failed)
		return fail(err, "perch's own data runs past the end of its record");
	if (reader->complete)
		reader->parcel.size = 0;
	if (!(header.flags & PIECE_IS_COMPRESSED))
		buffer_put(&reader->parcel, piece.base, piece.size);
	else if (!decompress_piece(reader, piece, err))
		return false;
	if (reader->parcel.size > PARCEL_MAX_SIZE)
		return fail(err, "one checkpoint's names exceed the limit of %d MB",
			    PARCEL_MAX_SIZE >> 20);

	reader->complete = header.flags & PIECE_IS_LAST;
	if (reader->complete)
		*parcel = cursor_over(reader->parcel.data, reader->parcel.size);
	return true;
}

void chunk_reader_release(struct chunk_reader *reader)
{
	buffer_release(&reader->parcel);
	ZSTD_freeDCtx(reader->decompressor);
}
