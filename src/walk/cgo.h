/* Go runs C on another stack, so the kernel's copy holds none of the Go callers.
 *
 * Such calls are often far shorter than a sample's period. But the goroutine's stack shows which
 * C function it is in, if any, so a read of it needs no samples to vouch for it. */
#pragma once

#include "walk/walker.h"

/* Whether the walker's latest stack ends where Go called C. If so, `key` tells the C function and
 * how deep the goroutine's stack was, and `callee` is the C function's frame. */
bool cgo_identify(struct walker *walker, struct space *space, uint64_t *key, struct spot *callee);

/* Whether the memory of `frame`, which is such a place, shows a call of `callee` in progress. */
bool cgo_is_in_call(struct walker *walker, struct space *space, const struct unwinding *frame,
		    struct spot callee);
