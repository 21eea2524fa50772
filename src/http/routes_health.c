/* The verdicts and the baselines, and the operator's corrections to them. */
#include "http/routes.h"

#include <strings.h>

void get_health(struct exchange *exchange)
{
    struct site *site = exchange->site;
    struct page *page = &site->pages[PAGE_HEALTH];
    const char *text = NULL;
    bool strict = true; /* browsers and some dashboards take any 503 for a failure to load */
    if (!exchange_query(exchange, (const char *const[]){"strict", NULL}, &text) ||
        !exchange_read_flag(exchange, "strict", text, &strict))
        return;
    if (!page_is_current(page, site->view->version)) {
        struct health_inputs inputs = service_health_inputs(site->service);
        struct verdict verdict = verdict_reach(&inputs, (struct verdict_scope){0});
        page_fill_json(page, verdict_to_json(&verdict, false), site->view->version);
        site->faulty = verdict.status == HEALTH_FAULTY;
        verdict_free(&verdict);
    }
    reply_page_as(exchange, strict && site->faulty ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK,
                  page);
}

/* From the path's id. It is NULL for "all". */
static bool read_device(struct exchange *exchange, const char **id)
{
    bool is_all = strcasecmp(exchange->id, "all") == 0;
    *id = is_all ? NULL : service_device_id(exchange->site->service, exchange->id);
    if (*id || is_all)
        return true;
    reply_failure(exchange, MHD_HTTP_NOT_FOUND, "not_found",
                  "there is no device '%s'; use all, or one of the ids at /health", exchange->id);
    return false;
}

static bool read_note(struct exchange *exchange, const char *text)
{
    struct error error;
    if (actor_set_note(&exchange->actor, text, &error))
        return true;
    reply_error(exchange, MHD_HTTP_BAD_REQUEST, &error, NULL);
    return false;
}

static void confirm_removal(struct exchange *exchange, enum record_kind kind)
{
    const struct site *site = exchange->site;
    if (!exchange_await_flush(exchange))
        return;
    if (site->view->store_trouble->kind != TROUBLE_NONE) {
        reply_failure(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "history_unavailable",
                      "it is done, but will not outlast a restart until it can be stored: %s",
                      site->view->store_trouble->message);
        return;
    }
    cJSON *tree = cJSON_CreateObject();
    json_add_number(tree, "removed", (double)exchange->removed);
    if (service_has_borrowed(site->service, kind))
        json_add_text(tree, "kept_in", site->view->settings->system_dir);
    reply_json(exchange, MHD_HTTP_OK, tree, NULL);
}

/* A filter that was silently dropped would remove more than was meant, so an unknown one is
 * refused. */
static bool read_dismissal(struct exchange *exchange, struct dismissal *dismissal)
{
    const char *values[2];
    if (!exchange_query(exchange, (const char *const[]){"note", "accept_link", NULL}, values) ||
        !read_note(exchange, values[0]) ||
        !exchange_read_flag(exchange, "accept_link", values[1], &dismissal->accept_link))
        return false;
    dismissal->actor = exchange->actor;
    dismissal->device_id = "";
    return strcasecmp(exchange->id, "machine") == 0 || read_device(exchange, &dismissal->device_id);
}

void delete_health(struct exchange *exchange)
{
    struct dismissal dismissal = {0};
    if (!exchange->acted && read_dismissal(exchange, &dismissal)) {
        exchange->removed = service_dismiss_reasons(exchange->site->service, &dismissal);
        exchange->acted = true;
    }
    if (exchange->acted)
        confirm_removal(exchange, RECORD_FINDING);
}

static bool read_baselines_to_forget(struct exchange *exchange, struct baseline_filter *filter)
{
    const char *values[2];
    if (!exchange_query(exchange, (const char *const[]){"note", "workload", NULL}, values))
        return false;
    filter->workload = values[1];
    return read_note(exchange, values[0]) &&
           exchange_read_workload(exchange, &filter->workload, false) &&
           read_device(exchange, &filter->device_id);
}

void delete_baselines(struct exchange *exchange)
{
    struct baseline_filter filter = {0};
    if (!exchange->acted && read_baselines_to_forget(exchange, &filter)) {
        exchange->removed =
            service_reset_baselines(exchange->site->service, filter, &exchange->actor);
        exchange->acted = true;
    }
    if (exchange->acted)
        confirm_removal(exchange, RECORD_BASELINE);
}

void get_baselines(struct exchange *exchange)
{
    const struct site *site = exchange->site;
    const char *values[2];
    if (!exchange_query(exchange, (const char *const[]){"device", "workload", NULL}, values) ||
        !exchange_read_workload(exchange, &values[1], false))
        return;
    bool is_all = !values[0] || strcasecmp(values[0], "all") == 0;
    struct baseline_filter filter = {
        .device_id = is_all ? NULL : service_device_id(site->service, values[0]),
        .workload = values[1]};
    struct health_inputs inputs = service_health_inputs(site->service);
    if (!is_all && !filter.device_id)
        reply_failure(exchange, MHD_HTTP_BAD_REQUEST, "invalid_parameter",
                      "?device must be one of the ids at /devices, not '%.60s'", values[0]);
    else if (inputs.unreadable)
        reply_failure(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "history_unavailable", "%s",
                      inputs.unreadable);
    else
        reply_json(exchange, MHD_HTTP_OK, baselines_to_json(&inputs, site->view->catalogue, filter),
                   NULL);
}
