/* Finds the files that hold a binary's debug information. */
#pragma once

#include "object/object.h"

/* The separate debug file of `image`, which was mapped from `path`: by build id, then by
 * .gnu_debuglink. NULL if there is none that provably belongs to it. */
struct image *debug_file_open(const struct image *image, const char *path);

/* The file that dwz moved the shared part of `image`'s DWARF into. Sets `needed` if there should be
 * one, found or not. */
struct image *debug_file_open_shared(const struct image *image, bool *needed);
