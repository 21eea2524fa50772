/* The readings, and pausing them. */
#include "http/routes.h"

#include "base/mem.h"

#include <math.h>

enum {
    MAX_PAUSE_S = 86400,
    RELEASE_WAIT_MS = 7000, /* long enough for a child to be found wedged */
};

static void get_selected_sensors(struct exchange *exchange, const char *selector)
{
    const struct service_view *view = exchange->site->view;
    struct selection selection;
    if (!exchange_read_devices(exchange, selector, &selection))
        return;
    cJSON *tree = cJSON_CreateObject();
    cards_add_json(view->monitor->cards, tree);
    cJSON *list = json_member(tree, "sensors");
    int position = 0;
    for (const struct card *card = view->monitor->cards; card; card = card->next) {
        if (selection_has_card(&selection, view, card))
            position++;
        else
            cJSON_DeleteItemFromArray(list, position);
    }
    selection_free(&selection);
    reply_json(exchange, MHD_HTTP_OK, tree, NULL);
}

void get_sensors(struct exchange *exchange)
{
    const struct service_view *view = exchange->site->view;
    const char *selector =
        MHD_lookup_connection_value(exchange->connection, MHD_GET_ARGUMENT_KIND, "device");
    if (selector) {
        get_selected_sensors(exchange, selector);
        return;
    }
    struct page *page = &exchange->site->pages[PAGE_SENSORS];
    if (!page_is_current(page, view->version)) {
        cJSON *tree = cJSON_CreateObject();
        cards_add_json(view->monitor->cards, tree);
        page_fill_json(page, tree, view->version);
    }
    reply_page(exchange, page);
}

static bool read_pause(struct exchange *exchange, double *seconds, struct error *error)
{
    static const struct request_key keys[] = {
        {"seconds", cJSON_Number, "a number"}, {"note", cJSON_String, "a string"}, {0}};
    cJSON *object = NULL;
    const cJSON *members[COUNT_OF(keys)] = {0};
    bool valid =
        request_read_body(buffer_text(&exchange->body), exchange->body.length, &object, error) &&
        request_gather(object, keys, members, error) &&
        actor_set_note(&exchange->actor, cJSON_GetStringValue(members[1]), error);
    *seconds = cJSON_GetNumberValue(members[0]);
    cJSON_Delete(object);
    return valid &&
           ((*seconds >= 0 && *seconds <= MAX_PAUSE_S) ||
            FAIL(error, "invalid_parameter",
                 "seconds must be a number from 0, which ends a pause, to %d", MAX_PAUSE_S));
}

static bool has_let_go(const struct exchange *exchange)
{
    const struct site *site = exchange->site;
    return !site->view->paused_until_ms || !service_holds_drivers(site->service);
}

/* The reply comes once the drivers are free, so that a script can go straight on to a reset. */
void post_pause(struct exchange *exchange)
{
    struct service *service = exchange->site->service;
    if (!exchange->acted) {
        double seconds = 0;
        struct error error;
        if (!read_pause(exchange, &seconds, &error)) {
            reply_error(exchange, MHD_HTTP_BAD_REQUEST, &error, NULL);
            return;
        }
        service_pause(service, (int64_t)ceil(seconds * 1000), &exchange->actor);
        exchange->acted = true;
    }
    if (exchange_wait(exchange, has_let_go, RELEASE_WAIT_MS))
        return;
    if (!has_let_go(exchange)) {
        reply_failure(exchange, MHD_HTTP_CONFLICT, "still_held",
                      "the sensors are paused, but a process of ours has not ended; see the "
                      "problems at /devices");
        return;
    }
    cJSON *tree = cJSON_CreateObject();
    json_add_time(tree, "paused_until", (double)exchange->site->view->paused_until_ms);
    reply_json(exchange, MHD_HTTP_OK, tree, NULL);
}
