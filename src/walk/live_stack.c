#include "walk/live_stack.h"

#include <errno.h>

#include "process/task_memory.h"

static bool read_page(void *context, uint64_t address, uint64_t *word)
{
	struct live_stack *live = context;
	uint64_t offset = address % sizeof live->page;
	if (offset % sizeof *word)
		return false;
	if (!task_memory_read(live->tid, address - offset, live->page, sizeof live->page)) {
		live->failure = errno;
		return false;
	}
	live->memory.start = address - offset;
	live->memory.size = sizeof live->page;
	memcpy(word, live->page + offset, sizeof *word);
	return true;
}

const struct stack_memory *live_stack_open(struct live_stack *live, int32_t tid)
{
	live->memory =
		(struct stack_memory){live->page, .read_elsewhere = read_page, .context = live};
	live->tid = tid;
	live->failure = 0;
	return &live->memory;
}
