#include "base/buffer.h"

#include <stdarg.h>

#include "base/memory.h"

void buffer_release(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){0};
}

void buffer_grow(struct buffer *buffer, size_t more)
{
	buffer->capacity = MAX(buffer->size + more + 64, 2 * buffer->capacity);
	buffer->data = reallocate(buffer->data, buffer->capacity, 1);
}

void buffer_put_varint(struct buffer *buffer, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_put_char(buffer, (char)(value | 0x80));
	buffer_put_char(buffer, (char)value);
}

void buffer_fill(struct buffer *buffer, char byte, size_t count)
{
	memset(buffer_room(buffer, count), byte, count);
	buffer->size += count;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	for (size_t room = 256;;) {
		va_list arguments;
		va_start(arguments, format);
		int length = vsnprintf((char *)buffer_room(buffer, room), room, format, arguments);
		va_end(arguments);
		if (length < 0)
			return;
		if ((size_t)length < room) {
			buffer->size += (size_t)length;
			return;
		}
		room = (size_t)length + 1;
	}
}

static size_t digit_count(uint64_t value, unsigned base)
{
	if (base == 16)
		return (67 - (size_t)__builtin_clzll(value | 1)) / 4;
	size_t count = 1;
	for (uint64_t bound = 10; count < 20 && value >= bound; bound *= 10)
		count++;
	return count;
}

void buffer_put_number(struct buffer *buffer, uint64_t value, unsigned base, size_t width, char pad)
{
	enum { USUAL_WIDTH = 32 }; /* filling a constant size takes no call */
	size_t size = MAX(width, digit_count(value, base));
	uint8_t *start = buffer_room(buffer, MAX(size, USUAL_WIDTH)), *end = start + size;
	buffer->size += size;
	memset(start, pad, USUAL_WIDTH);
	if (size > USUAL_WIDTH)
		memset(start, pad, size);

	/* Constant divisors compile to multiplications, and two digits at a time halve those. */
	if (base == 16) {
		for (; value >= 16; value /= 16)
			*--end = (uint8_t) "0123456789abcdef"[value % 16];
	} else {
		for (; value >= 100; value /= 100) {
			*--end = (uint8_t)('0' + value % 100 % 10);
			*--end = (uint8_t)('0' + value % 100 / 10);
		}
		if (value >= 10) {
			*--end = (uint8_t)('0' + value % 10);
			value /= 10;
		}
	}
	end[-1] = (uint8_t) "0123456789abcdef"[value];
}

void buffer_consume(struct buffer *buffer, size_t count)
{
	buffer->size -= count;
	if (count && buffer->size)
		memmove(buffer->data, buffer->data + count, buffer->size);
}

char *buffer_text(struct buffer *buffer)
{
	*buffer_room(buffer, 1) = '\0';
	return (char *)buffer->data;
}

void buffer_flush(struct buffer *buffer, FILE *stream)
{
	if (buffer->size)
		fwrite(buffer->data, 1, buffer->size, stream);
	buffer->size = 0;
}
