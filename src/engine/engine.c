#include "engine/engine.h"

#include "base/parent.h"
#include "bench/catalogue.h"
#include "engine/worker.h"
#include "model/engine_protocol.h"

#include <stdio.h>
#include <sys/resource.h>

enum {
    WORKER_STACK_BYTES = 64 << 20, /* compilers inside drivers recurse deeply */
    BACKGROUND_NICENESS = 5,
};

/* If memory runs out, the benchmark should go before anybody's real work. */
static void volunteer_for_oom_killer(void)
{
    FILE *file = fopen("/proc/self/oom_score_adj", "we");
    if (file) {
        fputs("1000", file);
        fclose(file);
    }
}

static void start_worker(struct worker *worker, bool in_background)
{
    /* A CPU device takes every core. Threads inherit this, so the server still gets its turn. */
    if (in_background)
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + BACKGROUND_NICENESS);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, worker_main, worker) != 0)
        parent_leave();
    pthread_attr_destroy(&attributes);
}

static void take_run(void *context, const cJSON *message)
{
    struct worker *worker = context;
    if (!worker->started) {
        struct engine_run run;
        engine_run_decode(message, catalogue, &run);
        parent_take_role("engine");
        volunteer_for_oom_killer();
        start_worker(worker, run.in_background);
        worker->started = true;
    }
    worker->cancelled = false;
    pthread_mutex_lock(&worker->lock);
    worker->next_run = cJSON_Duplicate(message, true);
    pthread_cond_signal(&worker->wake);
    pthread_mutex_unlock(&worker->lock);
}

static void take_cancel(void *context, const cJSON *message)
{
    struct worker *worker = context;
    (void)message;
    worker->cancelled = true;
}

_Noreturn void engine_main(void)
{
    static message_handler *const handlers[] = {
        [ENGINE_RUN] = take_run, [ENGINE_CANCEL] = take_cancel};
    struct worker worker = {.lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};
    struct buffer input = {0};
    bool closed = false;
    for (bool understood = true; understood;) {
        cJSON *message = parent_receive(&input, -1, &closed);
        understood = message && message_dispatch(engine_order_names, handlers, &worker, message);
        cJSON_Delete(message);
    }
    parent_leave();
}
