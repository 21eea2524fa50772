/* Compressing a reply, for a client that asks. For src/http alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* By the value of Accept-Encoding, or NULL. */
bool gzip_is_accepted(const char *codings);

/* The caller frees the bytes. NULL if zlib has no memory. */
char *gzip_compress(const char *text, size_t length, size_t *compressed_length);
