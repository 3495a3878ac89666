/* Bytes or text under construction. Zero is a valid, empty buffer. */
#pragma once

#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "base/scope.h"

struct buffer {
	uint8_t *data;
	size_t size, capacity;
};

void buffer_release(struct buffer *buffer);
void buffer_grow(struct buffer *buffer, size_t more);

/* Room for `more` bytes past the end. The size stays as it is. */
static inline uint8_t *buffer_room(struct buffer *buffer, size_t more)
{
	if (more >= buffer->capacity - buffer->size)
		buffer_grow(buffer, more);
	return buffer->data + buffer->size;
}

static inline void buffer_put(struct buffer *buffer, const void *bytes, size_t size)
{
	if (size)
		memcpy(buffer_room(buffer, size), bytes, size);
	buffer->size += size;
}

static inline void buffer_put_char(struct buffer *buffer, char c)
{
	buffer_put(buffer, &c, 1);
}

/* Without the terminating NUL. */
static inline void buffer_put_text(struct buffer *buffer, const char *text)
{
	buffer_put(buffer, text, strlen(text));
}

/* With the terminating NUL, for cursor_string(). */
static inline void buffer_put_string(struct buffer *buffer, const char *text)
{
	buffer_put(buffer, text, strlen(text) + 1);
}

static inline void buffer_put_u32(struct buffer *buffer, uint32_t value)
{
	buffer_put(buffer, &value, sizeof value);
}

static inline void buffer_put_u64(struct buffer *buffer, uint64_t value)
{
	buffer_put(buffer, &value, sizeof value);
}

/* Unsigned LEB128. */
void buffer_put_varint(struct buffer *buffer, uint64_t value);
void buffer_fill(struct buffer *buffer, char byte, size_t count);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

/* Digits in base 10 or 16, padded on the left to `width`. Much faster than buffer_printf(). */
void buffer_put_number(struct buffer *buffer, uint64_t value, unsigned base, size_t width,
		       char pad);
/* `value` divided by a million, exactly and with no needless digit. */
void buffer_put_millionths(struct buffer *buffer, uint64_t value);

static inline void buffer_trim_spaces(struct buffer *buffer)
{
	while (buffer->size && buffer->data[buffer->size - 1] == ' ')
		buffer->size--;
}

/* Removes `count` bytes from the front. */
void buffer_consume(struct buffer *buffer, size_t count);

/* The contents as a C string, valid until the buffer changes. */
char *buffer_text(struct buffer *buffer);

/* Writes the contents and empties the buffer. A failure stays in ferror(stream). */
void buffer_flush(struct buffer *buffer, FILE *stream);

/* For long output: flushes only when enough has gathered to be worth a write. */
static inline void buffer_spill(struct buffer *buffer, FILE *stream)
{
	if (buffer->size >= 64 << 10)
		buffer_flush(buffer, stream);
}
