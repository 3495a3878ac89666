#include "pipeline/foreign.h"

#include <sys/utsname.h>

/* Without a build id, a kernel is known by its release and by where this boot put it. */
static void match_kernel(struct symbolizer *symbolizer, const struct header *header,
			 const struct mmap_record *mmap, const char *anchor_name)
{
	uint64_t anchor = kallsyms_anchor(*anchor_name ? anchor_name : "_text");
	if (!anchor || !mmap->offset)
		return;
	struct build_id running = running_kernel_build_id();
	struct utsname machine;
	uname(&machine);
	if (mmap->build_id.size && running.size)
		symbolizer->same_kernel = build_id_equal(&mmap->build_id, &running);
	else
		symbolizer->same_kernel =
			anchor == mmap->offset &&
			(!header->kernel || text_is(header->kernel, machine.release));
	symbolizer->kernel_shift = anchor - mmap->offset;
}

void foreign_prepare_mapping(struct builder *builder, struct header *header, struct record *record)
{
	struct mmap_record *mmap = &record->mmap;
	const char *anchor =
		record_in_kernel(record) ? text_after(mmap->path, KERNEL_OBJECT) : NULL;
	if (!mmap->build_id.size)
		mmap->build_id = header_build_id(header, anchor ? KERNEL_OBJECT : mmap->path);
	if (anchor)
		match_kernel(&builder->symbolizer, header, mmap, anchor);
	if (header->arch)
		builder->walker.rules.arch = arch_by_name(header->arch);
}
