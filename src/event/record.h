/* The records of an event stream, decoded.
 *
 * A decoded record points into the bytes that it came from and lives only as long as they do. */
#pragma once

#include "base/buffer.h"
#include "base/build_id.h"
#include "base/cursor.h"
#include "event/event.h"

enum { RECORD_MAX_SIZE = 0xfff8 };

/* With sample_id_all, these fields end every record that is not a sample. */
#define TRAILER_FIELDS                                                                             \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |             \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* A run of bytes that starts with a perf_event_header and is as long as that says. */
struct raw_record {
	struct perf_event_header header;
	const uint8_t *bytes;
};

/* The words of one branch. */
enum { BRANCH_FROM, BRANCH_TO, BRANCH_FLAGS, BRANCH_SIZE = 24 };

struct sample {
	uint64_t ip, address, period;
	struct cursor counts; /* read it with sample_next_count() */

	const uint8_t *chain; /* leaf first, with PERF_CONTEXT_* marks; read it with word_at() */
	size_t chain_length;

	const uint8_t *branches; /* the latest first */
	uint32_t branch_count;
	uint32_t call_count; /* the same if they are a stack of calls, and otherwise 0 */

	const uint8_t *raw; /* a tracepoint's fields */
	uint32_t raw_size;

	uint64_t register_abi;	  /* PERF_SAMPLE_REGS_ABI_NONE if there are no registers */
	const uint8_t *registers; /* a word for each bit of attr.sample_regs_user */
	const uint8_t *stack;	  /* from the user stack pointer up */
	size_t stack_size;

	uint64_t cgroup; /* its id, or 0 */
};

/* One counter's running total, from a sample with PERF_SAMPLE_READ. */
struct count {
	uint64_t value, id;
};

struct mmap_record {
	uint64_t start, length, offset;
	const char *path;
	struct build_id build_id; /* if there is one, it stands in for the device and inode */
	uint32_t major, minor;
	uint64_t inode;
	uint32_t protection, flags;
};

struct record {
	uint32_t type; /* PERF_RECORD_MMAP is decoded as PERF_RECORD_MMAP2 */
	uint16_t misc;
	const struct event *event;
	int32_t pid, tid; /* the task that the record is about */
	int32_t cpu;	  /* these three are -1 if the record does not say */
	uint64_t id, stream_id, time;
	union {
		struct sample sample;
		struct mmap_record mmap;
		const char *comm;
		struct {
			int32_t pid, tid;
		} parent; /* of a FORK or an EXIT */
		uint64_t lost;
	};
};

static inline bool record_in_kernel(const struct record *record)
{
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	return mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_GUEST_KERNEL;
}

/* Steps over one record. False at the end, and before a record that is not all there. */
bool raw_record_next(struct cursor *stream, struct raw_record *raw);

enum decode_result { DECODED, DECODE_UNKNOWN_EVENT, DECODE_MALFORMED };

/* Decodes a record of the kernel's. Of a type that it does not know, it gives only the event, task,
 * time and CPU. `events` must not be empty. */
enum decode_result record_decode(const struct event_list *events, struct raw_record raw,
				 struct record *out);

/* Takes the next counter from `counts`, a copy of sample.counts. */
bool sample_next_count(const struct record *record, struct cursor *counts, struct count *out);

/* Appends `record` in the layout of `attr`, which must have sample_id_all and none of the sample
 * fields that `struct sample` lacks. The caller sees to it that a sample fits RECORD_MAX_SIZE. */
void record_encode(struct buffer *out, const struct perf_event_attr *attr,
		   const struct record *record);

/* Starts a record, and returns what record_end() needs to pad it and fill in its size. */
size_t record_begin(struct buffer *out, uint32_t type, uint16_t misc);
void record_end(struct buffer *out, size_t start);
