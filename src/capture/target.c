#include "capture/target.h"

#include <sys/stat.h>

#include "capture/machine.h"
#include "process/snapshot.h"

static bool check_cpus(const int_list *cpus, struct error *err)
{
	SCOPED(vec) int_list online = {0};
	machine_online_cpus(&online);
	vec_for_each (cpu, cpus)
		if (!int_list_has(&online, *cpu))
			return fail(err, "CPU %d is offline or does not exist", *cpu) ||
			       advise(err, "/sys/devices/system/cpu/online lists the CPUs");
	return true;
}

static bool has_live_thread(int pid)
{
	if (task_is_alive(pid))
		return true;
	SCOPED(vec) int_list tids = {0};
	process_threads(pid, &tids);
	vec_for_each (tid, &tids)
		if (task_is_alive(*tid))
			return true;
	return false;
}

bool target_settle(struct target *target, struct error *err)
{
	vec_for_each (pid, &target->pids) {
		if (!has_live_thread(*pid))
			return fail(err, "there is no process %d", *pid) ||
			       advise(err, "ps -e lists the processes");
		*pid = (int)process_status_number(*pid, "Tgid");
	}
	vec_for_each (tid, &target->tids)
		if (!task_is_alive(*tid))
			return fail(err, "there is no thread %d", *tid) ||
			       advise(err, "ps -eL lists the threads");

	if (target_is_attached(target))
		target->system_wide = false;
	else
		target->system_wide |= target->cpus.count || !target->child;
	target->no_inherit |= target->tids.count && !target->pids.count;
	return check_cpus(&target->cpus, err);
}

void target_threads(const struct target *target, int_list *tids)
{
	tids->count = 0;
	if (!target_is_attached(target))
		vec_push(tids, target->system_wide ? -1 : target->child->pid);
	vec_for_each (pid, &target->pids)
		process_threads(*pid, tids);
	vec_for_each (tid, &target->tids)
		if (!int_list_has(tids, *tid))
			vec_push(tids, *tid);
}

bool target_has_ended(const struct target *target)
{
	vec_for_each (pid, &target->pids)
		if (has_live_thread(*pid))
			return false;
	vec_for_each (tid, &target->tids)
		if (task_is_alive(*tid))
			return false;
	return target_is_attached(target);
}

static int first_foreign(const int_list *tasks)
{
	vec_for_each (task, tasks) {
		/* This belongs to root if the process has made itself undumpable, which bars us
		 * too. */
		SCOPED(heap) char *path = text_format("/proc/%d/mem", *task);
		struct stat status;
		if (stat(path, &status) == 0 && status.st_uid != getuid())
			return *task;
	}
	return 0;
}

int target_foreign_task(const struct target *target)
{
	int pid = first_foreign(&target->pids);
	return pid ? pid : first_foreign(&target->tids);
}

void target_release(struct target *target)
{
	vec_release(&target->pids);
	vec_release(&target->tids);
	vec_release(&target->cpus);
}
