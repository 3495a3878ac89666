#include "object/object.h"

#include "base/buffer.h"
#include "base/parse.h"

struct object *object_set_get(struct object_set *set, const struct object_identity *identity)
{
	uint64_t inode = identity->build_id.size ? 0 : identity->inode;
	SCOPED(buffer) struct buffer key = {0};
	buffer_put_string(&key, identity->path);
	buffer_put(&key, identity->build_id.bytes, BUILD_ID_MAX);
	buffer_put_u64(&key, inode);
	buffer_put_u32(&key, identity->kind);

	uint32_t number = intern(&set->keys, key.data, key.size);
	if (number == set->all.count) {
		struct object *object = NEW(struct object);
		object->number = number;
		object->identity = *identity;
		object->identity.path = set->keys.values.items[number].bytes;
		object->identity.inode = inode;
		vec_push(&set->all, object);
	}
	return set->all.items[number];
}

void object_set_release(struct object_set *set)
{
	vec_for_each (object, &set->all) {
		image_free((*object)->image);
		free(*object);
	}
	vec_release(&set->all);
	interner_release(&set->keys);
}

void object_adopt(struct object *object, struct image *image)
{
	/* Another thread may be reading an object that was searched for before. */
	if (!object->searched)
		object->searched = true;
	object->image = image;
}

static struct image *if_same_build(struct image *image, const struct build_id *wanted)
{
	if (!image || !wanted->size || build_id_equal(&image->build_id, wanted))
		return image;
	image_free(image);
	return NULL;
}

static struct image *search(const struct object_identity *identity)
{
	bool is_vdso = text_is(identity->path, "[vdso]");
	if (identity->kind != OBJECT_USER || (!is_vdso && identity->path[0] != '/'))
		return NULL;

	const struct build_id *id = &identity->build_id;
	struct image *image =
		if_same_build(is_vdso ? image_open_vdso() : image_open(identity->path), id);
	const char *home = getenv("HOME");
	if (image || !id->size || !home)
		return image;

	struct build_id_text hex = build_id_text(id);
	SCOPED(heap)
	char *cached = text_format("%s/.debug/.build-id/%.2s/%s/%s", home, hex.text, hex.text + 2,
				   is_vdso ? "vdso" : "elf");
	return if_same_build(image_open(cached), id);
}

const struct image *object_image(struct object *object)
{
	if (!object->searched)
		object_adopt(object, search(&object->identity));
	return object->image;
}
