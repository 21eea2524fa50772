/* The readings, and pausing them. */
#include "http/routes.h"

#include "base/clock.h"
#include "base/text.h"

#include <math.h>

enum {
    MAX_PAUSE_S = 86400,
    RELEASE_WAIT_MS = 7000, /* long enough for a child to be found wedged */
};

void get_sensors(struct exchange *exchange)
{
    const struct service *service = exchange->site->service;
    struct page *page = &exchange->site->pages[PAGE_SENSORS];
    if (!page_is_current(page, service->version)) {
        cJSON *tree = cJSON_CreateObject();
        cards_add_json(service->monitor.cards, tree);
        page_fill_json(page, tree, service->version);
    }
    reply_page(exchange, page);
}

void get_sensor_history(struct exchange *exchange)
{
    const char *text = NULL;
    double since_s = 0;
    if (!exchange_query(exchange, (const char *const[]){"since", NULL}, &text))
        return;
    if (text && !(text_to_number(text, &since_s) && since_s >= 0 && since_s < 1e12)) {
        reply_failure(exchange, MHD_HTTP_BAD_REQUEST, "invalid_parameter",
                      "?since must be a time in seconds since 1970, not '%.60s'", text);
        return;
    }
    cJSON *tree = cJSON_CreateObject();
    json_add_number(tree, "time_seconds", floor((double)clock_wall_ms() / 1000));
    cJSON_AddItemToObject(tree, "columns", recent_readings_columns_to_json());
    cJSON *list = cJSON_AddArrayToObject(tree, "history");
    for (const struct card *card = exchange->site->service->monitor.cards; card;
         card = card->next) {
        cJSON *entry = json_append_object(list);
        json_add_text(entry, "device", device_card(card->device)->id);
        cJSON_AddItemToObject(entry, "rows",
                              recent_readings_to_json(&card->recent, (int64_t)(since_s * 1000)));
    }
    reply_json(exchange, MHD_HTTP_OK, tree, NULL);
}

static bool read_seconds(const struct buffer *body, double *seconds, struct error *error)
{
    cJSON *object = NULL;
    const cJSON *member = NULL;
    bool valid =
        request_read_body(buffer_text(body), body->length, &object, error) &&
        request_gather(object,
                       (const struct request_key[]){{"seconds", cJSON_Number, "a number"}, {0}},
                       &member, error);
    *seconds = cJSON_GetNumberValue(member);
    cJSON_Delete(object);
    return valid &&
           ((*seconds >= 0 && *seconds <= MAX_PAUSE_S) ||
            FAIL(error, "invalid_parameter",
                 "seconds must be a number from 0, which ends a pause, to %d", MAX_PAUSE_S));
}

static bool has_let_go(const struct exchange *exchange)
{
    const struct service *service = exchange->site->service;
    return !service->monitor.pause.running || !service_holds_drivers(service);
}

/* The reply comes once the drivers are free, so that a script can go straight on to a reset. */
void post_pause(struct exchange *exchange)
{
    struct service *service = exchange->site->service;
    if (!exchange->acted) {
        double seconds = 0;
        struct error error;
        if (!read_seconds(&exchange->body, &seconds, &error)) {
            reply_error(exchange, MHD_HTTP_BAD_REQUEST, &error, NULL);
            return;
        }
        service_pause(service, (int64_t)ceil(seconds * 1000));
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
    const struct loop_timer *pause = &service->monitor.pause;
    cJSON *tree = cJSON_CreateObject();
    json_add_time(tree, "paused_until",
                  pause->running ? (double)(clock_wall_ms() + pause->due_ms - clock_now_ms()) : 0);
    reply_json(exchange, MHD_HTTP_OK, tree, NULL);
}
