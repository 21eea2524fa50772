/* A job: one request, expanded into runs of a workload on a device. */
#pragma once

#include "model/request.h"
#include "model/result.h"

enum {
    JOB_ID_SIZE = 21
};

enum job_state {
    JOB_QUEUED,
    JOB_RUNNING,
    JOB_DONE,
    JOB_FAILED,
    JOB_CANCELLED,
    JOB_STATE_COUNT,
};
extern const char *const job_state_names[];

enum run_state {
    RUN_WAITING,
    RUN_ACTIVE,
    RUN_ENDED,
};

struct run {
    struct job *job;
    char device_id[ID_SIZE];
    struct params params;
    enum run_state state;
    double progress;      /* 0 to 1 */
    struct result result; /* once ended */
};

struct job {
    char id[JOB_ID_SIZE]; /* ids sort by creation time */
    enum job_state state;
    struct request request;
    uint32_t seed;
    bool held;          /* it may not start until it is stored */
    int64_t created_ms; /* wall clock; 0 for not yet */
    int64_t started_ms;
    int64_t finished_ms;
    struct run *runs; /* device by device */
    size_t run_count;
    size_t ended_count;
    struct error error;
    struct job *next;
};

/* A queued job for the NULL-terminated devices. `entropy` gives the seed and the id's tail. */
struct job *job_new(const struct request *request, catalogue_entry *catalogue,
                    const struct device *const *devices, int64_t wall_ms, uint64_t entropy);
void job_free(struct job *job);

bool job_has_ended(const struct job *job);
double job_progress(const struct job *job);

/* The job's next run on the same device, or NULL. */
struct run *job_next_run(const struct run *run);

/* What keeps an ended job, or its part on one device, from being done: the first result that is
 * worse than unsupported, or else the first if none is ok. NULL if nothing does. */
const struct run *job_first_failure(const struct job *job, const char *device_id);

/* The events of a job's life. They alone change its state, and never once it has ended. */
void job_start_run(struct run *run, int64_t wall_ms);
/* Takes over the result. */
void job_end_run(struct run *run, struct result *result, int64_t wall_ms);
/* Ends what has not ended as interrupted; `state` is JOB_CANCELLED or JOB_FAILED. */
void job_cut_off(struct job *job, enum job_state state, const char *reason, int64_t wall_ms);

/* The caller deletes the trees. */
cJSON *job_to_json(const struct job *job);
cJSON *run_to_json(const struct run *run);
/* All but the results. */
cJSON *job_head_to_json(const struct job *job);
/* The result that a run which has not ended would get if it were cut off. */
cJSON *run_cut_off_to_json(const struct run *run, const char *reason);
