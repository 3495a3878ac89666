#include "format/tracks.h"

static void add_sample(track_list *tracks, struct map *known, const struct profile_thread *thread,
		       struct track_sample sample)
{
	/* Where there are no ids, names are all that tells threads apart. */
	uint64_t who = thread->tid == -1 ? (uintptr_t)thread->comm : (uint32_t)thread->tid;
	union map_value *slot = map_slot(known, (uint32_t)thread->pid, who);
	if (!slot->number) {
		vec_push(tracks, (struct track){0});
		slot->number = tracks->count;
	}
	struct track *track = &tracks->items[slot->number - 1];
	track->thread = *thread;
	vec_push(&track->samples, sample);
}

track_list tracks_of(const struct subject *subject)
{
	const struct profile *profile = subject->profile;
	bool timed = profile_has_timeline(profile);
	track_list tracks = {0};
	SCOPED(map) struct map known = {0};
	for (size_t i = 0; i < (timed ? profile->timeline.count : profile->buckets.count); i++) {
		const struct moment *moment = timed ? &profile->timeline.items[i] : NULL;
		const struct bucket *bucket = &profile->buckets.items[moment ? moment->bucket : i];
		if (bucket->key.event != subject->event)
			continue;
		struct track_sample sample = {0, bucket->samples, bucket->period,
					      bucket->key.stack};
		if (moment)
			sample = (struct track_sample){time_since_start(profile, moment->time), 1,
						       moment->period, bucket->key.stack};
		add_sample(&tracks, &known, &profile->threads.items[bucket->key.thread], sample);
	}
	return tracks;
}

void track_list_release(track_list *tracks)
{
	vec_for_each (track, tracks)
		vec_release(&track->samples);
	vec_release(tracks);
}
