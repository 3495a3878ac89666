#include "pipeline/runtime.h"

#include "base/file.h"
#include "object/image.h"

static bool is_go_or_java(const char *path)
{
	char real[PATH_MAX];
	if (realpath(path, real) && text_is(path_base(real), "java"))
		return true;
	SCOPED(image) struct image *image = image_open(OWN_ROOT, path);
	SCOPED(elf) Elf *elf = image ? image_elf(image) : NULL;
	GElf_Shdr header;
	return elf && (section_find(elf, ".gopclntab", &header) ||
		       section_find(elf, ".data.rel.ro.gopclntab", &header));
}

/* As execvp() would find it. To be freed; NULL if there is none. */
static char *find_program(const char *name)
{
	if (strchr(name, '/'))
		return text_copy(name);
	SCOPED(heap) char *folders = text_copy(getenv("PATH") ?: "");
	for (char *rest = folders; rest;) {
		const char *folder = strsep(&rest, ":");
		char *path = text_format("%s/%s", *folder ? folder : ".", name);
		if (access(path, X_OK) == 0)
			return path;
		free(path);
	}
	return NULL;
}

bool runtime_needs_links(const struct target *target)
{
	const int_list *attached = target->pids.count ? &target->pids : &target->tids;
	if (target->system_wide || (!attached->count && !target->child))
		return false;
	SCOPED(heap)
	char *path = attached->count ? text_format("/proc/%d/exe", attached->items[0])
				     : find_program(target->child->argv[0]);
	return path && is_go_or_java(path);
}
