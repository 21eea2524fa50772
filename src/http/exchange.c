#include "http/exchange.h"

#include "base/clock.h"
#include "base/text.h"
#include "http/reply.h"

enum {
    STORE_WAIT_MS = 15000
};

bool exchange_wait(struct exchange *exchange, exchange_condition *until, int64_t limit_ms)
{
    exchange->until = until;
    exchange->on_store = false;
    exchange->wait_ms = exchange->waited || limit_ms < 0 || until(exchange) ? 0 : limit_ms;
    return exchange->wait_ms > 0;
}

bool exchange_await_store(struct exchange *exchange, exchange_condition *until)
{
    if (until(exchange))
        return true;
    exchange->until = until;
    exchange->on_store = true;
    if (exchange->stalled)
        reply_failure(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "history_unavailable",
                      "the history's disk has not answered in time");
    else
        exchange->wait_ms = STORE_WAIT_MS;
    return false;
}

static bool is_flushed(const struct exchange *exchange)
{
    return service_is_stored(exchange->site->service, exchange->ticket);
}

bool exchange_await_flush(struct exchange *exchange)
{
    if (!exchange->ticket)
        exchange->ticket = service_flush(exchange->site->service);
    return exchange_await_store(exchange, is_flushed);
}

static bool is_answered(const struct exchange *exchange)
{
    return exchange->query->delivered;
}

struct query *exchange_ask(struct exchange *exchange, const struct query *question)
{
    if (!exchange->query)
        exchange->query = service_ask(exchange->site->service, question);
    if (!exchange_await_store(exchange, is_answered))
        return NULL;
    struct query *query = exchange->query;
    exchange->query = NULL;
    return query;
}

void exchange_end(struct exchange *exchange)
{
    cJSON_Delete(exchange->marked);
    buffer_free(&exchange->body);
    selection_free(&exchange->usage_cards);
    service_forget(exchange->query);
    report_draft_free(exchange->report);
    if (exchange->check)
        service_check_end(exchange->site->service, exchange->check);
}

const char *exchange_header(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

struct arguments {
    const char *const *names;
    const char **values;
    struct error error;
};

static enum MHD_Result take_argument(void *context, enum MHD_ValueKind kind, const char *name,
                                     const char *value)
{
    (void)kind;
    struct arguments *query = context;
    int index = text_find(query->names, name);
    if (index >= 0 && query->values[index]) {
        error_set(&query->error, "duplicate_key", "?%s is given twice", query->names[index]);
    } else if (index >= 0) {
        query->values[index] =
            value ? text_trim((char *)value) : ""; /* in the library's own copy */
    } else if (name[0]) {
        struct buffer names = {0};
        for (size_t i = 0; query->names[i]; i++)
            buffer_add_item(&names, ", ", query->names[i]);
        error_set(&query->error, "unknown_key", "?%.60s is unknown; this route takes %s", name,
                  names.length ? names.data : "none");
        buffer_free(&names);
    }
    return query->error.code ? MHD_NO : MHD_YES;
}

bool exchange_query(struct exchange *exchange, const char *const *names, const char **values)
{
    struct arguments query = {.names = names, .values = values};
    for (size_t i = 0; names[i]; i++)
        values[i] = NULL;
    MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, take_argument, &query);
    if (query.error.code)
        reply_error(exchange, MHD_HTTP_BAD_REQUEST, &query.error, NULL);
    return !query.error.code;
}

bool exchange_read_flag(struct exchange *exchange, const char *name, const char *text, bool *flag)
{
    if (!text || text_to_flag(text[0] ? text : "true", flag))
        return true;
    reply_failure(exchange, MHD_HTTP_BAD_REQUEST, "invalid_parameter", "?%s must be true or false",
                  name);
    return false;
}

bool exchange_read_time(struct exchange *exchange, const char *name, const char *text,
                        int64_t *wall_ms)
{
    if (!text || clock_parse(text, clock_wall_ms(), wall_ms))
        return true;
    reply_failure(exchange, MHD_HTTP_BAD_REQUEST, "invalid_parameter",
                  "?%s must be a time such as 2027-01-02T09:45:00Z, a duration before now such as "
                  "2h, or seconds since 1970, not '%.60s'",
                  name, text);
    return false;
}

bool exchange_read_workload(struct exchange *exchange, const char **name, bool or_suite)
{
    if (!*name)
        return true;
    const struct workload_info *info = catalogue_find(exchange->site->view->catalogue, *name);
    *name = info && (or_suite || !info->members) ? info->name : NULL;
    if (!*name)
        reply_failure(exchange, MHD_HTTP_BAD_REQUEST, "invalid_parameter",
                      "?workload must be one of the names at /workloads%s",
                      or_suite ? "" : ", and no suite");
    return *name;
}

bool exchange_read_devices(struct exchange *exchange, const char *selector,
                           struct selection *selection)
{
    struct error error;
    if (service_select(exchange->site->service, selector ? selector : "all", selection, &error))
        return true;
    bool is_in_path = selector == exchange->id;
    reply_failure(exchange, is_in_path ? MHD_HTTP_NOT_FOUND : MHD_HTTP_BAD_REQUEST,
                  is_in_path ? "not_found" : "invalid_parameter", "%s%s", is_in_path ? "" : "?",
                  error.message);
    return false;
}
