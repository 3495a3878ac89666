/* The fields of a tracepoint's samples, as text. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/vec.h"

struct trace_field {
	char name[64];
	uint32_t offset, size;
	bool is_signed, is_array, is_text, is_pointer;
	bool is_elsewhere; /* it holds the place and size of its value */
	bool is_relative;  /* and that place counts from the end of the field */
};

typedef VEC(struct trace_field) trace_fields;

/* Reads a format as tracefs prints it, without the fields that all tracepoints have. */
void trace_parse(trace_fields *fields, const char *format);

/* "NAME=VALUE" for each field that `raw` holds. */
void trace_print(struct buffer *out, const trace_fields *fields, struct cursor raw, bool swapped);
