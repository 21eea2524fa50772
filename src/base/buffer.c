#include "base/buffer.h"

#include "base/mem.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void reserve(struct buffer *buffer, size_t extra)
{
    size_t needed = buffer->length + extra + 1;
    if (buffer->data && needed <= buffer->capacity)
        return;
    buffer->capacity = MAX(needed, buffer->capacity * 2);
    buffer->data = mem_resize(buffer->data, buffer->capacity, 1);
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t length)
{
    reserve(buffer, length);
    memcpy(buffer->data + buffer->length, bytes, length);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

void buffer_add(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    for (size_t needed = 128;;) {
        reserve(buffer, needed);
        size_t room = buffer->capacity - buffer->length;
        va_list args;
        va_start(args, format);
        int length = vsnprintf(buffer->data + buffer->length, room, format, args);
        va_end(args);
        needed = (size_t)MAX(length, 0);
        if (needed < room) {
            buffer->length += needed;
            return;
        }
    }
}

void buffer_add_item(struct buffer *buffer, const char *separator, const char *item)
{
    if (buffer->length)
        buffer_add(buffer, separator);
    buffer_add(buffer, item);
}

void buffer_drop(struct buffer *buffer, size_t length)
{
    if (!length)
        return;
    buffer->length -= length;
    memmove(buffer->data, buffer->data + length, buffer->length + 1);
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

char *buffer_take(struct buffer *buffer)
{
    char *text = buffer->data ? buffer->data : mem_alloc(1);
    *buffer = (struct buffer){0};
    return text;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
