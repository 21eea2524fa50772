/* The history on disk: jobs, events, readings and the ledger, in SQLite. The state directory's
 * owner is its only writer. A thread of its own does all the waiting, one batch at a time. */
#pragma once

#include "base/loop.h"
#include "model/event.h"
#include "model/ledger.h"
#include "model/recent_readings.h"
#include "store/query.h"

/* The text must outlive the store. A stem is a path to which ".db" and ".faults" are added. */
struct store_options {
    const char *stem;        /* "" keeps everything in memory */
    const char *system_stem; /* another history, which is only read; or "" */
    bool is_daemon;
    int64_t max_jobs;
    int64_t max_age_ms;
    int64_t readings_age_s;
};

/* One card's readings at one time. */
struct sample {
    char holder[HOLDER_SIZE];
    struct recent_point point;
};

/* What was on disk. */
struct loaded {
    bool has_history; /* if not, the batch's trouble says why */
    struct ledger history;
    struct ledger faults; /* from the copy that can be written on a full disk */
    struct ledger system;
    struct trouble system_trouble;
};

/* The writes are one transaction, and come before the queries. The batch owns what it points to,
 * but for the queries. */
struct batch {
    bool load;
    struct job_snapshot *jobs;
    struct event *events;
    struct ledger records;
    struct sample *samples; /* these come after that transaction, in one of their own */
    size_t sample_count;
    char *fault_line; /* if it is not NULL, these two replace the copy of the faults */
    struct ledger faults;
    bool tidy;
    bool test_write; /* with nothing to write, see whether a job would fit */
    bool is_awaited; /* somebody waits to hear that it is done */
    struct query *queries;

    struct loaded loaded;
    struct trouble trouble;
    bool written;
    bool reopened; /* the file may be another, and lack what was written before */
};

struct store;

/* Calls back on the loop with each finished batch, which the callee frees. */
struct store *store_start(struct loop *loop, const struct store_options *options,
                          void (*on_done)(void *context, struct batch *batch), void *context);

/* Takes over the batch. The one before must have come back. */
void store_submit(struct store *store, struct batch *batch);

/* With a batch still out, the thread is stuck on the disk, and is left to end with the process. */
void store_stop(struct store *store);

bool batch_has_writes(const struct batch *batch);
void batch_free(struct batch *batch);
