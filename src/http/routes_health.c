/* The verdicts and the baselines, and the operator's corrections to them. */
#include "http/routes.h"

#include "base/mem.h"

static void reply_with_verdict_on(struct exchange *exchange, const char *selector, bool strict)
{
    struct selection selection;
    if (!exchange_read_devices(exchange, selector, &selection))
        return;
    struct health_inputs inputs = service_health_inputs(exchange->site->service);
    selection_use_first_listings(&selection, inputs.inventory);
    struct verdict_scope scope = {.device_ids =
                                      selection.is_all ? NULL : (const char *const *)selection.ids,
                                  .with_machine = selection.with_machine};
    struct verdict verdict = verdict_reach(&inputs, scope);
    bool is_refusal = strict && verdict.status == HEALTH_FAULTY;
    reply_json(exchange, is_refusal ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK,
               verdict_to_json(&verdict, false), NULL);
    verdict_free(&verdict);
    selection_free(&selection);
}

void get_health(struct exchange *exchange)
{
    struct site *site = exchange->site;
    struct page *page = &site->pages[PAGE_HEALTH];
    const char *values[2];
    bool strict = true; /* browsers and some dashboards take any 503 for a failure to load */
    if (!exchange_query(exchange, (const char *const[]){"strict", "device", NULL}, values) ||
        !exchange_read_flag(exchange, "strict", values[0], &strict))
        return;
    if (values[1]) {
        reply_with_verdict_on(exchange, values[1], strict);
        return;
    }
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

static bool read_note(struct exchange *exchange, const char *text)
{
    struct error error;
    if (actor_set_note(&exchange->actor, text, &error))
        return true;
    reply_error(exchange, MHD_HTTP_BAD_REQUEST, &error, NULL);
    return false;
}

/* False if the route is to return, as for exchange_await_flush(). */
static bool await_storing(struct exchange *exchange)
{
    const struct site *site = exchange->site;
    if (!exchange_await_flush(exchange))
        return false;
    if (site->view->store_trouble->kind != TROUBLE_NONE) {
        reply_failure(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "history_unavailable",
                      "it is done, but will not outlast a restart until it can be stored: %s",
                      site->view->store_trouble->message);
        return false;
    }
    return true;
}

static void confirm_removal(struct exchange *exchange, enum record_kind kind)
{
    const struct site *site = exchange->site;
    if (!await_storing(exchange))
        return;
    cJSON *tree = cJSON_CreateObject();
    json_add_number(tree, "removed", (double)exchange->removed);
    if (service_has_borrowed(site->service, kind))
        json_add_text(tree, "kept_in", site->view->settings->system_dir);
    reply_json(exchange, MHD_HTTP_OK, tree, NULL);
}

static bool read_mark(struct exchange *exchange, struct error *error)
{
    static const struct request_key keys[] = {{"note", cJSON_String, "a string"}, {0}};
    cJSON *object = NULL;
    const cJSON *members[COUNT_OF(keys)] = {0};
    bool valid =
        request_read_body(buffer_text(&exchange->body), exchange->body.length, &object, error) &&
        request_gather(object, keys, members, error) &&
        actor_set_note(&exchange->actor, cJSON_GetStringValue(members[0]), error);
    cJSON_Delete(object);
    return valid && (exchange->actor.note[0] ||
                     FAIL(error, "invalid_parameter", "note must say why it is marked"));
}

static bool mark(struct exchange *exchange)
{
    struct service *service = exchange->site->service;
    struct error error;
    struct selection selection;
    if (!exchange_query(exchange, (const char *const[]){NULL}, NULL))
        return false;
    if (!read_mark(exchange, &error)) {
        reply_error(exchange, MHD_HTTP_BAD_REQUEST, &error, NULL);
        return false;
    }
    if (!exchange_read_devices(exchange, exchange->id, &selection))
        return false;
    exchange->marked = cJSON_CreateArray();
    if (selection.with_machine && service_mark(service, "", &exchange->actor))
        cJSON_AddItemToArray(exchange->marked, cJSON_CreateString("machine"));
    for (size_t i = 0; i < selection.count; i++)
        if (service_mark(service, selection.ids[i], &exchange->actor))
            cJSON_AddItemToArray(exchange->marked, cJSON_CreateString(selection.ids[i]));
    selection_free(&selection);
    if (!exchange->marked->child)
        reply_failure(exchange, MHD_HTTP_NOT_FOUND, "not_found",
                      "'%.64s' names no card that is known", exchange->id);
    return exchange->marked->child;
}

void post_health(struct exchange *exchange)
{
    exchange->acted = exchange->acted || mark(exchange);
    if (!exchange->acted || !await_storing(exchange))
        return;
    cJSON *tree = cJSON_CreateObject();
    cJSON_AddItemToObject(tree, "marked", cJSON_Duplicate(exchange->marked, true));
    reply_json(exchange, MHD_HTTP_OK, tree, NULL);
}

/* A filter that was silently dropped would remove more than was meant, so an unknown one is
 * refused. */
static bool dismiss(struct exchange *exchange)
{
    struct service *service = exchange->site->service;
    struct dismissal dismissal = {0};
    struct selection selection;
    const char *values[2];
    if (!exchange_query(exchange, (const char *const[]){"note", "accept_link", NULL}, values) ||
        !read_note(exchange, values[0]) ||
        !exchange_read_flag(exchange, "accept_link", values[1], &dismissal.accept_link) ||
        !exchange_read_devices(exchange, exchange->id, &selection))
        return false;
    dismissal.actor = exchange->actor;
    dismissal.device_id = selection.is_all ? NULL : "";
    if (selection.is_all || selection.with_machine)
        exchange->removed = service_dismiss_reasons(service, &dismissal);
    for (size_t i = 0; !selection.is_all && i < selection.count; i++) {
        dismissal.device_id = selection.ids[i];
        exchange->removed += service_dismiss_reasons(service, &dismissal);
    }
    selection_free(&selection);
    return true;
}

void delete_health(struct exchange *exchange)
{
    exchange->acted = exchange->acted || dismiss(exchange);
    if (exchange->acted)
        confirm_removal(exchange, RECORD_FINDING);
}

static struct baseline_filter filter_baselines(const struct selection *selection,
                                               const char *workload)
{
    return (struct baseline_filter){
        .device_ids = selection->is_all ? NULL : (const char *const *)selection->ids,
        .workload = workload};
}

static bool forget_baselines(struct exchange *exchange)
{
    struct selection selection;
    const char *values[2];
    if (!exchange_query(exchange, (const char *const[]){"note", "workload", NULL}, values) ||
        !read_note(exchange, values[0]) || !exchange_read_workload(exchange, &values[1], false) ||
        !exchange_read_devices(exchange, exchange->id, &selection))
        return false;
    exchange->removed = service_reset_baselines(
        exchange->site->service, filter_baselines(&selection, values[1]), &exchange->actor);
    selection_free(&selection);
    return true;
}

void delete_baselines(struct exchange *exchange)
{
    exchange->acted = exchange->acted || forget_baselines(exchange);
    if (exchange->acted)
        confirm_removal(exchange, RECORD_BASELINE);
}

void get_baselines(struct exchange *exchange)
{
    const struct site *site = exchange->site;
    struct selection selection;
    const char *values[2];
    if (!exchange_query(exchange, (const char *const[]){"device", "workload", NULL}, values) ||
        !exchange_read_workload(exchange, &values[1], false) ||
        !exchange_read_devices(exchange, values[0], &selection))
        return;
    struct health_inputs inputs = service_health_inputs(site->service);
    if (inputs.unreadable)
        reply_failure(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "history_unavailable", "%s",
                      inputs.unreadable);
    else
        reply_json(exchange, MHD_HTTP_OK,
                   baselines_to_json(&inputs, site->view->catalogue,
                                     filter_baselines(&selection, values[1])),
                   NULL);
    selection_free(&selection);
}
