/* Jobs and runs as plain data that needs no catalogue: what the history stores, and the one place
 * where they become JSON. */
#pragma once

#include "model/job.h"

struct run_snapshot {
    int64_t position; /* in its job */
    bool ended;       /* until then, its result is the one that a crash would leave it with */
    char device_id[ID_SIZE];
    char uuid[ID_SIZE];
    char serial[ID_SIZE];
    char workload[ID_SIZE];
    char label[LABEL_TEXT_SIZE];
    char unit[ID_SIZE];
    int64_t started_ms;
    int64_t finished_ms;
    struct result result;
};

/* It owns what it points to. */
struct job_snapshot {
    char id[JOB_ID_SIZE];
    enum job_state state;
    char workload[ID_SIZE];
    char *selector;
    cJSON *params;
    bool force;
    enum origin origin;
    double progress;
    int64_t created_ms;
    int64_t started_ms;
    int64_t finished_ms;
    char error_code[ID_SIZE]; /* "" for none */
    char error_message[MESSAGE_SIZE];

    uint64_t version;
    struct run_snapshot *runs;
    size_t run_count;
    struct job_snapshot *next;
};

/* The message of every run that a crash cut off. */
extern const char crash_reason[];

/* With the runs that have changed since a version of the job: all for 0, and none for its own. */
struct job_snapshot *job_snapshot_take(const struct job *job, uint64_t since_version);
void job_snapshot_free(struct job_snapshot *job);

/* The caller deletes the trees. A job's has no results. */
cJSON *job_snapshot_to_json(const struct job_snapshot *job);
cJSON *run_snapshot_to_json(const struct run_snapshot *run);

/* Which of a job's ended runs are shown. */
struct result_choice {
    enum {
        RESULTS_ALL,
        RESULTS_NONE,
        RESULTS_FROM, /* from a position on, up to the first run that has not ended */
    } kind;
    int64_t from;
};

/* Puts what only a running job in memory knows into its tree: the time left, and the runs that go
 * on. */
void job_add_live_json(const struct job *job, cJSON *entry);

/* A job that is in memory, as the history would show it. */
cJSON *job_to_json(const struct job *job, struct result_choice choice);
