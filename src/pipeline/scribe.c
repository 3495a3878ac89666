#include "pipeline/scribe.h"

enum { MAX_UNWRITTEN = 4 << 20 };

void scribe_begin(struct scribe *scribe, int fd, bool is_pipe, const struct preamble *preamble)
{
	writer_release(&scribe->writer);
	stored_writer_release(&scribe->stored);
	scribe->stored = (struct stored_writer){0};
	scribe->events = preamble->events;
	scribe->totals.count = 0;
	vec_extend(&scribe->totals, scribe->events->all.count);
	if (!writer_open(&scribe->writer, fd, is_pipe, preamble))
		scribe->write_error = errno;
}

static void count_unknown(struct tally *tally, const struct object *object)
{
	vec_extend(&tally->unknown_by_object, (size_t)object->number + 1);
	uint64_t *counts = tally->unknown_by_object.items;
	counts[object->number]++;
	if (!tally->least_known || counts[object->number] > counts[tally->least_known->number])
		tally->least_known = object;
}

static bool starts_thread(struct scribe *scribe, const struct place *place)
{
	vec_extend(&scribe->starts_thread, (size_t)place->number + 1);
	uint8_t *known = &scribe->starts_thread.items[place->number];
	if (!*known)
		*known = 1 + is_first_function(place_symbol(place));
	return *known - 1;
}

static void take_stack(struct scribe *scribe, const struct stack_message *stack)
{
	struct tally *tally = &scribe->tally;
	enum stack_end end = stack->end;
	bool has_unknown = false;
	for (const struct step *step = stack->steps; step < stack->steps + stack->depth; step++) {
		if (!step->object) {
			has_unknown = true;
			continue;
		}
		const struct place *place = symbolizer_lookup(&scribe->symbolizer, step->object,
							      step->offset, stack->time);
		stored_add_place(&scribe->stored, step->object, step->offset, place);
		if (!place_symbol(place) && !has_unknown) {
			count_unknown(tally, step->object);
			has_unknown = true;
		}
		if (stack_may_be_whole(end) && starts_thread(scribe, place))
			end = STACK_WHOLE;
	}
	stored_add_end(&scribe->stored, end, stack->joined);

	vec_extend(&tally->samples_by_event, (size_t)stack->event + 1);
	tally->samples_by_event.items[stack->event]++;
	tally->quality.samples++;
	tally->quality.ends[end]++;
	tally->quality.joined += stack->joined;
	tally->quality.unknown += has_unknown;
}

void scribe_checkpoint(struct scribe *scribe)
{
	stored_flush(&scribe->stored, &scribe->parcel);
	if (!scribe->write_error && (scribe->parcel.size || scribe->records.size) &&
	    !writer_checkpoint(&scribe->writer, &scribe->parcel, &scribe->records))
		scribe->write_error = errno;
	scribe->parcel.size = scribe->records.size = 0;
}

static void take_time(struct scribe *scribe, uint64_t time)
{
	if (time - scribe->last_checkpoint >= scribe->checkpoint_interval) {
		scribe_checkpoint(scribe);
		scribe->last_checkpoint = time;
	}
}

/* perf takes the difference between totals of one id, so they must rise from each file's start. */
static void turn_counts_into_totals(struct scribe *scribe, struct raw_record sample)
{
	struct record record;
	if (record_decode(scribe->events, sample, &record) != DECODED)
		return;
	struct cursor counts = record.sample.counts;
	uint8_t *value = (uint8_t *)counts.base;
	for (struct count count; sample_next_count(&record, &counts, &count);
	     value += sizeof count) {
		uint64_t *total =
			&scribe->totals.items[event_list_find(scribe->events, count.id)->index];
		*total += count.value;
		memcpy(value, total, sizeof *total);
	}
}

static void take_records(struct scribe *scribe, const struct cursor *records)
{
	if (!records->size)
		return;
	size_t start = scribe->records.size;
	buffer_put(&scribe->records, records->base, records->size);
	struct cursor copies = cursor_over(scribe->records.data + start, records->size);
	for (struct raw_record raw; raw_record_next(&copies, &raw);)
		if (raw.header.type == PERF_RECORD_SAMPLE)
			turn_counts_into_totals(scribe, raw);
	if (scribe->records.size >= MAX_UNWRITTEN)
		scribe_checkpoint(scribe);
}

void scribe_take(struct scribe *scribe, const struct message *message)
{
	const struct cursor *body = &message->body;
	switch (message->kind) {
	case MESSAGE_RECORDS:
	case MESSAGE_TASKS:
		take_records(scribe, body);
		break;
	case MESSAGE_CHUNKS:
		buffer_put(&scribe->parcel, body->base, body->size);
		break;
	case MESSAGE_TIME:
		take_time(scribe, word_at(body->base, 0));
		break;
	case MESSAGE_STACK:
		take_stack(scribe, (const struct stack_message *)body->base);
		break;
	case MESSAGE_LOST:
		scribe->tally.lost += word_at(body->base, 0);
		break;
	case MESSAGE_SEAM:
	case MESSAGE_SWITCH:
		break;
	}
}

void scribe_finish(struct scribe *scribe)
{
	/* On its own, so that a file which says it is finished has all its samples. */
	scribe_checkpoint(scribe);
	stored_put_finished(&scribe->parcel);
	scribe_checkpoint(scribe);

	SCOPED(buffer) struct buffer build_ids = {0};
	vec_for_each (object, &scribe->stored.objects) {
		const struct object_identity *identity = &(*object)->identity;
		if (identity->build_id.size)
			preamble_put_build_id(&build_ids, identity->path, &identity->build_id,
					      identity->kind == OBJECT_KERNEL);
	}
	if (!scribe->write_error && !writer_finish(&scribe->writer, &build_ids))
		scribe->write_error = errno;
}

void scribe_release(struct scribe *scribe)
{
	writer_release(&scribe->writer);
	stored_writer_release(&scribe->stored);
	symbolizer_release(&scribe->symbolizer);
	buffer_release(&scribe->parcel);
	buffer_release(&scribe->records);
	vec_release(&scribe->starts_thread);
	vec_release(&scribe->totals);
	vec_release(&scribe->tally.samples_by_event);
	vec_release(&scribe->tally.unknown_by_object);
}
