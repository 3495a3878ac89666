#include "object/debug_file.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>

#include "base/cursor.h"
#include "base/file.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* What a candidate must match: the build id, or without one the checksum of the whole file. */
struct proof {
	struct build_id build_id;
	uint32_t checksum;
};

static uint32_t checksum_of(const struct image *image)
{
	uint8_t block[16 << 10];
	uLong checksum = 0;
	for (uint64_t at = 0, size = (uint64_t)image->status.st_size; at < size;
	     at += sizeof block) {
		size_t length = MIN(sizeof block, size - at);
		if (!image_read(image, block, length, at))
			break;
		checksum = crc32(checksum, block, (uInt)length);
	}
	return (uint32_t)checksum;
}

/* Takes over `path`. */
static struct image *try_path(char *path, const struct proof *proof)
{
	struct image *image = image_open(path);
	free(path);
	if (image && (proof->build_id.size ? build_id_equal(&image->build_id, &proof->build_id)
					   : checksum_of(image) == proof->checksum))
		return image;
	image_free(image);
	return NULL;
}

static struct image *try_build_id(const struct proof *proof)
{
	if (!proof->build_id.size)
		return NULL;
	struct build_id_text hex = build_id_text(&proof->build_id);
	return try_path(text_format(DEBUG_ROOT "/.build-id/%.2s/%s.debug", hex.text, hex.text + 2),
			proof);
}

/* `name`, in the `subdirectory` of the directory that holds `path`, under `root`. */
static char *path_beside(const char *root, const char *path, const char *subdirectory,
			 const char *name)
{
	return text_format("%s%.*s%s%s", root, (int)(path_base(path) - path), path, subdirectory,
			   name);
}

struct image *debug_file_open(const struct image *image, const char *path)
{
	static const struct {
		const char *root, *subdirectory;
	} places[] = {{"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}};

	struct proof proof = {.build_id = image->build_id};
	struct image *found = try_build_id(&proof);
	SCOPED(elf) Elf *elf = found ? NULL : image_elf(image);
	const char *name = elf ? dwelf_elf_gnu_debuglink(elf, &proof.checksum) : NULL;
	for (size_t i = 0; name && !found && i < COUNT_OF(places); i++)
		found = try_path(path_beside(places[i].root, path, places[i].subdirectory, name),
				 &proof);
	return found;
}

struct image *debug_file_open_shared(const struct image *image, bool *needed)
{
	SCOPED(elf) Elf *elf = image_elf(image);
	GElf_Shdr header;
	Elf_Scn *section = elf ? section_find(elf, ".gnu_debugaltlink", &header) : NULL;
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	*needed = data != NULL;
	if (!data)
		return NULL;

	struct cursor link = cursor_over(data->d_buf, data->d_size);
	const char *name = cursor_string(&link);
	size_t id_size = cursor_left(&link);
	struct proof proof = {.build_id = build_id_from(cursor_take(&link, id_size), id_size)};
	if (!proof.build_id.size)
		return NULL;

	struct image *found = try_build_id(&proof);
	if (found)
		return found;
	SCOPED(heap) char *real = realpath(image->path, NULL);
	return try_path(path_beside("", name[0] == '/' || !real ? "" : real, "", name), &proof);
}
