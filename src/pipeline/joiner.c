#include "pipeline/joiner.h"

#include "base/units.h"
#include "pipeline/live_stack.h"

enum {
	/* Callers that take turns 70 to 30 pass for one in 1 of 90,000 tries. */
	AGREEMENTS_NEEDED = 32,
	MAX_SEAMS = 1 << 14,
	MAX_WATCHED = 256,
};

#define FORGOTTEN_AFTER (300 * MILLISECOND) /* without a sample */
#define LONGEST_WAIT (2 * SECOND)
/* How far a tail is taken to hold before its first read, and after the last one before an exit. */
#define REACH (30 * MILLISECOND)

static bool is_trusted(const struct seam *seam)
{
	return seam->agreements >= AGREEMENTS_NEEDED;
}

static void rule_out(struct seam *seam)
{
	seam->is_ruled_out = true;
	vec_release(&seam->tail);
	vec_release(&seam->reads);
}

static struct seam *seam_of(struct joiner *joiner, const struct walker *walker,
			    const struct thread *thread)
{
	const struct unwinding *frame = &walker->last_frame;
	const struct step *last = vec_last(&walker->steps);
	/* A function that is not in a call is sampled all over; 4 KB of code stand for it. */
	uint64_t code = frame->has_called ? last->address : last->address >> 12;
	uint64_t key = hash_pair(thread->serial, code),
		 sp = frame->registers.value[frame->arch->sp];
	struct seam *seam = map_get(&joiner->seams, key, sp).pointer;
	if (!seam && joiner->seams.count < MAX_SEAMS) {
		seam = map_slot(&joiner->seams, key, sp)->pointer = NEW(struct seam);
		*seam = (struct seam){.pid = thread->process->pid, .tid = thread->tid};
	}
	if (seam) {
		seam->frame = *frame;
		seam->callee = walker->steps.count > 1 ? last[-1] : (struct step){0};
	}
	return seam;
}

/* The thread was at the seam at its last sample and is there at `time`, so the reads in between saw
 * frames in use, and not what was left of them. */
static void weigh_reads(struct seam *seam, uint64_t time)
{
	bool has_read = false;
	vec_for_each (read, &seam->reads)
		has_read |= seam->last_sample < *read && *read <= time;
	seam->agreements += has_read && !is_trusted(seam);
	if (seam->last_sample < seam->doubted_to && seam->doubted_to <= time)
		rule_out(seam);
}

static void drop_reads(struct seam *seam, uint64_t time)
{
	size_t kept = 0;
	vec_for_each (read, &seam->reads)
		if (*read > time)
			seam->reads.items[kept++] = *read;
	seam->reads.count = kept;
}

struct seam *joiner_note(struct joiner *joiner, const struct walker *walker,
			 const struct thread *thread, uint64_t time)
{
	struct seam *previous = map_get(&joiner->latest, (uint32_t)thread->tid, 0).pointer;
	struct seam *seam =
		walker->end == STACK_COPY_ENDED ? seam_of(joiner, walker, thread) : NULL;
	if (seam != previous)
		map_slot(&joiner->latest, (uint32_t)thread->tid, 0)->pointer = seam;
	if (!seam || seam->is_ruled_out)
		return NULL;

	if (seam == previous)
		weigh_reads(seam, time);
	drop_reads(seam, time);
	seam->last_sample = time;
	if (!seam->is_watched && (seam == previous || is_trusted(seam)) &&
	    joiner->watched.count < MAX_WATCHED) {
		seam->is_watched = true;
		vec_push(&joiner->watched, seam);
	}
	return seam;
}

static void take_read(struct seam *seam, const struct step *steps, size_t count, enum stack_end end)
{
	uint64_t now = clock_now();
	if (!seam->first_read) {
		vec_extend(&seam->tail, count);
		memcpy(seam->tail.items, steps, count * sizeof *steps);
		seam->end = end;
		seam->first_read = now;
	}
	if (count && count == seam->tail.count && end == seam->end &&
	    memcmp(steps, seam->tail.items, count * sizeof *steps) == 0) {
		if (!is_trusted(seam))
			vec_push(&seam->reads, now);
		seam->last_agreed = now;
	} else if (!is_trusted(seam) || seam->doubted_to > seam->last_agreed) {
		rule_out(seam);
	} else { /* the function may simply have returned; the next sample will tell */
		seam->doubted_from = seam->doubted_from ?: seam->last_agreed;
		seam->doubted_to = now;
	}
}

static void read_seam(struct joiner *joiner, struct walker *walker, struct seam *seam)
{
	struct process *process =
		map_get(&walker->tasks->processes, (uint32_t)seam->pid, 0).pointer;
	struct live_stack live;
	struct unwinding frame = seam->frame;
	frame.memory = live_stack_open(&live, seam->tid);
	step_list *steps = &joiner->scratch;
	steps->count = 0;
	vec_push(steps, seam->callee);
	enum stack_end end =
		process ? walker_unwind(walker, &process->space, &frame, steps) : STACK_UNMAPPED;

	if (!process || live.failure == ESRCH) {
		seam->is_gone = true;
	} else if (live.failure && live.failure != EFAULT) {
		joiner->refusal = live.failure;
		rule_out(seam);
	} else {
		take_read(seam, steps->items + 2, steps->count - 2, end);
	}
}

uint64_t joiner_read(struct joiner *joiner, struct walker *walker)
{
	uint64_t now = clock_now(), interval = 0;
	size_t kept = 0;
	vec_for_each (watched, &joiner->watched) {
		struct seam *seam = *watched;
		bool is_current = map_get(&joiner->latest, (uint32_t)seam->tid, 0).pointer == seam;
		bool is_due = seam->last_sample > MAX(seam->last_agreed, seam->doubted_to);
		if (!seam->is_ruled_out && (is_trusted(seam) ? is_due : is_current))
			read_seam(joiner, walker, seam);

		seam->is_watched = is_current && !seam->is_ruled_out && !seam->is_gone &&
				   now - seam->last_sample < FORGOTTEN_AFTER;
		if (!seam->is_watched)
			continue;
		joiner->watched.items[kept++] = seam;
		interval = is_trusted(seam) ? interval ?: 10 * MILLISECOND : MILLISECOND;
	}
	joiner->watched.count = kept;
	return interval;
}

enum join_verdict seam_judge(const struct seam *seam, uint64_t time, uint64_t now)
{
	if (seam->is_ruled_out || (seam->doubted_from < time && time <= seam->doubted_to))
		return JOIN_NEVER;
	if (time + REACH < seam->first_read || (seam->is_gone && time > seam->last_agreed + REACH))
		return JOIN_NEVER;
	if (is_trusted(seam) && (time <= seam->last_agreed || seam->is_gone))
		return JOIN_NOW;
	return now - seam->last_sample > FORGOTTEN_AFTER || now - time > LONGEST_WAIT ? JOIN_NEVER
										      : JOIN_LATER;
}

void joiner_sweep(struct joiner *joiner, const struct tasks *tasks, uint64_t now)
{
	if (now - joiner->last_sweep < SECOND)
		return;
	joiner->last_sweep = now;
	struct map kept = {0}, latest = {0};
	map_for_each (entry, &joiner->seams) {
		struct seam *seam = entry->value.pointer;
		uint32_t tid = (uint32_t)seam->tid;
		if (!seam->is_watched && now - seam->last_sample > LONGEST_WAIT &&
		    !map_get(&tasks->threads, tid, 0).pointer) {
			rule_out(seam);
			free(seam);
			continue;
		}
		map_slot(&kept, entry->a, entry->b)->pointer = seam;
		if (map_get(&joiner->latest, tid, 0).pointer == seam)
			map_slot(&latest, tid, 0)->pointer = seam;
	}
	SWAP(joiner->seams, kept);
	SWAP(joiner->latest, latest);
	map_release(&kept);
	map_release(&latest);
}

void joiner_release(struct joiner *joiner)
{
	map_for_each (entry, &joiner->seams) {
		rule_out(entry->value.pointer);
		free(entry->value.pointer);
	}
	map_release(&joiner->seams);
	map_release(&joiner->latest);
	vec_release(&joiner->watched);
	vec_release(&joiner->scratch);
}
