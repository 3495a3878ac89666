#include <signal.h>

#include "cli/command.h"
#include "cluster/node.h"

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
	command_parse(command, argc, argv, NULL);
	return stand_by(&err) ? EXIT_SUCCESS : command_fail(command, &err);
}

const struct command agent_command = {
	.name = "agent",
	.summary = "Serve a Kubernetes node, from the DaemonSet",
	.usage = "[flags]",
	.examples = "perch agent",
	.run = run_agent,
};
