#include <sys/resource.h>

#include "base/arena.h"
#include "base/units.h"
#include "capture/counting.h"
#include "capture/run.h"
#include "cli/capture_flags.h"
#include "view/counts.h"

#define DEFAULT_EVENTS                                                                             \
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"
#define DETAILED_EVENTS "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses"

/* How often to look whether attached tasks have ended. */
#define GLANCE (50 * MILLISECOND)

struct settings {
	struct wishes wishes;
	struct target target;
	struct counts_layout layout;
	uint64_t repeats, interval_ms, interval_count, duration;
	const char *output;
	bool appends, is_detailed;
};

#define FIELD(name) offsetof(struct settings, name)

static bool set_milliseconds(void *field, const char *value, struct error *err)
{
	return parse_unsigned(value, 1, UINT32_MAX, field, err);
}

static const struct flag counting_flags[] = {
	{'d', "detailed", NULL, "count cache loads and misses too", set_true, FIELD(is_detailed)},
	{'r', "repeat", "N", "run N times, and show means with their errors", set_count,
	 FIELD(repeats)},
	{'I', "interval-print", "MS", "print the counts of every MS milliseconds", set_milliseconds,
	 FIELD(interval_ms)},
	{0, "interval-count", "N", "stop counting after N intervals", set_count,
	 FIELD(interval_count)},
	{0, "duration", "TIME", "stop counting after this long, such as 30s", set_duration,
	 FIELD(duration)},
	{0},
};

static const struct flag output_flags[] = {
	{'x', "field-separator", "TEXT", "print fields with this between them", set_text,
	 FIELD(layout.separator)},
	{'j', "json", NULL, "print a JSON object for each event", set_true, FIELD(layout.as_json)},
	{0, "json-output", NULL, NULL, set_true, FIELD(layout.as_json)},
	{'o', "output", "FILE", "write here; - is standard output (standard error)", set_text,
	 FIELD(output)},
	{0, "append", NULL, "add to that file", set_true, FIELD(appends)},
	{0, "no-big-num", NULL, "do not group digits", set_true, FIELD(layout.no_grouping)},
	{'B', "big-num", NULL, NULL, set_false, FIELD(layout.no_grouping)},
	{0},
};

struct session {
	struct settings *settings;
	char **program;
	FILE *stream;
	struct counts counts;
	struct arena texts;	   /* the counts' own, since each run has a new counting */
	VEC(struct reading) taken; /* for each event, what is in `counts` already */
	int status;
	bool is_interrupted;
};

static void session_release(struct session *session)
{
	vec_release(&session->counts.events);
	vec_release(&session->taken);
	arena_release(&session->texts);
}

static void name_counts(struct session *session, const struct counting *counting)
{
	vec_for_each (event, &counting->events)
		vec_push(&session->counts.events,
			 (struct event_count){arena_copy_text(&session->texts, event->name),
					      arena_copy_text(&session->texts, event->unit),
					      event->scale, event->is_missing});
}

/* Adds what was counted since the last call, which took `elapsed` nanoseconds. */
static void take_counts(struct session *session, const struct counting *counting, uint64_t elapsed)
{
	spread_add(&session->counts.elapsed, (double)elapsed / SECOND);
	vec_extend(&session->taken, counting->events.count);
	for (size_t i = 0; i < counting->events.count; i++) {
		struct reading now = counting_read(counting, &counting->events.items[i]);
		struct reading *before = &session->taken.items[i];
		event_count_add(&session->counts.events.items[i], now.value - before->value,
				now.enabled - before->enabled, now.running - before->running);
		*before = now;
	}
}

/* Returns when counting is to stop. With intervals, it has printed the last. */
static void watch(struct session *session, struct run *run, const struct counting *counting,
		  uint64_t start)
{
	const struct settings *settings = session->settings;
	uint64_t interval = settings->interval_ms * MILLISECOND, taken_at = start, printed = 0;
	uint64_t end = settings->duration ? start + settings->duration : UINT64_MAX;
	for (bool is_over = false; !is_over;) {
		uint64_t due =
			interval ? start + ((taken_at - start) / interval + 1) * interval : end;
		run_wait(run, NULL, 0, MIN(MIN(due, end), clock_now() + GLANCE));
		uint64_t now = clock_now();
		is_over = now >= end || run_is_over(run);
		if (now < due && !is_over)
			continue;

		take_counts(session, counting, now - taken_at);
		taken_at = now;
		if (interval) {
			counts_print_interval(&session->counts, (double)(now - start) / SECOND,
					      printed++, &settings->layout, session->stream);
			counts_reset(&session->counts);
			is_over |= printed == settings->interval_count;
		}
	}
}

static bool add_default_events(struct settings *settings, struct error *err)
{
	request_list *events = &settings->wishes.events;
	const char *defaults = settings->target.system_wide ? "cpu-clock," DEFAULT_EVENTS
							    : "task-clock," DEFAULT_EVENTS;
	size_t column;
	return (events->count || requests_parse(events, defaults, &column, err)) &&
	       (!settings->is_detailed || requests_parse(events, DETAILED_EVENTS, &column, err));
}

static bool count_once(struct session *session, struct error *err)
{
	struct settings *settings = session->settings;
	bool is_first = !session->counts.events.count;
	SCOPED(run) struct run run = {0};
	SCOPED(counting) struct counting counting = {0};
	SCOPED(vec) step_down_list steps = {0};
	if (!run_prepare(&run, &settings->target, session->program, NULL, err) ||
	    (is_first && !add_default_events(settings, err)) ||
	    !counting_open(&counting, &settings->wishes, &settings->target, &steps, err))
		return false;
	if (is_first) {
		name_counts(session, &counting);
		/* Scripts parse standard error, and the :u on each name tells them the same. */
		vec_for_each (step, &steps)
			if (counts_are_for_people(&settings->layout) || session->stream != stderr)
				note(stderr, "note", "%s", step->text);
	}
	session->counts.knows_cpu_time = target_is_child(&settings->target);
	session->taken.count = 0;

	uint64_t start = clock_now();
	counting_start(&counting);
	if (!run_start(&run, err)) {
		session->status = run.child.status;
		return false;
	}
	watch(session, &run, &counting, start);
	counting_stop(&counting);
	session->counts.knows_cpu_time &= run_is_over(&run);
	int status = run_finish(&run);
	session->status = session->status ? session->status : status;
	session->is_interrupted = run.interruption;
	return true;
}

static void put_ids(struct buffer *text, const char *kind, const int_list *ids)
{
	vec_for_each (id, ids)
		buffer_printf(text, "%s%d%s", id == ids->items ? kind : "", *id,
			      id == vec_last(ids) ? "'" : ",");
}

static void describe_target(struct buffer *text, const struct target *target, char **program)
{
	if (target->container || target->cgroup_name) {
		buffer_printf(text, "%s '%s'", target->container ? "container" : "cgroup",
			      target->container ?: target->cgroup_name);
	} else if (target_is_attached(target)) {
		put_ids(text, "process id '", &target->pids);
		put_ids(text, text->size ? " and thread id '" : "thread id '", &target->tids);
	} else if (target->cpus.count) {
		put_ids(text, "'CPU(s) ", &target->cpus);
	} else if (target->system_wide) {
		buffer_put_text(text, "'system wide'");
	} else {
		for (char **word = program; *word; word++)
			buffer_printf(text, "%s%s%s", word == program ? "'" : " ", *word,
				      word[1] ? "" : "'");
	}
}

static double seconds_between(struct timeval from, struct timeval to)
{
	return (double)(to.tv_sec - from.tv_sec) + (double)(to.tv_usec - from.tv_usec) / 1e6;
}

static bool count_and_print(struct session *session, struct error *err)
{
	const struct settings *settings = session->settings;
	struct rusage before, after;
	getrusage(RUSAGE_CHILDREN, &before);
	for (uint64_t i = 0; i < settings->repeats && !session->is_interrupted; i++)
		if (!count_once(session, err))
			return false;
	getrusage(RUSAGE_CHILDREN, &after);
	session->counts.user = seconds_between(before.ru_utime, after.ru_utime);
	session->counts.system = seconds_between(before.ru_stime, after.ru_stime);

	SCOPED(buffer) struct buffer target = {0};
	describe_target(&target, &settings->target, session->program);
	if (!settings->interval_ms)
		counts_print(&session->counts, buffer_text(&target), &settings->layout,
			     session->stream);
	return (fflush(session->stream) == 0 && !ferror(session->stream)) ||
	       fail_errno(err, "cannot write the counts");
}

static bool check_settings(const struct settings *settings, char **program, struct error *err)
{
	if (settings->repeats > 1 && !*program)
		return fail(err, "-r needs a program to run again");
	if (settings->repeats > 1 && settings->interval_ms)
		return fail(err, "-r and -I cannot be combined");
	if (settings->interval_count && !settings->interval_ms)
		return fail(err, "--interval-count needs -I");
	if (settings->layout.as_json && settings->layout.separator)
		return fail(err, "-x and --json cannot be combined");
	return !settings->appends || settings->output || fail(err, "--append needs -o");
}

static bool stat_program(struct session *session, struct error *err)
{
	const struct settings *settings = session->settings;
	if (!check_settings(settings, session->program, err))
		return advise(err, "see perch stat --help");
	const char *path = settings->output;
	if (!path || text_is(path, "-")) {
		session->stream = path ? stdout : stderr;
		return count_and_print(session, err);
	}
	SCOPED(stream) FILE *file = fopen(path, settings->appends ? "ae" : "we");
	if (!file)
		return fail_errno(err, "cannot write to %s", path);
	session->stream = file;
	return count_and_print(session, err);
}

static int run(const struct command *command, int argc, char **argv)
{
	struct settings settings = {.repeats = 1};
	SCOPED(session)
	struct session session = {&settings, command_parse(command, argc, argv, &settings)};
	struct error err;
	if (!stat_program(&session, &err)) {
		int own_failure = command_fail(command, &err);
		bool could_not_run =
			session.status == EXIT_CANNOT_RUN || session.status == EXIT_NOT_FOUND;
		session.status = could_not_run ? session.status : own_failure;
	}
	request_list_release(&settings.wishes.events);
	target_release(&settings.target);
	return session.status;
}

const struct command stat_command = {
	.name = "stat",
	.summary = "Count a program's events",
	.usage = "[flags] [--] [PROGRAM [ARGUMENTS]]",
	.about = "Counts events instead of sampling them, and prints the totals on standard error, "
		 "in the layouts of perf stat.",
	.page = "stat.md",
	.examples = "perch stat -- make\n"
		    "perch stat -r 10 -e task-clock,page-faults -- ./program\n"
		    "perch stat -p 1234 -I 1000",
	.groups =
		(const struct flag_group[]){
			{"Target", target_flags, FIELD(target)},
			{"Events (time, switches, faults, cycles, instructions, branches)",
			 event_flags, FIELD(wishes)},
			{"Counting", counting_flags},
			{"Output", output_flags},
			{0},
		},
	.wraps_program = true,
	.run = run,
};
