/* The history on disk: jobs and the ledger's records, in SQLite. A thread of its own does all the
 * waiting, one batch at a time. Several processes may share the file. */
#pragma once

#include "base/loop.h"
#include "model/ledger.h"

/* In the system's state directory, and in one that is given. */
extern const char history_file_name[];

/* The text must outlive the store. */
struct store_options {
    const char *directory; /* "" keeps everything in memory */
    const char *file_name;
    const char *system_directory; /* another history, which is only read; or "" */
    bool is_daemon;
    double max_jobs;
    double max_age_s;
};

struct run_row {
    size_t position;
    struct run run; /* a copy with no result */
    char *text;     /* its result; NULL if it has none yet */
};

/* What is new about a job. It is inserted if the store does not have it. */
struct job_row {
    char id[JOB_ID_SIZE];
    enum job_state state;
    const char *workload;
    int64_t created_ms;
    char *head;
    struct run_row *runs;
    size_t run_count;
    struct job_row *next;
};

enum query_kind {
    QUERY_JOB,     /* the one with this id */
    QUERY_JOBS,    /* {"jobs", "next"}, newest first */
    QUERY_RESULTS, /* {"results", "next"}, of one device and workload */
};

struct query {
    enum query_kind kind;
    char id[ID_SIZE];        /* for a list: only what is older than this job; or "" */
    char device_id[ID_SIZE]; /* or "" */
    bool device_exists;      /* if not, it has to be one that the history has */
    const char *workload;    /* or "" */
    int state;               /* or -1 */
    int limit;
    bool heads_only; /* a list of jobs without their results */

    cJSON *answer; /* or else the error: "no_job", "no_device", or a batch's */
    struct error error;

    bool answered; /* these two are the asker's, and the thread leaves them alone */
    bool abandoned;
    struct query *next;
};

/* The writes are one transaction, and come before the queries. */
struct batch {
    struct job_row *jobs;
    struct ledger records;
    bool holds_fault; /* among those records */
    bool tidy;        /* also fail the jobs of processes that have died, and drop what is too old */
    bool probe;       /* with nothing to write, see whether a job would fit */
    struct query *queries;

    struct error error; /* "history_unwritable", "history_damaged" or "history_too_new" */
    bool written;
    bool readable;
    bool fresh;    /* the file was opened anew, and may lack what was written before */
    bool reloaded; /* another process has changed something; `stored` has every record */
    struct ledger stored;
    struct ledger system;
    bool daemon_runs;        /* in another process, on this directory */
    struct error unreadable; /* a verdict of another process's cannot be read */
};

struct store;

/* Calls back on the loop with each finished batch, which the callee frees. */
struct store *store_start(struct loop *loop, const struct store_options *options,
                          void (*on_done)(void *context, struct batch *batch), void *context);

/* Takes over the batch. The one before must have come back. */
void store_submit(struct store *store, struct batch *batch);

/* With a batch still out, the thread is stuck on the disk, and is left to end with the process. */
void store_stop(struct store *store);

/* All but its queries. */
void batch_free(struct batch *batch);
