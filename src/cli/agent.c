#include <signal.h>

#include "cli/push_flags.h"
#include "cluster/fleet.h"
#include "cluster/node.h"

static const struct flag fleet_flags[] = {
	{'F', "freq", "N", "samples per second of CPU time (19)", set_count,
	 offsetof(struct fleet_options, frequency)},
	{'G', "cgroup", "PATH", "the cgroup that holds the pods (the kubelet's)", set_text,
	 offsetof(struct fleet_options, cgroup)},
	{0},
};

/* The DaemonSet's own process: it keeps the container there for `kubectl exec`. */
static bool stand_by(struct error *err)
{
	SCOPED(vec) pod_container_list containers = {0};
	if (!node_containers(&containers, err))
		return false;
	sigset_t endings;
	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	sigprocmask(SIG_BLOCK, &endings, NULL);
	note(stderr, "perch", "the agent of node %s is ready", node_name());
	while (sigwaitinfo(&endings, NULL) == -1)
		;
	return true;
}

static int run_agent(const struct command *command, int argc, char **argv)
{
	struct error err;
	struct fleet_options fleet = {DEFAULT_PUSH, .notes = stderr};
	command_parse(command, argc, argv, &fleet);
	bool ok = check_push(&fleet.push, &err) &&
		  (fleet.push.endpoint.url ? fleet_run(&fleet, &err) : stand_by(&err));
	text_list_release(&fleet.push.labels);
	return ok ? EXIT_SUCCESS : command_fail(command, &err);
}

const struct command agent_command = {
	.name = "agent",
	.summary = "Serve a Kubernetes node, from the DaemonSet",
	.usage = "[flags]",
	.examples = "perch agent\n"
		    "perch agent --push http://pyroscope.monitoring:4040",
	.groups =
		(const struct flag_group[]){
			{"Profiling all pods, all the time", push_flags,
			 offsetof(struct fleet_options, push)},
			{"With --push", fleet_flags},
			{0},
		},
	.run = run_agent,
};
