/* Opens a binary as soon as a live process maps it. Later it may be deleted, rebuilt, or gone with
 * its container. */
#pragma once

#include "process/tasks.h"

/* The object that an MMAP2 record maps, with its image if the very same file could be opened.
 * Adds the file's build id to a record that lacks it. */
struct object *mapped_file_open(struct tasks *tasks, struct record *record);
