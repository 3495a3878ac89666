#include "symbol/demangle.h"

#define HAVE_DECL_BASENAME 1 /* keeps libiberty from declaring its own */
#include <libiberty/demangle.h>

#include "base/text.h"

char *demangle(const char *name)
{
	if (!text_after(name, "_Z") && !text_after(name, "_R"))
		return NULL;
	const char *suffix = strchrnul(name, '@');
	SCOPED(heap) char *bare = text_copy_start(name, (size_t)(suffix - name));
	SCOPED(heap) char *plain = cplus_demangle(bare, DMGL_AUTO);
	return plain ? text_format("%s%s", plain, suffix) : NULL;
}
