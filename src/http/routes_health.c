/* The verdicts and the baselines, and the operator's corrections to them. */
#include "http/routes.h"

#include "base/text.h"
#include "health/baseline.h"
#include "health/verdict.h"

#include <strings.h>

void get_health(struct exchange *exchange)
{
    struct service *service = exchange->site->service;
    struct page *page = &exchange->site->pages[PAGE_HEALTH];
    const char *text = NULL;
    bool strict = true; /* browsers and some dashboards take any 503 for a failure to load */
    if (!exchange_query(exchange, (const char *const[]){"strict", NULL}, &text))
        return;
    if (text && !text_to_flag(text, &strict)) {
        reply_failure(exchange, MHD_HTTP_BAD_REQUEST, "invalid_parameter",
                      "?strict must be true or false");
        return;
    }
    if (!page_is_current(page, service->version)) {
        struct health_inputs inputs = service_health_inputs(service);
        struct report report = verdict_reach(&inputs);
        page_fill_json(page, verdict_to_json(&report), service->version);
        exchange->site->faulty = report.status == HEALTH_FAULTY;
        verdict_free(&report);
    }
    reply_page_as(exchange,
                  strict && exchange->site->faulty ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK,
                  page);
}

/* From the path's id, which may be "all". */
static bool read_device(struct exchange *exchange, const char **id)
{
    *id = service_device_id(exchange->site->service, exchange->id);
    if (*id || strcasecmp(exchange->id, "all") == 0)
        return true;
    reply_failure(exchange, MHD_HTTP_NOT_FOUND, "not_found",
                  "there is no device '%s'; use all, or one of the ids at /health", exchange->id);
    return false;
}

static bool is_stored(const struct exchange *exchange)
{
    const struct store_sync *sync = &exchange->site->service->sync;
    return sync->ledger.stored_changes >= exchange->seen_changes || store_sync_is_idle(sync);
}

static void note_removal(struct exchange *exchange, size_t count)
{
    exchange->acted = true;
    exchange->removed = count;
    exchange->seen_changes = exchange->site->service->sync.ledger.changes;
}

static void confirm_removal(struct exchange *exchange)
{
    const struct store_sync *sync = &exchange->site->service->sync;
    if (!exchange_await_store(exchange, is_stored))
        return;
    if (sync->ledger.stored_changes < exchange->seen_changes || sync->unreadable.code) {
        reply_failure(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "history_unavailable",
                      "it is done, but will not outlast a restart until it can be stored: %s",
                      sync->trouble.message);
        return;
    }
    cJSON *tree = cJSON_CreateObject();
    json_add_number(tree, "removed", (double)exchange->removed);
    reply_json(exchange, MHD_HTTP_OK, tree, NULL);
}

void delete_health(struct exchange *exchange)
{
    const char *id = NULL;
    /* A filter that was silently dropped would remove more than was meant. */
    if (!exchange->acted && exchange_query(exchange, (const char *const[]){NULL}, NULL) &&
        read_device(exchange, &id))
        note_removal(exchange, service_dismiss_reasons(exchange->site->service, id));
    if (exchange->acted)
        confirm_removal(exchange);
}

void delete_baselines(struct exchange *exchange)
{
    const char *id = NULL;
    const char *workload = NULL;
    if (!exchange->acted &&
        exchange_query(exchange, (const char *const[]){"workload", NULL}, &workload) &&
        exchange_read_workload(exchange, &workload, false) && read_device(exchange, &id))
        note_removal(exchange, service_reset_baselines(exchange->site->service, id, workload));
    if (exchange->acted)
        confirm_removal(exchange);
}

void get_baselines(struct exchange *exchange)
{
    const struct service *service = exchange->site->service;
    const char *values[2];
    if (!exchange_query(exchange, (const char *const[]){"device", "workload", NULL}, values) ||
        !exchange_read_workload(exchange, &values[1], false))
        return;
    const char *id = values[0] ? service_device_id(service, values[0]) : NULL;
    if (values[0] && !id)
        reply_failure(exchange, MHD_HTTP_BAD_REQUEST, "invalid_parameter",
                      "?device must be one of the ids at /devices");
    else if (service->sync.unreadable.code)
        reply_failure(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "history_unavailable", "%s",
                      service->sync.unreadable.message);
    else
        reply_json(exchange, MHD_HTTP_OK,
                   baselines_to_json(&service->sync.ledger, service->catalogue, id, values[1]),
                   NULL);
}
