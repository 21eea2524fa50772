/* A command's jobs. */
#include "app/client.h"

#include "app/config.h"
#include "app/setup.h"
#include "base/mem.h"
#include "base/text.h"
#include "model/inventory.h"
#include "model/job.h"

#include <stdlib.h>
#include <strings.h>

enum {
    CHECK_LIMIT_MS = 3700 * 1000 /* the owner gives up after an hour */
};

bool client_is_confined(const struct client *client)
{
    return json_text(client->setup, "confinement")[0] &&
           !setup_has_same_view(client->setup, client->owner_setup);
}

/* An index such as gpu:0 counts the cards that this process sees, so only its own drivers know. */
static bool add_own_cards(struct client *client, cJSON *request, const char *selector,
                          struct error *error)
{
    struct client lister;
    if (client_open_inventory(&lister, client->invocation, error)) {
        struct response response =
            client_get(&lister, "/devices", (const char *const[]){"device", selector, NULL});
        *error = response.error;
        struct buffer ids = {0};
        const cJSON *device = NULL;
        cJSON_ArrayForEach (device, json_member(response.json, "devices"))
            buffer_add_item(&ids, ",", json_text(device, "id"));
        if (ids.length)
            json_add_text(request, "device", ids.data);
        buffer_free(&ids);
        response_free(&response);
    }
    client_close(&lister);
    return !error->code;
}

/* A daemon's limit stands unless this command has its own. A private owner's is only that of the
 * command that started it. */
static void add_limit(cJSON *request, const char *key, const struct client *client,
                      const char *setting, double value)
{
    const struct invocation *invocation = client->invocation;
    bool is_own = text_has_word(invocation->typed_settings, setting) ||
                  !config_is_default(&invocation->settings, setting);
    if (value > 0 && (is_own || !setup_is_daemon(client->owner_setup)))
        json_add_number(request, key, value);
}

void client_add_limits(const struct client *client, cJSON *request)
{
    const struct settings *settings = &client->invocation->settings;
    add_limit(request, "max_parallel", client, "bench.max_parallel", settings->max_parallel);
    add_limit(request, "timeout_seconds", client, "bench.timeout", settings->run_timeout_s);
    add_limit(request, "stall_timeout_seconds", client, "bench.stall_timeout",
              settings->stall_timeout_s);
}

bool client_place_job(struct client *client, cJSON *request, const char *selector,
                      const char *fallback, struct error *error)
{
    client_add_limits(client, request);
    if (client_is_confined(client))
        return add_own_cards(client, request, selector ? selector : fallback, error);
    if (selector)
        cJSON_AddStringToObject(request, "device", selector);
    return true;
}

static struct response call_on_job(struct client *client, const char *method, const char *id,
                                   const char *query)
{
    struct buffer path = {0};
    buffer_printf(&path, "/jobs/%s%s", id, query);
    struct response response = client_call(client, method, path.data, NULL);
    buffer_free(&path);
    return response;
}

/* Passes on the news until the job has ended. Each wait is short, so that a signal is seen soon. */
static struct error follow(struct client *client, const char *id, struct job_listener listener)
{
    size_t seen = 0;
    for (;;) {
        if (loop_interrupted(client->connection.loop)) {
            struct response cancelled = call_on_job(client, "DELETE", id, "");
            response_free(&cancelled);
        }
        char query[64];
        text_format(query, sizeof query, "?wait=0.25&from=%zu", seen);
        struct response news = call_on_job(client, "GET", id, query);
        const cJSON *result = NULL;
        cJSON_ArrayForEach (result, json_member(news.json, "results")) {
            seen++;
            if (listener.on_result)
                listener.on_result(listener.context, result);
        }
        bool has_ended = text_find(job_state_names, json_text(news.json, "state")) >= JOB_DONE;
        if (!news.error.code && !has_ended && listener.on_progress)
            listener.on_progress(listener.context, news.json);
        response_free(&news);
        if (news.error.code || has_ended)
            return news.error;
    }
}

struct response client_run_job(struct client *client, cJSON *request, struct job_listener listener)
{
    struct response queued = client_call(client, "POST", "/bench?attached", request);
    if (queued.error.code)
        return queued;
    char id[JOB_ID_SIZE];
    json_copy_text(queued.json, "id", id, sizeof id);
    response_free(&queued);
    struct error error = follow(client, id, listener);
    return error.code ? (struct response){.error = error} : call_on_job(client, "GET", id, "");
}

/* A command that sees only some cards answers for those, and for the machine's own reasons. */
static cJSON *make_check_request(struct client *client, struct error *error)
{
    const char *selector = client->invocation->device;
    bool is_confined = client_is_confined(client);
    bool adds_machine = is_confined && !selector;
    /* Our own drivers know nothing of that item. */
    struct buffer cards = {0};
    const char *rest = selector;
    for (char item[NAME_SIZE]; inventory_next_selector(&rest, item);) {
        if (is_confined && strcasecmp(item, "machine") == 0)
            adds_machine = true;
        else
            buffer_printf(&cards, "%s%s", cards.data ? "," : "", item);
    }
    cJSON *request = cJSON_CreateObject();
    bool names_cards = cards.data || !selector;
    bool is_placed = names_cards && client_place_job(client, request, cards.data, "gpus", error);
    bool has_failed = !is_placed && cards.data;
    buffer_free(&cards);
    if (has_failed) {
        cJSON_Delete(request);
        return NULL;
    }
    if (adds_machine) {
        char *list = text_join(json_text(request, "device"), is_placed ? ",machine" : "machine");
        cJSON_DeleteItemFromObject(request, "device");
        json_add_text(request, "device", list);
        free(list);
    }
    return request;
}

struct response client_run_check(struct client *client)
{
    struct error error;
    cJSON *request = make_check_request(client, &error);
    if (!request)
        return (struct response){.error = error};
    return connection_call(&client->connection, (struct call_options){.method = "POST",
                                                                      .path = "/check",
                                                                      .body = request,
                                                                      .limit_ms = CHECK_LIMIT_MS,
                                                                      .hangs_up = true});
}
