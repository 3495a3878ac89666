/* What a perf.data says before its records: the events, and features such as the host's name. */
#pragma once

#include "base/text.h"
#include "event/record.h"
#include "perfdata/format.h"

/* perf 6.1 refuses longer attributes in a file, whatever the headers here define. */
enum { WRITTEN_ATTR_SIZE = 128 };

/* No compressed record expands to more than this, with the piece of a record that it continues. */
enum { COMPRESSION_WINDOW = 256 << 10 };

enum { DEFAULT_COMPRESSION_LEVEL = 3 };

struct preamble {
	const struct event_list *events;   /* each has the one id event_own_id() */
	char *const *command_line;	   /* perch's own, up to NULL */
	const struct buffer *tracing_data; /* empty without tracepoints */
	int compression_level;		   /* 0 for none */
	const char *host, *kernel, *arch;  /* NULL for this machine's */
};

void preamble_put_attr(struct buffer *out, const struct event *event);

/* Appends the body of a feature that is known from the start. Appends nothing for any other. */
void preamble_put_feature(struct buffer *out, const struct preamble *preamble,
			  enum feature feature);

/* Appends one entry of FEATURE_BUILD_ID. */
void preamble_put_build_id(struct buffer *out, const char *path, const struct build_id *id,
			   bool is_kernel);
