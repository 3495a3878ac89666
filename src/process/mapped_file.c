#include "process/mapped_file.h"

#include <inttypes.h>

#include "base/parse.h"

/* Takes over `path`. Devices are not compared: overlayfs and btrfs give each view its own. */
static struct image *try_path(char *path, const struct mmap_record *mmap)
{
	struct image *image = image_open(path);
	free(path);
	if (image && (mmap->build_id.size ? build_id_equal(&image->build_id, &mmap->build_id)
					  : image->status.st_ino == mmap->inode))
		return image;
	image_free(image);
	return NULL;
}

static struct image *open_mapped(const struct record *record)
{
	const struct mmap_record *mmap = &record->mmap;
	if (text_is(mmap->path, "[vdso]"))
		return mmap->start > UINT32_MAX ? image_open_vdso() : NULL;
	if (mmap->path[0] != '/')
		return NULL;

	/* The last two work for a deleted file, but map_files only with privilege. */
	struct image *image = try_path(text_copy(mmap->path), mmap);
	image = image ? image
		      : try_path(text_format("/proc/%d/root%s", record->tid, mmap->path), mmap);
	image = image ? image : try_path(text_format("/proc/%d/exe", record->tid), mmap);
	return image ? image
		     : try_path(text_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, record->tid,
					    mmap->start, mmap->start + mmap->length),
				mmap);
}

struct object *mapped_file_open(struct tasks *tasks, struct record *record)
{
	/* perf reads the running vDSO only for a mapping that has no build id. */
	bool is_file = record->mmap.path[0] == '/';
	if (!is_file && !record_in_kernel(record))
		record->mmap.build_id = (struct build_id){0};

	struct object *object = tasks_object(tasks, record);
	if (object->identity.kind != OBJECT_USER || object->image) {
		object_adopt(object, object->image);
		return object;
	}

	struct image *image = open_mapped(record);
	if (image && is_file && !record->mmap.build_id.size) {
		record->mmap.build_id = image->build_id;
		object = tasks_object(tasks, record);
	}
	if (object->image)
		image_free(image);
	else
		object_adopt(object, image);
	return object;
}
