/* The engine's worker thread, the only one that calls the driver. */
#pragma once

#include "base/json.h"

#include <pthread.h>
#include <stdatomic.h>

struct worker {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    cJSON *next_run; /* under the lock; the worker deletes it */
    atomic_bool cancelled;
    bool started;
};

/* The thread's function; it never returns. */
void *worker_main(void *worker);
