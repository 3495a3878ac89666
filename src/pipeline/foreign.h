/* Matches the mappings in another recorder's file with the binaries and the kernel of this machine.
 *
 * Such a file carries no names, so they come from here, but only where they would be right. */
#pragma once

#include "perfdata/header.h"
#include "pipeline/builder.h"

/* Call it before the builder takes an MMAP2 record, to which it may add a build id. */
void foreign_prepare_mapping(struct builder *builder, struct header *header, struct record *record);
