/* Hands libdw just the debug sections that a job needs.
 *
 * Left to itself, libdw loads and inflates every one with zlib. This skips the location lists and
 * macros, inflates with libdeflate, and reads zstd sections, which older libdw cannot. */
#pragma once

#include <elfutils/libdw.h>

#include "object/image.h"

enum dwarf_purpose { DWARF_FOR_NAMES, DWARF_FOR_UNWINDING };

/* Zero is a valid, closed file. */
struct dwarf_file {
	Dwarf *dwarf;
	Elf *elf;
	void *bytes;
};

/* False if the image has no such information, or it is damaged. */
bool dwarf_file_open(struct dwarf_file *file, const struct image *image,
		     enum dwarf_purpose purpose);
void dwarf_file_release(struct dwarf_file *file);
