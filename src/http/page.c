#include "http/page.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "http/gzip.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHORTEST_COMPRESSED = 1024 /* a shorter reply takes one packet anyway */
};

const char json_type[] = "application/json";

void page_add_headers(struct MHD_Response *response, const char *const *headers)
{
    for (; headers && headers[0]; headers += 2)
        MHD_add_response_header(response, headers[0], headers[1]);
}

struct MHD_Response *page_make_response(const struct page *page, enum MHD_ResponseMemoryMode mode)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(page->length, (void *)page->text, mode);
    /* A cache that asks each time cannot hand one origin's reply to another either. */
    page_add_headers(response,
                     (const char *const[]){"Cache-Control", "no-cache", "Vary",
                                           "Origin, Accept-Encoding", "X-Content-Type-Options",
                                           "nosniff", page->type ? "Content-Type" : NULL,
                                           page->type, "ETag", page->etag, NULL});
    if (page->is_gzip)
        MHD_add_response_header(response, "Content-Encoding", "gzip");
    page_add_headers(response, page->headers);
    return response;
}

bool page_is_current(const struct page *page, uint64_t version)
{
    return page->response && page->version == version;
}

static void finish_page(struct page *page, enum MHD_ResponseMemoryMode mode)
{
    page->length = strlen(page->text);
    page->rendered_ms = clock_now_ms();
    snprintf(page->etag, sizeof page->etag, "\"%016" PRIx64 "\"",
             text_hash(page->text, page->length));
    page->response = page_make_response(page, mode);
}

void page_fill(struct page *page, char *text, const char *type, uint64_t version)
{
    page_clear(page);
    *page = (struct page){.text = text, .type = type, .version = version};
    finish_page(page, MHD_RESPMEM_MUST_FREE);
}

void page_lend(struct page *page, const char *text, const char *type, const char *const *headers)
{
    *page = (struct page){.text = text, .type = type, .headers = headers};
    finish_page(page, MHD_RESPMEM_PERSISTENT);
}

void page_fill_json(struct page *page, cJSON *tree, uint64_t version)
{
    page_fill(page, json_print_readable(tree), json_type, version);
}

const struct page *page_compress(struct page *page)
{
    if (page->gzip)
        return page->gzip;
    size_t length = 0;
    const char *bytes = page->length >= SHORTEST_COMPRESSED
                            ? gzip_compress(page->text, page->length, &length)
                            : NULL;
    if (!bytes)
        return page;
    struct page *gzip = mem_alloc(sizeof *gzip);
    *gzip = (struct page){.text = bytes,
                          .length = length,
                          .type = page->type,
                          .headers = page->headers,
                          .is_gzip = true};
    /* A weak tag says that the content is the same, though the bytes are not. */
    text_format(gzip->etag, sizeof gzip->etag, "W/%s", page->etag);
    gzip->response = page_make_response(gzip, MHD_RESPMEM_MUST_FREE);
    page->gzip = gzip;
    return gzip;
}

void page_clear(struct page *page)
{
    if (page->gzip)
        MHD_destroy_response(page->gzip->response);
    free(page->gzip);
    if (page->response)
        MHD_destroy_response(page->response);
    *page = (struct page){0};
}
