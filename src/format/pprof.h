/* pprof's profile.proto, gzipped. Each sample has two values, its count and its period, and the
 * labels comm, pid, tid and whatever the recording attaches to its process. */
#pragma once

#include "format/subject.h"

void pprof_write(const struct subject *subject, FILE *stream);
