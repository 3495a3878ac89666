#include "pipeline/load_data.h"

#include <inttypes.h>

#include "base/units.h"
#include "event/order.h"
#include "perfdata/reader.h"
#include "pipeline/foreign.h"

struct loading {
	struct header header;
	struct reader reader;
	struct builder builder;

	struct order order;
	uint64_t newest;	/* of the records so far */
	uint64_t settled;	/* no record older than this comes after the next round */
	uint64_t damaged;	/* records that could not be decoded */
	uint64_t first_damaged; /* the offset of the first */
};

static void loading_release(struct loading *loading)
{
	order_release(&loading->order);
	builder_release(&loading->builder);
	reader_release(&loading->reader);
	header_release(&loading->header);
}

static void apply(struct loading *loading, struct record *record)
{
	if (record->type == PERF_RECORD_MMAP2 && !loading->builder.stored.by_perch)
		foreign_prepare_mapping(&loading->builder, &loading->header, record);
	builder_take(&loading->builder, record);
}

static void apply_up_to(struct loading *loading, uint64_t time)
{
	struct record record;
	for (struct raw_record raw; order_pop(&loading->order, time, &raw);)
		if (!loading->builder.stopped &&
		    record_decode(&loading->header.events, raw, &record) == DECODED)
			apply(loading, &record);
}

static bool take_round(struct loading *loading, struct raw_record raw, struct error *err)
{
	apply_up_to(loading, loading->settled);
	loading->settled = loading->newest;
	return stored_read(&loading->builder.stored, raw, err);
}

static void take_damaged(struct loading *loading, struct raw_record raw)
{
	if (!loading->damaged++)
		loading->first_damaged = loading->reader.offset;
	enum stack_end end;
	bool joined;
	if (raw.header.type == PERF_RECORD_SAMPLE)
		stored_next_end(&loading->builder.stored, &end, &joined);
}

static void take_kernel_record(struct loading *loading, struct raw_record raw)
{
	struct record record;
	if (!loading->header.events.all.count ||
	    record_decode(&loading->header.events, raw, &record) != DECODED) {
		take_damaged(loading, raw);
	} else if (loading->builder.stored.in_time_order || !record.time ||
		   record.time == UINT64_MAX) {
		apply(loading, &record);
	} else {
		order_push(&loading->order, record.time, raw);
		loading->newest = MAX(loading->newest, record.time);
	}
}

static bool read_records(struct loading *loading, struct error *err)
{
	bool events_only = loading->builder.options->events_only;
	enum read_result result = READ_END;
	for (struct raw_record raw; !loading->builder.stopped;) {
		result = reader_next(&loading->reader, &raw, err);
		if (result != READ_RECORD)
			break;
		if (raw.header.type == RECORD_FINISHED_ROUND) {
			if (!take_round(loading, raw, err))
				return false;
		} else if (!events_only) {
			take_kernel_record(loading, raw);
		} else if (raw.header.type == PERF_RECORD_SAMPLE) {
			loading->builder.stopped = true;
		}
	}
	apply_up_to(loading, UINT64_MAX);
	return result != READ_FAILED;
}

static void describe(struct profile *profile, const struct loading *loading)
{
	struct provenance *provenance = &profile->provenance;
	const struct header *header = &loading->header;
	provenance->host = profile_text(profile, header->host);
	provenance->kernel = profile_text(profile, header->kernel);
	provenance->arch = profile_text(profile, header->arch);
	provenance->skipped += header->skipped + loading->reader.skipped + loading->damaged;
	if (loading->builder.stored.by_perch)
		return;

	uint64_t fields = 0;
	vec_for_each (event, &header->events.all)
		fields |= event->attr.sample_type;
	provenance->command = profile_text(profile, header->command);
	provenance->sampler = profile_text(profile, "perf_event");
	provenance->call_graph = profile_text(profile, fields & PERF_SAMPLE_STACK_USER	? "dwarf"
						       : fields & PERF_SAMPLE_CALLCHAIN ? "fp"
											: "none");
}

static void warn(struct provenance *provenance, const struct loading *loading)
{
	const struct builder *builder = &loading->builder;
	const struct load_options *options = builder->options;
	const char *cause = loading->reader.cut_short;
	if (!cause && builder->stored.by_perch && !builder->stored.finished)
		cause = "its recorder never finished it";
	provenance->cut_short = cause && !builder->stopped;
	if (provenance->cut_short)
		note(options->notes, "warning",
		     "%s: %s; read up to the last whole record, which ends at offset %" PRIu64,
		     load_name(options), cause, loading->reader.offset);
	if (loading->damaged)
		note(options->notes, "warning",
		     "%s: left out %s damaged record%s, the first at offset %" PRIu64,
		     load_name(options), grouped(loading->damaged).text, plural(loading->damaged),
		     loading->first_damaged);
}

bool load_data(struct profile *profile, const struct load_options *options, struct source *source,
	       struct error *err)
{
	SCOPED(loading) struct loading loading = {.reader = {source, &loading.header}};
	builder_init(&loading.builder, profile, options, &loading.header.events);
	if (!reader_start(&loading.reader, err))
		return false;
	if (!read_records(&loading, err))
		return fail_within(err, "at offset %" PRIu64, loading.reader.offset);
	if (!loading.header.events.all.count)
		return fail(err, "it ends at offset %" PRIu64 " without naming an event",
			    loading.reader.offset);

	builder_sync_events(&loading.builder);
	describe(profile, &loading);
	warn(&profile->provenance, &loading);
	return true;
}
