#include "engine/engine.h"

#include "base/parent.h"
#include "engine/worker.h"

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

static void start_worker(struct worker *worker, const cJSON *first_run)
{
    /* A CPU device takes every core. Threads inherit this, so the server still gets its turn. */
    if (cJSON_IsTrue(json_member(first_run, "background")))
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + BACKGROUND_NICENESS);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, worker_main, worker) != 0)
        parent_leave();
    pthread_attr_destroy(&attributes);
}

_Noreturn void engine_main(void)
{
    struct worker worker = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL, false};
    struct buffer input = {0};
    bool started = false;
    bool closed = false;
    volunteer_for_oom_killer();
    for (cJSON *message = NULL; (message = parent_receive(&input, -1, &closed));) {
        bool is_run = message_is(message, "run");
        worker.cancelled = !is_run;
        if (!is_run) {
            cJSON_Delete(message);
            continue;
        }
        if (!started)
            start_worker(&worker, message);
        started = true;
        pthread_mutex_lock(&worker.lock);
        worker.next_run = message;
        pthread_cond_signal(&worker.wake);
        pthread_mutex_unlock(&worker.lock);
    }
    parent_leave();
}
