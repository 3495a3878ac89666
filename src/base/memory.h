/* Allocation that does not fail: when memory runs out, the handler ends the program. */
#pragma once

#include <stdarg.h>

#include "base/macros.h"

#define NEVER_NULL __attribute__((returns_nonnull))

/* `handler` must not return. Without one, running out of memory aborts. */
void memory_on_exhaustion(void (*handler)(void));

/* Returns `allocation`, which some library has just made, unless it is NULL. */
NEVER_NULL void *memory_check(void *allocation);

/* Zeroed memory, to be passed to free(). */
NEVER_NULL void *allocate(size_t count, size_t size);
NEVER_NULL void *reallocate(void *old, size_t count, size_t size);
NEVER_NULL char *text_copy(const char *text);
/* Of at most `length` bytes. */
NEVER_NULL char *text_copy_start(const char *text, size_t length);
NEVER_NULL char *text_format(const char *format, ...) PRINTF_LIKE(1);
NEVER_NULL char *text_vformat(const char *format, va_list arguments);

#define NEW(type) ((type *)allocate(1, sizeof(type)))
