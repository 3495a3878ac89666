/* A .dwp file, which holds the split DWARF of all of a binary's units.
 *
 * libdw before 0.191 reads none, and no version finds one for DWARF that is in memory. So each unit
 * is shown to libdw as the .dwo file that it once was. */
#pragma once

#include "object/dwarf_file.h"

/* The package beside `image`, or NULL. */
struct dwarf_package *dwarf_package_open(const struct image *image);
void dwarf_package_free(struct dwarf_package *package);

/* As dwarf_cu_info(), for the unit that a skeleton stands for; its `addr` is NULL if there is none.
 * The skeleton is from a `struct dwarf_file`. After `package`, which may be NULL, the unit's own
 * file under `root` is tried. */
Dwarf_Die dwarf_split_unit(struct dwarf_package *package, int root, Dwarf_Die *skeleton);
