#include "engine/worker.h"

#include "base/clock.h"
#include "base/parent.h"
#include "bench/catalogue.h"
#include "bench/harness.h"

enum {
    PROGRESS_INTERVAL_MS = 100
};

struct pulse {
    struct worker *worker;
    int64_t next_ms;
    bool loaded;
};

static bool beat(void *context, double progress, bool loaded)
{
    struct pulse *pulse = context;
    if (clock_now_ms() >= pulse->next_ms || loaded != pulse->loaded) {
        cJSON *message = message_new("progress");
        json_add_measure(message, "fraction", progress);
        cJSON_AddBoolToObject(message, "loaded", loaded);
        parent_send(message);
        pulse->loaded = loaded;
        pulse->next_ms = clock_now_ms() + PROGRESS_INTERVAL_MS;
    }
    return !pulse->worker->cancelled;
}

static cJSON *take_run(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    while (!worker->next_run)
        pthread_cond_wait(&worker->wake, &worker->lock);
    cJSON *order = worker->next_run;
    worker->next_run = NULL;
    pthread_mutex_unlock(&worker->lock);
    return order;
}

static void perform(struct worker *worker, struct harness *harness, const cJSON *order)
{
    struct pulse pulse = {.worker = worker};
    struct harness_run run = {.free_bytes = json_count(order, "free_bytes"),
                              .heartbeat = beat,
                              .heartbeat_context = &pulse};
    /* The server is this same binary, and has validated all of this. */
    struct error error;
    params_init(&run.params, catalogue_find(catalogue, json_text(order, "workload")));
    params_parse(&run.params, json_member(order, "params"), &error);
    params_choose(&run.params, "seed", json_number(order, "seed"));

    struct result result;
    harness_run(harness, &run, &result);
    cJSON *message = message_new("result");
    result_to_json(&result, run.params.workload->unit, message);
    result_free(&result);
    parent_send(message);
}

void *worker_main(void *worker)
{
    struct harness harness = {0};
    for (;;) {
        cJSON *order = take_run(worker);
        if (!harness.compute)
            harness.compute = compute_open(json_member(order, "device"));
        perform(worker, &harness, order);
        cJSON_Delete(order);
    }
}
