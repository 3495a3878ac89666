/* One event goes by many names: cycles, cycles:ppp, cpu-cycles, cpu_core/cycles/u. */
#pragma once

#include <stdbool.h>

/* Whether two names are equal but for modifiers, PMU and terms. */
bool same_bare_name(const char *name, const char *other);

/* Whether a user who typed `wanted` means this event. Modifiers or a PMU, if typed, must match. */
bool event_answers_to(const char *name, const char *wanted);
