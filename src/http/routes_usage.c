/* What each job, pod or user has used of the cards. */
#include "http/routes.h"

#include "base/text.h"

#include <math.h>

enum {
    DEFAULT_LIMIT = 100,
    MAX_WAIT_S = 30,
};

enum key {
    KEY_SLURM_JOB,
    KEY_POD,
    KEY_NAMESPACE,
    KEY_USER,
    KEY_DEVICE,
    KEY_LIMIT,
    KEY_WAIT,
    KEY_COUNT,
};

static bool read_limit(struct exchange *exchange, const char *text, size_t *limit)
{
    double number = DEFAULT_LIMIT;
    if (text && !(text_to_number(text, &number) && number >= 1 && number <= MAX_ACCOUNTS &&
                  number == floor(number))) {
        reply_failure(exchange, MHD_HTTP_BAD_REQUEST, "invalid_parameter",
                      "?limit must be a whole number from 1 to %d, not '%.60s'", MAX_ACCOUNTS,
                      text);
        return false;
    }
    *limit = (size_t)number;
    return true;
}

static bool read_wait(struct exchange *exchange, const char *text, double *seconds)
{
    if (!text || (text_to_seconds(text, seconds) && *seconds >= 0 && *seconds <= MAX_WAIT_S))
        return true;
    reply_failure(exchange, MHD_HTTP_BAD_REQUEST, "invalid_parameter",
                  "?wait must be a time from 0 to %d seconds, not '%.60s'", MAX_WAIT_S, text);
    return false;
}

/* A card's accounts are under the id that /sensors gives it, whichever partition is asked for. */
static bool read_cards(struct exchange *exchange, const char *selector)
{
    const struct service_view *view = exchange->site->view;
    struct selection asked;
    if (!selector || exchange->usage_cards.ids)
        return true;
    if (!exchange_read_devices(exchange, selector, &asked))
        return false;
    exchange->usage_cards = selection_of_cards(&asked, view);
    selection_free(&asked);
    return true;
}

static bool has_ended(const struct exchange *exchange)
{
    return !usage_is_active(&exchange->site->view->monitor->usage, &exchange->usage_filter);
}

void get_usage(struct exchange *exchange)
{
    static const char *const names[] = {"slurm_job", "pod",   "namespace", "user",
                                        "device",    "limit", "wait",      NULL};
    const char *values[KEY_COUNT];
    double wait_s = 0;
    size_t limit = 0;
    if (!exchange_query(exchange, names, values) ||
        !read_limit(exchange, values[KEY_LIMIT], &limit) ||
        !read_wait(exchange, values[KEY_WAIT], &wait_s) ||
        !read_cards(exchange, values[KEY_DEVICE]))
        return;
    exchange->usage_filter =
        (struct usage_filter){.slurm_job = values[KEY_SLURM_JOB],
                              .pod = values[KEY_POD],
                              .pod_namespace = values[KEY_NAMESPACE],
                              .user = values[KEY_USER],
                              .device_ids = (const char *const *)exchange->usage_cards.ids,
                              .limit = limit};
    if (wait_s > 0 && exchange_wait(exchange, has_ended, (int64_t)ceil(wait_s * 1000)))
        return;
    const struct service_view *view = exchange->site->view;
    cJSON *tree = cJSON_CreateObject();
    cJSON_AddBoolToObject(tree, "enabled", view->settings->processes);
    usage_add_json(&view->monitor->usage, &exchange->usage_filter, tree);
    reply_json(exchange, MHD_HTTP_OK, tree, NULL);
}
