#include "http/reply.h"

#include "base/text.h"
#include "http/gzip.h"

#include <string.h>

static bool is_unchanged(const struct exchange *exchange, const struct page *page)
{
    const char *known = exchange_header(exchange, MHD_HTTP_HEADER_IF_NONE_MATCH);
    return known && page->type && (strcmp(known, "*") == 0 || strstr(known, page->etag)) &&
           (strcmp(exchange->method, "GET") == 0 || strcmp(exchange->method, "HEAD") == 0);
}

static void send_page(struct exchange *exchange, unsigned status, struct page *plain,
                      const char *const *headers)
{
    if (status == MHD_HTTP_OK && is_unchanged(exchange, plain))
        status = MHD_HTTP_NOT_MODIFIED; /* the library leaves the body out */
    bool wants_gzip = gzip_is_accepted(exchange_header(exchange, MHD_HTTP_HEADER_ACCEPT_ENCODING));
    const struct page *page = wants_gzip ? page_compress(plain) : plain;
    exchange->reply_bytes = page->length;
    const char *origin = exchange_header(exchange, MHD_HTTP_HEADER_ORIGIN);
    bool shared = origin && access_allows_origin(&exchange->site->access, origin);
    if (page->response && !headers && !shared) {
        exchange->outcome = MHD_queue_response(exchange->connection, status, page->response);
        return;
    }
    struct MHD_Response *response = page_make_response(page, MHD_RESPMEM_MUST_COPY);
    page_add_headers(response, headers);
    if (shared)
        page_add_headers(response, (const char *const[]){"Access-Control-Allow-Origin", origin,
                                                         "Access-Control-Expose-Headers",
                                                         "Location, Retry-After, ETag", NULL});
    exchange->outcome = MHD_queue_response(exchange->connection, status, response);
    MHD_destroy_response(response);
}

void reply_page(struct exchange *exchange, struct page *page)
{
    send_page(exchange, MHD_HTTP_OK, page, NULL);
}

void reply_page_as(struct exchange *exchange, unsigned status, struct page *page)
{
    send_page(exchange, status, page, NULL);
}

void reply_empty(struct exchange *exchange, unsigned status, const char *const *headers)
{
    send_page(exchange, status, &(struct page){.text = ""}, headers);
}

void reply_json(struct exchange *exchange, unsigned status, cJSON *tree, const char *const *headers)
{
    struct page page = {0};
    page_fill_json(&page, tree, 0);
    send_page(exchange, status, &page, headers);
    page_clear(&page);
}

cJSON *reply_error_json(const struct error *error)
{
    cJSON *tree = cJSON_CreateObject();
    cJSON_AddItemToObject(tree, "error", json_error(error));
    return tree;
}

void reply_error(struct exchange *exchange, unsigned status, const struct error *error,
                 const char *const *headers)
{
    reply_json(exchange, status, reply_error_json(error), headers);
}

void reply_failure(struct exchange *exchange, unsigned status, const char *code, const char *format,
                   ...)
{
    struct error error = {.code = code};
    va_list args;
    va_start(args, format);
    text_vformat(error.message, sizeof error.message, format, args);
    va_end(args);
    reply_error(exchange, status, &error, NULL);
}
