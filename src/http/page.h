/* The text of a reply, with its headers. For src/http alone. */
#pragma once

#include "base/json.h"

#include <microhttpd.h>

/* One that many clients get is kept until the state behind it changes. Zeroed is empty. */
struct page {
    struct MHD_Response *response; /* owns the text */
    const char *text;
    size_t length;
    const char *type;
    const char *const *headers; /* its own, as for page_add_headers(); or NULL */
    char etag[22];
    bool is_gzip;
    struct page *gzip; /* owned: the same compressed, once that has been asked for */
    uint64_t version;
    int64_t rendered_ms;
};

extern const char json_type[];

bool page_is_current(const struct page *page, uint64_t version);
/* Takes over the text. */
void page_fill(struct page *page, char *text, const char *type, uint64_t version);
/* For text and headers that last as long as the process. */
void page_lend(struct page *page, const char *text, const char *type, const char *const *headers);
void page_fill_json(struct page *page, cJSON *tree, uint64_t version);
void page_clear(struct page *page);

/* The page compressed, which lasts as long as it does; or itself, if that gains nothing. */
const struct page *page_compress(struct page *page);

/* Another response with the page's text, which the caller destroys. */
struct MHD_Response *page_make_response(const struct page *page, enum MHD_ResponseMemoryMode mode);

/* `headers` is NULL, or names and values in turn up to a NULL. */
void page_add_headers(struct MHD_Response *response, const char *const *headers);
