/* What only the commands ask, and so only the Unix socket answers. */
#include "http/routes.h"

#include "base/clock.h"
#include "model/inventory_json.h"

enum {
    DIAGNOSIS_WAIT_MS = 120000,
    AWAITED_FOR_MS = 3000, /* whoever waits asks again sooner than this */
};

static bool is_not_diagnosing(const struct exchange *exchange)
{
    return !service_is_diagnosing(exchange->site->service);
}

/* With ?settle, the reply waits until what the caller has done is judged and stored. With ?waiting,
 * the caller needs this owner to end, which the commands that only watch can then learn. */
void get_owner(struct exchange *exchange)
{
    struct site *site = exchange->site;
    const char *values[2];
    bool settle = false;
    if (!exchange_query(exchange, (const char *const[]){"settle", "waiting", NULL}, values) ||
        !exchange_read_flag(exchange, "settle", values[0], &settle))
        return;
    if (values[1])
        site->awaited_until_ms = clock_now_ms() + AWAITED_FOR_MS;
    /* A newcomer is to wait for the next owner. */
    if (!settle && (site->view->stopping || loop_interrupted(site->view->loop))) {
        reply_failure(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "stopping",
                      "the running clvitals is stopping");
        return;
    }
    if (settle && !exchange->ticket &&
        exchange_wait(exchange, is_not_diagnosing, DIAGNOSIS_WAIT_MS))
        return;
    if (settle && !exchange_await_flush(exchange))
        return;
    struct problems problems = {0};
    service_report_history(site->service, &problems);
    cJSON *tree = cJSON_Duplicate(site->setup, true);
    json_add_number(tree, "max_parallel", site->view->settings->max_parallel);
    json_add_number(tree, "clients", (double)site->local_clients->count);
    cJSON_AddBoolToObject(tree, "is_awaited", clock_now_ms() < site->awaited_until_ms);
    cJSON_AddItemToObject(tree, "history_problems", problems_to_json(&problems));
    problems_clear(&problems);
    reply_json(exchange, MHD_HTTP_OK, tree, NULL);
}

void get_inventory(struct exchange *exchange)
{
    const struct service_view *view = exchange->site->view;
    cJSON *tree = cJSON_CreateObject();
    inventory_add_platforms_json(view->inventory, tree, true);
    inventory_add_devices_json(view->inventory, tree, true);
    cards_add_json(view->monitor->cards, tree);
    inventory_add_problems_json(view->inventory, tree);
    reply_json(exchange, MHD_HTTP_OK, tree, NULL);
}
