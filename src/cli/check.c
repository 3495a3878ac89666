#include "view/check.h"

#include "cli/input.h"

struct settings {
	struct load_options input;
	struct demands demands;
	bool json;
};

static void settings_release(struct settings *settings)
{
	text_list_release(&settings->demands.events);
}

/* An event's name may hold commas, so each flag gives one. */
static bool add_event(void *field, const char *value, struct error *err)
{
	vec_push((text_list *)field, text_copy(value));
	return *value || fail(err, "the value is empty");
}

#define FIELD(name) offsetof(struct settings, name)

static const struct flag demand_flags[] = {
	{'e', "event", "NAME", "this event must have samples; may be repeated (a CPU event)",
	 add_event, FIELD(demands.events)},
	{0, "min-samples", "N", "at least this many of them (1)", set_number,
	 FIELD(demands.min_samples)},
	{0, "min-complete", "PERCENT", "at least this share of whole stacks", set_percentage,
	 FIELD(demands.min_complete)},
	{0, "max-unknown", "PERCENT", "at most this share of samples with unknown frames",
	 set_percentage, FIELD(demands.max_unknown)},
	{0, "max-lost", "PERCENT", "at most this share of samples lost", set_percentage,
	 FIELD(demands.max_lost)},
	{0},
};

static const struct flag output_flags[] = {
	{0, "json", NULL, "print JSON, whether the check passes or fails", set_true, FIELD(json)},
	{0},
};

static int run(const struct command *command, int argc, char **argv)
{
	SCOPED(settings) struct settings settings = {DEFAULT_INPUT, DEFAULT_DEMANDS};
	command_parse(command, argc, argv, &settings);

	SCOPED(profile) struct profile profile = {0};
	struct error err;
	if (!profile_load(&profile, &settings.input, &err))
		return command_fail(command, &err);

	SCOPED(check) struct check check = check_profile(&profile, &settings.demands);
	if (settings.json) {
		struct json json = {stdout};
		json_open_object(&json, NULL);
		check_write_json(&check, &profile, &json);
		json_close_object(&json);
	} else {
		check_print(&check, &profile, stdout);
	}
	return check.problems.count ? EXIT_CHECK_FAILED : EXIT_SUCCESS;
}

const struct command check_command = {
	.name = "check",
	.summary = "Say whether a recording is usable",
	.usage = "[flags]",
	.examples = "perch check\nperch check --min-samples 1000 --min-complete 99 --max-lost 0\n"
		    "perch check --event cycles --json",
	.groups = (const struct flag_group[]){{"Input", input_flags, FIELD(input)},
					      {"Demands", demand_flags},
					      {"Output", output_flags},
					      {0}},
	.run = run,
};
