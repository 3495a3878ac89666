/* Stands in for the dynamic loader in the static binary.
 *
 * glibc's static dlopen() would pull the machine's own libc into the process, and that crashes
 * unless it is the very version that perch was linked with. The linker's --wrap sends the calls
 * here, so the static and the ordinary binary are made of the same objects. */
#include <stddef.h>

void *open_no_library(const char *name, int flags) __asm__("__wrap_dlopen");
const char *explain_no_library(void) __asm__("__wrap_dlerror");

void *open_no_library(const char *name, int flags)
{
	return NULL;
}

const char *explain_no_library(void)
{
	return "the static build of perch loads no libraries";
}
