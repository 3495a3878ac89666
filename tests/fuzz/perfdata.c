#include "load.h"
#include "perfdata/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	/* Either byte order of the magic starts with one of these. */
	if (size && (bytes[0] == FILE_MAGIC[0] || bytes[0] == FILE_MAGIC[7]))
		fuzz_load(bytes, size);
	return 0;
}
