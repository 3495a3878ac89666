#include "perfdata/swap.h"

struct span {
	uint8_t *at, *end;
};

static struct span span_of(void *bytes, size_t size)
{
	return (struct span){bytes, (uint8_t *)bytes + size};
}

static size_t span_left(const struct span *span)
{
	return (size_t)(span->end - span->at);
}

/* Each character of `layout` is an integer's size in bytes, or '-' for eight bytes to leave. */
static void swap_fields(struct span *span, const char *layout)
{
	for (; *layout; layout++) {
		size_t size = MIN(*layout == '-' ? 8 : (size_t)(*layout - '0'), span_left(span));
		for (size_t i = 0; *layout != '-' && i < size / 2; i++)
			SWAP(span->at[i], span->at[size - 1 - i]);
		span->at += size;
	}
}

static void swap_words(struct span *span, size_t count)
{
	for (; count && span_left(span); count--)
		swap_fields(span, "8");
}

void swap_file_header(struct file_header *header)
{
	struct span span = span_of(header, sizeof *header);
	swap_words(&span, SIZE_MAX);

	/* The bitmap is made of longs. Every perf stores the host, so that shows their size. */
	uint64_t *words = header->features;
	if (!(words[0] & BIT(FEATURE_HOSTNAME)) && words[0] & BIT(32 + FEATURE_HOSTNAME))
		for (size_t i = 0; i < COUNT_OF(header->features); i++)
			words[i] = words[i] << 32 | words[i] >> 32;
}

void swap_attr(struct perf_event_attr *attr)
{
	struct span span = span_of(attr, sizeof *attr);
	swap_fields(&span, "448888");
	/* Bit fields fill each byte from its other end. */
	for (uint8_t *flags = span.at; flags < span.at + 8; flags++) {
		unsigned reversed = 0;
		for (unsigned bit = 0; bit < 8; bit++)
			reversed = reversed << 1 | (*flags >> bit & 1);
		*flags = (uint8_t)reversed;
	}
	if (attr->precise_ip == 1 || attr->precise_ip == 2) /* its two bits have traded places */
		attr->precise_ip = attr->precise_ip == 1 ? 2U : 1U;
	swap_fields(&span, "-4488884484224488");
}

void swap_record_header(struct perf_event_header *header)
{
	struct span span = span_of(header, sizeof *header);
	swap_fields(&span, "422");
}

static void swap_identity(struct span *span, uint64_t fields)
{
	swap_fields(span, fields & PERF_SAMPLE_TID ? "44" : "");
	swap_words(span,
		   (size_t)__builtin_popcountll(fields & (PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
							  PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	swap_fields(span, fields & PERF_SAMPLE_CPU ? "44" : "");
}

/* Swaps an integer of four or eight bytes, and returns it. */
static uint64_t swap_count(struct span *span, const char *layout)
{
	struct cursor count = cursor_over(span->at, span_left(span));
	swap_fields(span, layout);
	return *layout == '4' ? cursor_u32(&count) : cursor_u64(&count);
}

static void swap_counts(struct span *span, uint64_t format)
{
	size_t times = (size_t)__builtin_popcountll(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	size_t each =
		1 + (size_t)__builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	uint64_t members = format & PERF_FORMAT_GROUP ? swap_count(span, "8") : 1;
	swap_words(span, times + members * each);
}

static void swap_sample(struct span span, const struct perf_event_attr *attr)
{
	uint64_t fields = attr->sample_type;
	swap_fields(&span, fields & PERF_SAMPLE_IDENTIFIER ? "8" : "");
	swap_fields(&span, fields & PERF_SAMPLE_IP ? "8" : "");
	swap_identity(&span, fields);
	swap_fields(&span, fields & PERF_SAMPLE_PERIOD ? "8" : "");
	if (fields & PERF_SAMPLE_READ)
		swap_counts(&span, attr->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		swap_words(&span, swap_count(&span, "8"));
	if (fields & PERF_SAMPLE_RAW) {
		uint64_t size = swap_count(&span, "4");
		span.at += MIN(size, span_left(&span));
	}
	swap_words(&span, SIZE_MAX);
}

static const char *body_layout(struct perf_event_header header)
{
	switch (header.type) {
	case PERF_RECORD_MMAP:
		return "44888";
	case PERF_RECORD_MMAP2:
		return header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID ? "44888---44" : "44888448844";
	case PERF_RECORD_COMM:
		return "44";
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return "44448";
	case PERF_RECORD_LOST_SAMPLES:
		return "8";
	case PERF_RECORD_LOST:
		return "88";
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		return "888";
	default:
		return "";
	}
}

static void swap_trailer(struct span body, const struct perf_event_attr *attr)
{
	uint64_t fields = attr->sample_id_all ? attr->sample_type & TRAILER_FIELDS : 0;
	size_t size = 8 * (size_t)__builtin_popcountll(fields);
	body.at = body.end - MIN(size, span_left(&body));
	swap_identity(&body, fields);
	swap_words(&body, 1);
}

/* An id is a whole word, so swapping every word shows it. Swapping them again undoes that. */
static const struct event *find_event(const struct event_list *events, struct raw_record raw,
				      struct span body)
{
	struct span there = body, back = body;
	struct record record;
	swap_words(&there, SIZE_MAX);
	record_decode(events, raw, &record);
	swap_words(&back, SIZE_MAX);
	return record.event;
}

void swap_record(const struct event_list *events, struct perf_event_header header, uint8_t *bytes)
{
	memcpy(bytes, &header, sizeof header);
	struct span body = span_of(bytes + sizeof header, header.size - sizeof header);
	const struct event *event =
		events->all.count ? find_event(events, (struct raw_record){header, bytes}, body)
				  : NULL;
	if (event && header.type == PERF_RECORD_SAMPLE) {
		swap_sample(body, &event->attr);
	} else if (event) {
		swap_fields(&body, body_layout(header));
		swap_trailer(body, &event->attr);
	}
}
