/* A job: one request, expanded into runs of a workload on a device. */
#pragma once

#include "model/conditions.h"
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
    RUN_MEASURED, /* its figure may yet be found slow, and measured again */
    RUN_ENDED,
};

struct run {
    struct job *job;
    char device_id[ID_SIZE];
    char uuid[ID_SIZE]; /* of the card that had that id when the job was made; or "" */
    char serial[ID_SIZE];
    struct params params;
    enum run_state state;
    bool crowded;   /* another card was working during it */
    bool is_repeat; /* it seemed slow, and is measured again after its card has rested */
    bool alone;     /* it is a repeat for which the job's other cards rest too */
    double progress;
    struct interim_figure figure;
    int64_t started_ms;
    int64_t finished_ms;
    struct conditions conditions; /* from when it is measured until it is judged */
    struct result result;         /* once measured or ended */
    uint64_t version;             /* the job's, when the run was made or ended */
};

struct job {
    char id[JOB_ID_SIZE]; /* ids sort by creation time */
    enum job_state state;
    struct request request;
    uint32_t seed;
    bool held;          /* it may not start until it is stored */
    unsigned users;     /* requests and clients for which it must stay in memory */
    int64_t created_ms; /* wall clock; 0 for not yet */
    int64_t started_ms;
    int64_t finished_ms;
    int64_t started_now_ms; /* monotonic; the scheduler sets it */
    struct run *runs;       /* device by device, and the same ones on each */
    size_t run_count;
    size_t runs_per_device;
    size_t ended_count;
    struct error error;
    /* For a diagnosis: the workload that gave a wrong result, and that result's details. */
    const char *wrong_workload;
    cJSON *wrong_details;

    uint64_t version; /* goes up with each change that is to be stored */
    uint64_t stored_version;
    struct job *next;
};

/* A time and a random tail. Events have such ids too. */
void job_make_id(int64_t wall_ms, char id[JOB_ID_SIZE]);

/* A queued job for the NULL-terminated devices. */
struct job *job_new(const struct request *request, catalogue_entry *catalogue,
                    const struct device *const *devices, int64_t wall_ms);

/* A queued job that repeats a run which gave a wrong result, with its seed, and then screens the
 * device. */
struct job *job_new_diagnosis(const struct run *wrong, catalogue_entry *catalogue, int64_t wall_ms);
void job_free(struct job *job);

bool job_has_ended(const struct job *job);
/* From 0 to 1, with each run weighed by the seconds that it was given. */
double job_progress(const struct job *job);
/* Of those seconds, shared among the runs that go on at once. NaN if no run has any. */
double job_remaining_s(const struct job *job);

/* The first of the job's runs on this run's device. */
struct run *job_device_runs(const struct run *run);
bool job_has_ended_on_device(const struct run *run);
/* Whether it was crowded, in a job that has other cards. */
bool job_ran_beside_peers(const struct run *run);

/* What keeps these ended runs from being done: the first result that is worse than unsupported, or
 * else the first if none is ok. NULL if nothing does. */
const struct run *job_first_failure(const struct run *runs, size_t count);

/* The steps of a job's life. They alone change its state, and never once it has ended. */
void job_start_run(struct run *run, int64_t wall_ms);
/* Takes over the result, and leaves the run measured. */
void job_measure_run(struct run *run, struct result *result, int64_t wall_ms);
/* These two are for a measured run. */
void job_repeat_run(struct run *run);
void job_end_run(struct run *run, int64_t wall_ms);
/* Ends what has not ended as interrupted; `state` is JOB_CANCELLED or JOB_FAILED. */
void job_cut_off(struct job *job, enum job_state state, const char *reason, int64_t wall_ms);
