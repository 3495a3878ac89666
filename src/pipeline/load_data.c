#include <inttypes.h>
#include <poll.h>

#include "base/file.h"
#include "base/units.h"
#include "event/order.h"
#include "perfdata/parts.h"
#include "pipeline/foreign.h"
#include "pipeline/loaders.h"

/* Rounds say when records can be let go. Where there are none, this much is kept for sorting. */
enum { MAX_QUEUE_SIZE = 256 << 20 };

struct loading {
	struct header header;
	part_list parts;
	struct builder builder;
	struct foreign foreign;

	struct order order;
	uint64_t settled;	/* no record older than this comes after the next round */
	uint64_t damaged;	/* records that could not be decoded */
	uint64_t first_damaged; /* the offset of the first */
};

static void loading_release(struct loading *loading)
{
	order_release(&loading->order);
	foreign_release(&loading->foreign);
	builder_release(&loading->builder);
	parts_release(&loading->parts);
	header_release(&loading->header);
}

static void apply(struct loading *loading, struct record *record)
{
	if (record->type == PERF_RECORD_MMAP2 && !loading->builder.stored.by_perch)
		foreign_prepare_mapping(&loading->foreign, record);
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

static void apply_older_half(struct loading *loading)
{
	const struct order *order = &loading->order;
	apply_up_to(loading, 0); /* sorts the queue */
	apply_up_to(loading, order->entries.items[order->entries.count / 2].time);
}

/* Java writes its names as it exits, long after the samples, so a file is gone through for them
 * first. Any damage will be met again, and told of then. */
static void read_names_ahead(struct loading *loading, const struct source *original)
{
	SCOPED(heap) char *path = text_format("/proc/self/fd/%d", original->fd);
	int fd = file_open_regular(path);
	if (fd == -1)
		return;
	SCOPED(source) struct source source = source_over(fd);
	SCOPED(header) struct header header = {0};
	SCOPED(reader) struct reader reader = {&source, &header};
	SCOPED(profile) struct profile unused = {0};
	SCOPED(stored_reader)
	struct stored_reader stored = {&unused, &loading->builder.tasks.objects,
				       &loading->builder.symbolizer};
	source_see_through_gzip(&source);
	struct error err;
	struct raw_record raw;
	for (bool ok = reader_start(&reader, &err);
	     ok && reader_next(&reader, &raw, &err) == READ_RECORD;)
		if (raw.header.type == RECORD_CARRIER)
			ok = stored_read(&stored, raw, &err);
}

static bool take_stored(struct loading *loading, const struct part *part, struct raw_record raw,
			struct error *err)
{
	struct stored_reader *stored = &loading->builder.stored;
	bool had_jit_code = stored->has_jit_code;
	if (!stored_read(stored, raw, err))
		return false;
	if (stored->has_jit_code && !had_jit_code)
		read_names_ahead(loading, &part->source);
	return true;
}

static void take_round(struct loading *loading, const struct part *part)
{
	if (loading->parts.count > 1)
		return;
	apply_up_to(loading, loading->settled);
	loading->settled = part->newest;
}

static void take_damaged(struct loading *loading, const struct part *part, struct raw_record raw)
{
	if (!loading->damaged++)
		loading->first_damaged = part->reader.offset;
	enum stack_end end;
	bool joined;
	if (raw.header.type == PERF_RECORD_SAMPLE)
		stored_next_end(&loading->builder.stored, &end, &joined);
}

static void take_kernel_record(struct loading *loading, struct part *part, struct raw_record raw)
{
	struct record record;
	if (loading->builder.options->events_only) {
		loading->builder.stopped = raw.header.type == PERF_RECORD_SAMPLE;
	} else if (!loading->header.events.all.count ||
		   record_decode(&loading->header.events, raw, &record) != DECODED) {
		take_damaged(loading, part, raw);
	} else if (loading->builder.stored.in_time_order || !record.time ||
		   record.time == UINT64_MAX) {
		apply(loading, &record);
	} else {
		order_push(&loading->order, record.time, raw);
		part->newest = MAX(part->newest, record.time);
		if (loading->order.bytes.size > MAX_QUEUE_SIZE)
			apply_older_half(loading);
	}
}

static bool take_next(struct loading *loading, struct part *part, struct error *err)
{
	struct raw_record raw;
	enum read_result result = reader_next(&part->reader, &raw, err);
	part->has_ended = result != READ_RECORD;
	if (part->has_ended)
		return result == READ_END && source_is_sound(&part->source, err);
	if (raw.header.type == RECORD_CARRIER)
		return take_stored(loading, part, raw, err);
	if (raw.header.type == RECORD_FINISHED_ROUND)
		take_round(loading, part);
	else
		take_kernel_record(loading, part, raw);
	return true;
}

static bool read_records(struct loading *loading, struct error *err)
{
	for (struct part *part; !loading->builder.stopped && (part = parts_next(&loading->parts));)
		if (!take_next(loading, part, err))
			return fail_within(err, "at offset %" PRIu64, part->reader.offset);
	apply_up_to(loading, UINT64_MAX);
	return true;
}

static void describe(struct profile *profile, const struct loading *loading)
{
	struct provenance *provenance = &profile->provenance;
	const struct header *header = &loading->header;
	provenance->host = profile_text(profile, header->host);
	provenance->kernel = profile_text(profile, header->kernel);
	provenance->arch = profile_text(profile, header->arch);
	provenance->skipped += header->skipped + loading->damaged;
	vec_for_each (part, &loading->parts)
		provenance->skipped += (*part)->reader.skipped;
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

static void warn_if_cut_short(const struct builder *builder, const struct reader *reader)
{
	const char *cause = reader->cut_short;
	if (!cause && builder->stored.by_perch && !builder->stored.finished)
		cause = "its recorder never finished it";
	if (!cause || builder->stopped)
		return;
	builder->profile->provenance.cut_short = true;
	note(builder->options->notes, "warning",
	     "%s: %s; read up to the last whole record, which ends at offset %" PRIu64,
	     load_name(builder->options), cause, reader->offset);
}

static void warn(const struct loading *loading)
{
	const struct load_options *options = loading->builder.options;
	vec_for_each (part, &loading->parts)
		warn_if_cut_short(&loading->builder, &(*part)->reader);
	if (loading->header.lacks_features && !loading->builder.profile->provenance.cut_short)
		note(options->notes, "warning",
		     "%s: it is truncated after its last record; event names and build ids may be "
		     "missing",
		     load_name(options));
	if (loading->damaged)
		note(options->notes, "warning",
		     "%s: left out %s damaged record%s, the first at offset %" PRIu64,
		     load_name(options), grouped(loading->damaged).text, plural(loading->damaged),
		     loading->first_damaged);
	foreign_warn(&loading->foreign);
}

static struct reader *loading_init(struct loading *loading, struct profile *profile,
				   const struct load_options *options, struct source *source)
{
	*loading =
		(struct loading){.foreign = {&loading->builder, &loading->header, source->written}};
	builder_init(&loading->builder, profile, options, &loading->header.events);
	return &parts_add(&loading->parts, source, &loading->header)->reader;
}

bool load_data(struct profile *profile, const struct load_options *options, struct source *source,
	       struct error *err)
{
	SCOPED(loading) struct loading loading = {0};
	struct reader *reader = loading_init(&loading, profile, options, source);
	struct header *header = &loading.header;
	if (!reader_start(reader, err) ||
	    (header->has_parts &&
	     !parts_add_numbered(&loading.parts, options->path, header, err)) ||
	    !read_records(&loading, err))
		return false;
	if (!header->events.all.count)
		return fail(err, "it ends at offset %" PRIu64 " without naming an event",
			    reader->offset);

	builder_take_waits(&loading.builder, UINT64_MAX);
	if ((options->view == VIEW_OFF_CPU || options->view == VIEW_WALL) &&
	    !loading.builder.has_waits)
		return fail(err, "it has no off-CPU time") ||
		       advise(err, "that takes record --off-cpu, and a thread that waits");
	builder_sync_events(&loading.builder);
	describe(profile, &loading);
	warn(&loading);
	return true;
}

struct loading *loading_open(struct profile *profile, const struct load_options *options,
			     struct source *source, struct error *err)
{
	struct loading *loading = NEW(struct loading);
	bool has_ended = false,
	     ok = reader_start(loading_init(loading, profile, options, source), err);
	while (ok && !loading->builder.stored.by_perch)
		ok = loading_step(loading, &has_ended, err) &&
		     (!has_ended || fail(err, "the recorder stopped before it began"));
	if (!ok) {
		loading_free(loading);
		return NULL;
	}
	builder_sync_events(&loading->builder);
	describe(profile, loading);
	return loading;
}

bool loading_has_input(const struct loading *loading, int timeout_ms)
{
	const struct source *source = &loading->parts.items[0]->source;
	return source->at < source->window.size ||
	       poll(&(struct pollfd){source->fd, POLLIN}, 1, timeout_ms) == 1;
}

bool loading_step(struct loading *loading, bool *has_ended, struct error *err)
{
	struct part *part = loading->parts.items[0];
	bool ok = take_next(loading, part, err);
	*has_ended = part->has_ended;
	return ok;
}

void loading_free(struct loading *loading)
{
	if (loading)
		loading_release(loading);
	free(loading);
}
