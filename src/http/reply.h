/* Replying to a request, with ETags, compression and CORS. For src/http alone. */
#pragma once

#include "http/exchange.h"

/* Replies, and deletes the tree. `headers` is NULL, or names and values in turn up to a NULL. */
void reply_json(struct exchange *exchange, unsigned status, cJSON *tree,
                const char *const *headers);
void reply_empty(struct exchange *exchange, unsigned status, const char *const *headers);
void reply_error(struct exchange *exchange, unsigned status, const struct error *error,
                 const char *const *headers);
void reply_failure(struct exchange *exchange, unsigned status, const char *code, const char *format,
                   ...) __attribute__((format(printf, 4, 5)));
void reply_page(struct exchange *exchange, struct page *page);
void reply_page_as(struct exchange *exchange, unsigned status, struct page *page);

/* {"error": {"code", "message"}} */
cJSON *reply_error_json(const struct error *error);
