/* Numbers as people like to read them. Each comes back by value, so it can go straight into a
 * printf: `printf("%s", grouped(n).text)`. */
#pragma once

#include "base/macros.h"

struct figure {
	char text[64];
};

/* "15,000", as the user's locale groups digits. */
struct figure grouped(uint64_t number);
/* "1.4 MB", in powers of 1024. */
struct figure human_size(uint64_t bytes);
/* "250 ms", "4.98 s". */
struct figure human_time(uint64_t nanoseconds);
/* "99.9%". Only all is 100% and only nothing is 0%. */
struct figure percentage(double share);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
