#include "pipeline/scribe.h"

enum { MAX_UNWRITTEN = 4 << 20 };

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
			vec_extend(&tally->unknown_by_object, (size_t)step->object->number + 1);
			tally->unknown_by_object.items[step->object->number]++;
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
	if (time - scribe->last_checkpoint >= scribe->checkpoint_interval ||
	    scribe->records.size >= MAX_UNWRITTEN) {
		scribe_checkpoint(scribe);
		scribe->last_checkpoint = time;
	}
}

void scribe_take(struct scribe *scribe, struct cursor messages)
{
	for (struct message message; message_next(&messages, &message);) {
		const struct cursor *body = &message.body;
		switch (message.kind) {
		case MESSAGE_RECORDS:
			buffer_put(&scribe->records, body->base, body->size);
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
		case MESSAGE_SEAM:
			break;
		case MESSAGE_LOST:
			scribe->tally.lost += word_at(body->base, 0);
			break;
		}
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

const struct object *scribe_least_known_object(const struct scribe *scribe)
{
	const struct object *worst = NULL;
	uint64_t most = 0;
	vec_for_each (object, &scribe->stored.objects) {
		uint32_t number = (*object)->number;
		if (number < scribe->tally.unknown_by_object.count &&
		    scribe->tally.unknown_by_object.items[number] > most) {
			most = scribe->tally.unknown_by_object.items[number];
			worst = *object;
		}
	}
	return worst;
}

void scribe_release(struct scribe *scribe)
{
	writer_release(&scribe->writer);
	stored_writer_release(&scribe->stored);
	symbolizer_release(&scribe->symbolizer);
	buffer_release(&scribe->parcel);
	buffer_release(&scribe->records);
	vec_release(&scribe->starts_thread);
	vec_release(&scribe->tally.samples_by_event);
	vec_release(&scribe->tally.unknown_by_object);
}
