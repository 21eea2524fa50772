#include "engine/worker.h"

#include "base/clock.h"
#include "base/parent.h"
#include "bench/catalogue.h"
#include "bench/harness.h"
#include "engine/core_times.h"
#include "model/engine_protocol.h"

enum {
    PROGRESS_INTERVAL_MS = 100
};

struct pulse {
    struct worker *worker;
    int64_t next_ms;
    bool loaded;
    struct interim_figure figure;
};

static bool beat(void *context, double progress, bool loaded)
{
    struct pulse *pulse = context;
    if (clock_now_ms() >= pulse->next_ms || loaded != pulse->loaded) {
        parent_send(engine_progress_encode((struct engine_progress){
            .fraction = progress, .loaded = loaded, .figure = pulse->figure}));
        pulse->loaded = loaded;
        pulse->next_ms = clock_now_ms() + PROGRESS_INTERVAL_MS;
    }
    return !pulse->worker->cancelled;
}

static void note_figure(void *context, const char *stage, double value, const char *unit)
{
    struct pulse *pulse = context;
    pulse->figure = interim_figure_make(stage, value, unit);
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
    struct engine_run asked;
    const cJSON *location = engine_run_decode(order, catalogue, &asked);
    if (!harness->compute)
        harness->compute = compute_open(location);
    struct pulse pulse = {.worker = worker};
    struct harness_run run = {.params = asked.params,
                              .free_bytes = asked.free_bytes,
                              .heartbeat = beat,
                              .heartbeat_context = &pulse,
                              .on_figure = note_figure};
    struct core_times before = asked.on_cpu ? core_times_read() : (struct core_times){0};
    struct result result;
    harness_run(harness, &run, &result);
    result.starved = asked.on_cpu && core_times_show_starving(before, core_times_read());
    parent_send(engine_result_encode(&result));
    result_free(&result);
}

void *worker_main(void *worker)
{
    struct harness harness = {0};
    for (;;) {
        cJSON *order = take_run(worker);
        perform(worker, &harness, order);
        cJSON_Delete(order);
    }
}
