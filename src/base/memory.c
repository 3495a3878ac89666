#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void (*on_exhaustion)(void);

void memory_on_exhaustion(void (*handler)(void))
{
	on_exhaustion = handler;
}

void *memory_check(void *allocation)
{
	if (allocation)
		return allocation;
	if (on_exhaustion)
		on_exhaustion();
	abort();
}

void *allocate(size_t count, size_t size)
{
	return memory_check(calloc(MAX(count, 1), MAX(size, 1)));
}

void *reallocate(void *old, size_t count, size_t size)
{
	return memory_check(reallocarray(old, MAX(count, 1), MAX(size, 1)));
}

char *text_copy(const char *text)
{
	return memory_check(strdup(text));
}

char *text_vformat(const char *format, va_list arguments)
{
	char *text;
	return memory_check(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_copy_start(const char *text, size_t length)
{
	return memory_check(strndup(text, length));
}

char *text_format(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = text_vformat(format, arguments);
	va_end(arguments);
	return text;
}
