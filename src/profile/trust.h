/* The few lines that say how far to trust a profile, for people and for scripts. */
#pragma once

#include "base/json.h"
#include "profile/profile.h"

struct trust_line {
	const char *label; /* "Command", "Machine", "Event", "Stacks", "Lost", "Fallback"... */
	char *text;	   /* not escaped: it holds names from the profiled program */
	bool is_warning;   /* something is missing that could change a conclusion */
};

typedef VEC(struct trust_line) trust_lines;

/* Has a line for each event with samples and one on stacks, and others only if there is something
 * to say. */
trust_lines trust_describe(const struct profile *profile);
void trust_lines_release(trust_lines *lines);

/* Adds these keys to the object that is open:
 *
 *	samples, events[name, samples, period], lost, throttled, throttled_ns, complete_share,
 *	joined_share, stack_ends{REASON: samples}, unknown_share, unknown_object, mean_depth,
 *	sampler, call_graph, fallbacks[step, errno, text], cut_short, command, host, kernel, arch */
void trust_json(struct json *json, const struct profile *profile);

/* One element of the array "fallbacks". */
void fallback_put_json(struct json *json, struct fallback fallback);
