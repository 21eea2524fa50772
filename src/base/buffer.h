/* A growing string. A zeroed struct is an empty buffer. */
#pragma once

#include <stddef.h>

struct buffer {
    char *data; /* NUL-terminated, or NULL before the first append */
    size_t length;
    size_t capacity;
};

void buffer_append(struct buffer *buffer, const void *bytes, size_t length);
void buffer_add(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds an item to a list, with the separator before all but the first. */
void buffer_add_item(struct buffer *buffer, const char *separator, const char *item);

/* Removes bytes from the front. */
void buffer_drop(struct buffer *buffer, size_t length);

/* The content, never NULL; valid until the buffer changes. */
const char *buffer_text(const struct buffer *buffer);

/* Hands the content to the caller, who frees it, and leaves the buffer empty. */
char *buffer_take(struct buffer *buffer);

void buffer_free(struct buffer *buffer);
