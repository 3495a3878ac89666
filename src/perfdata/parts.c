#include "perfdata/parts.h"

#include <sys/stat.h>

#include "base/file.h"

struct part *parts_add(part_list *parts, struct source *source, struct header *header)
{
	struct part *part = NEW(struct part);
	*part = (struct part){.source = *source, .reader = {&part->source, header}};
	*source = (struct source){.fd = -1};
	vec_push(parts, part);
	return part;
}

static int is_numbered(const struct dirent *entry)
{
	const char *number = text_after(entry->d_name, "data.");
	return number && *number && !number[strspn(number, "0123456789")];
}

static bool add_file(part_list *parts, const char *directory, const char *name,
		     struct header *header, struct error *err)
{
	SCOPED(heap) char *path = text_format("%s/%s", directory, name);
	int fd = file_open_regular(path);
	if (fd == -1)
		return fail_errno(err, "cannot open %s", path);
	struct source source = source_over(fd);
	parts_add(parts, &source, header);
	return true;
}

bool parts_add_numbered(part_list *parts, const char *path, struct header *header,
			struct error *err)
{
	struct stat status;
	bool is_directory = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
	SCOPED(heap)
	char *directory = is_directory ? text_copy(path)
				       : text_format("%.*s.", (int)(path_base(path) - path), path);
	SCOPED(heap) struct dirent **entries = NULL;
	int count = scandir(directory, &entries, is_numbered, versionsort);
	bool added = count > 0 ||
		     fail(err, "its samples belong in data.0, data.1 and so on, which "
			       "are not beside it") ||
		     advise(err, "give the directory that perf record --threads made");
	for (int i = 0; i < count; i++) {
		added = added && add_file(parts, directory, entries[i]->d_name, header, err);
		free(entries[i]);
	}
	return added;
}

struct part *parts_next(const part_list *parts)
{
	struct part *next = NULL;
	vec_for_each (part, parts)
		if (!(*part)->has_ended && (!next || (*part)->newest < next->newest))
			next = *part;
	return next;
}

void parts_release(part_list *parts)
{
	vec_for_each (part, parts) {
		reader_release(&(*part)->reader);
		source_release(&(*part)->source);
		free(*part);
	}
	vec_release(parts);
}
