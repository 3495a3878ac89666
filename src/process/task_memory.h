/* Reads the memory of another task, which need not be stopped. */
#pragma once

#include "base/macros.h"

/* Returns how many bytes came before the first that cannot be read. If none did, it returns 0 with
 * errno EFAULT for a bad address, ESRCH for a task that has gone, and otherwise the refusal. */
size_t task_memory_read(int tid, uint64_t address, void *bytes, size_t size);
