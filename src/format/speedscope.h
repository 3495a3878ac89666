/* speedscope's own file format, with a sampled profile for each thread. */
#pragma once

#include "format/subject.h"

void speedscope_write(const struct subject *subject, FILE *stream);
