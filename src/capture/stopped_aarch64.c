#include "capture/stopped.h"

#ifdef __aarch64__

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "base/file.h"

enum { SVC_SIZE = 4, CALL_NUMBER = 8, FP = 29 };
#define SVC_INSTRUCTION 0xd4000001

bool stopped_read(struct stopped *stopped, int tid)
{
	struct user_regs_struct r = {0};
	struct iovec room = {&r, sizeof r};
	if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &room) != 0)
		return false;
	*stopped = (struct stopped){tid, r, room.iov_len == sizeof r, r.pc, r.sp, r.regs[FP]};
	return true;
}

void stopped_perf_registers(const struct stopped *stopped, uint64_t words[MAX_PERF_REGISTERS])
{
	memcpy(words, &stopped->registers,
	       MAX_PERF_REGISTERS * sizeof *words); /* x0 to x30, sp, pc */
}

int64_t stopped_result(const struct stopped *stopped)
{
	return (int64_t)stopped->registers.regs[0];
}

static void set_call_number(int tid, int number)
{
	ptrace(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &(struct iovec){&number, sizeof number});
}

/* The result has overwritten the first argument. The kernel has a copy, but shows it only in /proc,
 * and only while it believes the thread to be in a call. */
static bool read_first_argument(int tid, struct system_call *call)
{
	SCOPED(buffer) struct buffer text = {0};
	set_call_number(tid, (int)call->number);
	const char *first =
		file_read(&text, "/proc/%d/syscall", tid) ? strchr(buffer_text(&text), ' ') : NULL;
	set_call_number(tid, -1);
	call->arguments[0] = first ? strtoull(first, NULL, 16) : 0;
	return first != NULL;
}

bool stopped_in_call(const struct stopped *stopped, struct system_call *call)
{
	const struct user_regs_struct *r = &stopped->registers;
	*call = (struct system_call){.number = r->regs[CALL_NUMBER],
				     .result = stopped_result(stopped)};
	memcpy(call->arguments, r->regs, sizeof call->arguments);
	return stopped->is_64_bit &&
	       (uint32_t)ptrace(PTRACE_PEEKTEXT, stopped->tid, r->pc - SVC_SIZE, 0) ==
		       SVC_INSTRUCTION &&
	       read_first_argument(stopped->tid, call);
}

static void write_back(struct stopped *stopped, const struct system_call *call, uint64_t x0,
		       int move)
{
	struct user_regs_struct *r = &stopped->registers;
	r->regs[0] = x0;
	r->regs[1] = call->arguments[1];
	r->regs[2] = call->arguments[2];
	stopped->pc = r->pc += (unsigned long long)move;
	ptrace(PTRACE_SETREGSET, stopped->tid, NT_PRSTATUS, &(struct iovec){r, sizeof *r});
}

void stopped_rewind(struct stopped *stopped, const struct system_call *call)
{
	write_back(stopped, call, call->arguments[0], -SVC_SIZE);
}

void stopped_return(struct stopped *stopped, const struct system_call *call, bool was_rewound)
{
	write_back(stopped, call, (uint64_t)call->result, was_rewound ? SVC_SIZE : 0);
}

#endif
