/* Keeps the store in step with the owner's jobs, events, readings and ledger, and passes questions
 * to it. An answer never shows what a crash could take back, unless the store cannot be written. */
#pragma once

#include "health/inputs.h"
#include "model/problem.h"
#include "model/queue.h"
#include "service/settings.h"
#include "store/store.h"

struct store_sync {
    struct loop *loop;
    const struct settings *settings;
    struct queue *queue;
    const struct subjects *subjects;
    loop_callback *on_change; /* in the trouble or a job's being held, or an answer has come */
    loop_callback *on_load;   /* the ledger has been replaced */
    /* The first line of the copy of the faults, which the caller frees; NULL if it is too early. */
    char *(*describe_faults)(void *context);
    void *context;

    struct ledger ledger;
    struct event_log events;
    enum {
        SYNC_STARTING,
        SYNC_UNREAD, /* the history cannot be read, so the ledger has only what we have seen */
        SYNC_READ,
    } state;
    struct trouble trouble;
    struct trouble system_trouble; /* with the system's history, where it is not ours */
    uint64_t batches_sent;
    uint64_t batches_done;

    struct store *store;
    struct query *asked;
    bool is_wanted; /* a batch is to go even if it has nothing to write */
    bool tick_due;
    uint64_t ticks;
    uint64_t sent_ledger_changes;
    uint64_t sent_event_changes;
    uint64_t copied_changes; /* the ledger's count when its faults were last copied */
    int64_t samples_sent_ms; /* monotonic */
    struct loop_timer tick;
    struct loop_timer soon;
};

/* The members up to `context` must be set. */
void store_sync_start(struct store_sync *sync);

/* Sends the store what has changed. */
void store_sync_send(struct store_sync *sync);

/* Returns the count that batches_done will reach when all that is known now is stored, or has
 * failed to be. */
uint64_t store_sync_flush(struct store_sync *sync);

/* Whether nothing is on its way to the store. */
bool store_sync_is_idle(const struct store_sync *sync);

/* The query's `delivered` is set before an on_change. The caller calls store_sync_forget(), at any
 * time. */
struct query *store_sync_ask(struct store_sync *sync, const struct query *question);
void store_sync_forget(struct query *query);

void store_sync_report(const struct store_sync *sync, struct problems *problems);
void store_sync_free(struct store_sync *sync);
