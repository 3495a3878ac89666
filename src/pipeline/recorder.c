#include "pipeline/recorder.h"

#include "base/escape.h"
#include "base/units.h"
#include "capture/run.h"
#include "capture/sampler.h"
#include "capture/tracepoint.h"
#include "pipeline/destination.h"
#include "pipeline/stages.h"
#include "process/snapshot.h"

/* The rings are emptied at least this often. */
#define TICK (100 * MILLISECOND)
/* With a tick at each stage, a sample is in the file within a second. */
#define CHECKPOINT_INTERVAL (500 * MILLISECOND)
/* How long a record may take from its timestamp into its ring. */
#define IN_FLIGHT (5 * MILLISECOND)

struct recorder {
	struct record_options *options;
	struct run run;
	struct sampler *sampler;
	struct destination destination;
	struct stages stages;
	struct buffer messages; /* for the tracer */
	size_t steps_told;
};

static void describe_target(struct buffer *out, const struct record_options *options)
{
	const struct target *target = &options->target;
	if (target->system_wide)
		buffer_put_text(out, target->cpus.count ? "chosen CPUs" : "all CPUs");
	vec_for_each (pid, &target->pids)
		buffer_printf(out, "%sprocess %d", out->size ? ", " : "", *pid);
	vec_for_each (tid, &target->tids)
		buffer_printf(out, "%sthread %d", out->size ? ", " : "", *tid);
	for (char **word = options->program; target_is_child(target) && *word; word++) {
		buffer_put_text(out, out->size ? " " : "");
		escape_shell(out, *word);
	}
}

static void tell_new_steps(struct recorder *recorder, struct buffer *parcel)
{
	const step_down_list *steps = &recorder->sampler->steps;
	for (; recorder->steps_told < steps->count; recorder->steps_told++) {
		const struct step_down *step = &steps->items[recorder->steps_told];
		note(recorder->options->notes, text_is(step->key, "rate") ? "warning" : "note",
		     "%s", step->text);
		stored_put_fallback(
			parcel,
			(struct fallback){step->key, step->number ? errno_name(step->number) : NULL,
					  step->text});
	}
}

static bool fail_to_write(const struct recorder *recorder, int number, struct error *err)
{
	error_set(err, number, "cannot write to %s", recorder->destination.name);
	return advise(err, number == EPIPE ? "the program that was reading it has gone"
					   : "make room, or choose another place with -o; what was "
					     "written before can be read");
}

static bool begin_file(struct recorder *recorder, struct error *err)
{
	const struct record_options *options = recorder->options;
	const struct sampler *sampler = recorder->sampler;
	struct scribe *scribe = &recorder->stages.scribe;
	tracer_init(&recorder->stages.tracer, &sampler->events);
	scribe->symbolizer.same_kernel = !options->few_names;
	scribe->symbolizer.skip_dwarf = options->few_names;
	scribe->checkpoint_interval = recorder->destination.is_pipe ? TICK : CHECKPOINT_INTERVAL;

	SCOPED(buffer) struct buffer tracing_data = {0};
	tracepoint_describe(&tracing_data, &sampler->events);
	struct preamble preamble = {&recorder->stages.tracer.file_events, options->command_line,
				    &tracing_data, options->compression_level};
	if (!writer_open(&scribe->writer, recorder->destination.fd, recorder->destination.is_pipe,
			 &preamble))
		return fail_to_write(recorder, errno, err);

	SCOPED(buffer) struct buffer description = {0};
	describe_target(&description, options);
	stored_put_about(&scribe->parcel, sampler->name, call_graph_name(sampler->call_graph),
			 buffer_text(&description));
	tell_new_steps(recorder, &scribe->parcel);
	scribe_checkpoint(scribe);
	return !scribe->write_error || fail_to_write(recorder, scribe->write_error, err);
}

static void take_snapshot_record(void *context, struct record *record)
{
	struct recorder *recorder = context;
	sampler_emit(recorder->sampler, 0, record, &recorder->messages);
}

static bool samples_kernel(const struct sampler *sampler)
{
	vec_for_each (event, &sampler->events.all)
		if (!event->attr.exclude_kernel)
			return true;
	return false;
}

/* Tasks are being followed already, so nothing can fall between this and the kernel's records. */
static void send_snapshot(struct recorder *recorder)
{
	const struct target *target = &recorder->options->target;
	struct record_sink sink = {take_snapshot_record, recorder};
	size_t start = message_begin(&recorder->messages, MESSAGE_RECORDS);
	if (samples_kernel(recorder->sampler))
		snapshot_kernel(kallsyms_anchor("_text"), running_kernel_build_id(), sink);

	SCOPED(vec) int_list pids = {0};
	if (target->system_wide)
		all_processes(&pids);
	vec_for_each (pid, &target->pids)
		vec_push(&pids, *pid);
	vec_for_each (tid, &target->tids)
		vec_push(&pids, (int)process_status_number(*tid, "Tgid"));
	vec_for_each (pid, &pids)
		snapshot_process(*pid, sink);
	message_end(&recorder->messages, start);
}

/* Sends what the sampler has gathered, and vouches for all records up to `time`. */
static void send_records(struct recorder *recorder, uint64_t time)
{
	struct buffer *messages = &recorder->messages;
	size_t start = message_begin(messages, MESSAGE_RECORDS);
	recorder->sampler->methods->collect(recorder->sampler, messages);
	message_end(messages, start);

	start = message_begin(messages, MESSAGE_CHUNKS);
	tell_new_steps(recorder, messages);
	message_end(messages, start);
	message_put(messages, MESSAGE_TIME, &time, sizeof time);
	stages_send(&recorder->stages, messages);
}

static void sample_until_the_end(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	struct sampler *sampler = recorder->sampler;
	uint64_t now = clock_now(), start = now + options->delay;
	uint64_t stop = options->duration ? start + options->duration : UINT64_MAX;
	const int fds[] = {sampler->poll_fd, options->stop_fd ? options->stop_fd : -1};

	/* The first looks come sooner, so that a short program's binaries are opened while it runs.
	 */
	for (uint64_t tick = 4 * MILLISECOND; now < stop; tick = MIN(2 * tick, TICK)) {
		if (now >= start)
			sampler->methods->set_enabled(sampler, true);
		tick = MIN(tick, recorder->stages.tracer.wanted_interval ?: TICK);
		bool told_to_stop = run_wait(&recorder->run, fds, COUNT_OF(fds),
					     MIN(now + tick, now < start ? start : stop)) &
				    BIT(1);
		if (told_to_stop || run_is_over(&recorder->run) || sampler->has_failed ||
		    recorder->stages.scribe.write_error)
			return;
		now = clock_now();
		send_records(recorder, now - IN_FLIGHT);
	}
}

static void finish_file(struct recorder *recorder, struct record_result *result)
{
	struct buffer *messages = &recorder->messages;
	size_t start = message_begin(messages, MESSAGE_RECORDS);
	result->cpu_time = recorder->sampler->methods->finish(recorder->sampler, messages);
	message_end(messages, start);
	if (result->cpu_time >= 0) {
		start = message_begin(messages, MESSAGE_CHUNKS);
		stored_put_cpu_time(messages, (uint64_t)result->cpu_time);
		message_end(messages, start);
	}
	send_records(recorder, UINT64_MAX);
	stages_stop(&recorder->stages);
	scribe_finish(&recorder->stages.scribe);
}

static void summarize(struct recorder *recorder, struct record_result *result)
{
	struct sampler *sampler = recorder->sampler;
	const struct scribe *scribe = &recorder->stages.scribe;
	const struct tally *tally = &scribe->tally;
	SCOPED(buffer) struct buffer names = {0};
	vec_for_each (event, &sampler->events.all)
		if (event->leader < tally->samples_by_event.count &&
		    tally->samples_by_event.items[event->leader])
			buffer_printf(&names, "%s%s", names.size ? ", " : "", event->name);
	snprintf(result->events, sizeof result->events, "%s",
		 names.size ? buffer_text(&names) : sampler->events.all.items[0].name);

	const struct object *least_known = scribe_least_known_object(scribe);
	result->least_known = least_known ? text_copy(least_known->identity.path) : NULL;
	result->sampler = sampler->name;
	result->call_graph = sampler->call_graph;
	result->quality = tally->quality;
	result->lost = tally->lost;
	result->size = scribe->writer.size;
	SWAP(result->steps, sampler->steps);
}

static bool prepare(struct recorder *recorder, struct error *err)
{
	struct record_options *options = recorder->options;
	struct child_options streams = options->streams;
	if (!options->output_fd && text_is(options->path, "-") && !streams.output)
		streams.output = STDERR_FILENO;
	if (!destination_create(&recorder->destination, options->path, options->output_fd, err) ||
	    !run_prepare(&recorder->run, &options->target, options->program, &streams, err))
		return false;

	struct sampler_options sampling = {&options->wishes, &options->target,
					   arch_native()->sampled, options->delay > 0};
	recorder->sampler = sampler_open(&sampling, err);
	if (!recorder->sampler || !begin_file(recorder, err) ||
	    !stages_start(&recorder->stages, err))
		return false;
	send_snapshot(recorder);
	if (!options->delay && !target_is_child(&options->target))
		recorder->sampler->methods->set_enabled(recorder->sampler, true);
	return true;
}

static bool record_run(struct recorder *recorder, struct record_result *result, struct error *err)
{
	if (!run_start(&recorder->run, err)) {
		result->status = recorder->run.child.status;
		return false;
	}
	bool ok = destination_publish(&recorder->destination, err);
	sample_until_the_end(recorder);
	finish_file(recorder, result);
	summarize(recorder, result);
	if (recorder->stages.scribe.write_error)
		ok = fail_to_write(recorder, recorder->stages.scribe.write_error, err);
	if (recorder->sampler->has_failed) {
		*err = recorder->sampler->failure;
		ok = false;
	}

	/* The program may have long to run yet; leave it and any reader of the file in peace. */
	sampler_release(&recorder->sampler);
	destination_release(&recorder->destination);
	if (!ok && !run_is_over(&recorder->run) && recorder->run.child.pid)
		note(recorder->options->notes, "warning",
		     "recording has stopped, and the program runs on: %s", err->cause);
	result->status = run_finish(&recorder->run);
	return ok;
}

bool record(struct record_options *options, struct record_result *result, struct error *err)
{
	struct recorder recorder = {.options = options};
	*result = (struct record_result){.status = -1};
	bool ok = prepare(&recorder, err) && record_run(&recorder, result, err);
	result->interruption = recorder.run.interruption;

	stages_release(&recorder.stages);
	sampler_release(&recorder.sampler);
	destination_release(&recorder.destination);
	run_release(&recorder.run);
	buffer_release(&recorder.messages);
	return ok;
}

void record_result_release(struct record_result *result)
{
	vec_release(&result->steps);
	free(result->least_known);
}

void record_options_release(struct record_options *options)
{
	request_list_release(&options->wishes.events);
	target_release(&options->target);
}
