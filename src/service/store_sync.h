/* Keeps the store in step with this process's jobs and ledger, and answers questions about jobs.
 * An answer never shows what a crash could take back, unless the store cannot be written. */
#pragma once

#include "model/problem.h"
#include "service/settings.h"
#include "store/store.h"

struct entry;

struct store_sync {
    struct loop *loop;
    const struct settings *settings;
    loop_callback *on_change; /* in the ledger, the problems, or a job's being held */
    loop_callback *on_answer;
    /* A held job could not be stored. It is freed when this returns. */
    void (*on_refused)(void *context, struct job *job);
    void *context;

    struct ledger ledger;
    struct ledger system;     /* the system's daemon's, for a command with a directory of its own */
    bool loaded;              /* the store has answered once */
    bool has_read;            /* and the ledger was read from it */
    struct error trouble;     /* with the store */
    struct error unreadable;  /* why stored verdicts may be missing */
    bool daemon_runs;         /* in another process */
    uint64_t foreign_changes; /* goes up when another process has changed the store */

    struct store *store;
    struct entry *entries;
    struct query *asked;
    struct batch *batch;    /* the one that is out */
    uint64_t tried_changes; /* of the ledger */
    bool tick_due;
    struct loop_timer tick;
    struct loop_timer soon;
};

/* The first six members must be set. */
void store_sync_start(struct store_sync *sync);

/* Takes over a job. One from a command stays until the end; others are freed by store_sync_send()
 * once they have ended and are stored. */
void store_sync_add(struct store_sync *sync, struct job *job);

/* A job of this process that is still in memory, by id in any letter case; or NULL. */
struct job *store_sync_find(const struct store_sync *sync, const char *id);

/* Sends the store what has changed. No job that has ended may still be in use. */
void store_sync_send(struct store_sync *sync);

/* Looks at the store again, for what other processes have done. */
void store_sync_refresh(struct store_sync *sync);

/* Whether nothing is on its way to the store. */
bool store_sync_is_idle(const struct store_sync *sync);

/* The query's `answered` is set before an on_answer or on_change. The caller calls
 * store_sync_forget(), at any time. */
struct query *store_sync_ask(struct store_sync *sync, const struct query *question);
void store_sync_forget(struct query *query);

void store_sync_report(const struct store_sync *sync, struct problems *problems);
void store_sync_free(struct store_sync *sync);
