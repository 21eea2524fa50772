#include "http/gzip.h"

#include "base/mem.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = MAX_WBITS + 16, /* 16 asks for gzip's header in place of zlib's */
    MEMORY_LEVEL = 8,                  /* zlib's default */
};

/* What follows a coding's semicolon, such as "q=0.5"; or NULL. A weight of 0 rules it out. */
static bool has_weight(const char *parameter)
{
    const char *equals = parameter ? strchr(parameter, '=') : NULL;
    double weight = 0;
    return !equals || (text_to_number(equals + 1, &weight) && weight > 0);
}

bool gzip_is_accepted(const char *codings)
{
    char *copy = mem_strdup(codings);
    bool accepted = false;
    for (char *rest = copy, *item = NULL; (item = strsep(&rest, ","));) {
        const char *name = text_trim(strsep(&item, ";"));
        bool is_gzip = strcasecmp(name, "gzip") == 0;
        if (is_gzip || strcmp(name, "*") == 0)
            accepted = has_weight(item);
        if (is_gzip)
            break;
    }
    free(copy);
    return accepted;
}

/* At the quickest level, since this runs in the loop that answers everybody. */
char *gzip_compress(const char *text, size_t length, size_t *compressed_length)
{
    z_stream stream = {.next_in = (const Bytef *)text, .avail_in = (uInt)length};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return NULL;
    stream.avail_out = (uInt)deflateBound(&stream, length);
    char *bytes = mem_resize(NULL, stream.avail_out, 1);
    stream.next_out = (Bytef *)bytes;
    deflate(&stream, Z_FINISH); /* within the bound, one call does it all */
    *compressed_length = stream.total_out;
    deflateEnd(&stream);
    return mem_resize(bytes, *compressed_length, 1);
}
