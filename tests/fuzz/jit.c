/* The input is a JIT compiler's map or jitdump, read when half of it has been written and again at
 * the end. */
#include "symbol/jit.h"

#include "fuzz.h"

static void read_growing(const uint8_t *bytes, size_t size, bool is_dump)
{
	struct object object = {.identity = {OBJECT_JIT, "/tmp/perf-0.map"}};
	struct jit *jit = jit_open(&object, false);
	*(is_dump ? &jit->dump.fd : &jit->map.fd) = file_open_regular(fuzz_file(bytes, size / 2));
	jit_read(jit);
	fuzz_file(bytes, size);
	jit_read(jit);

	if (jit->code.count) {
		SCOPED(vec) jit_history history = {0};
		jit_find(jit, vec_last(&jit->code)->start, &history);
		if (!history.count || history.items[0] != jit->code.count - 1)
			abort();
	}
	jit_free(jit);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	read_growing(bytes, size, false);
	read_growing(bytes, size, true);
	return 0;
}
