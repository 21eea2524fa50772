#include "model/job.h"

#include "base/mem.h"
#include "base/text.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_REPLAY_S = 5
};

const char *const job_state_names[] = {"queued", "running", "done", "failed", "cancelled", NULL};

/* Adds the runs of a workload or suite, or only counts them while job->runs is NULL. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as suites nest in the catalogue
static void expand(struct job *job, catalogue_entry *catalogue, const struct device *device,
                   const struct params *params)
{
    const struct suite_member *member = params->workload->members;
    if (!member) {
        if (job->runs) {
            struct run *run = &job->runs[job->run_count];
            *run = (struct run){.job = job, .params = *params, .version = job->version};
            text_copy(run->device_id, sizeof run->device_id, device->id);
            params_choose(&run->params, "seed", job->seed);
        }
        job->run_count++;
        return;
    }
    for (; member->workload; member++) {
        struct params own;
        struct error error;
        params_init(&own, catalogue_find(catalogue, member->workload));
        cJSON *fixed = cJSON_Parse(member->params);
        bool valid = params_parse(&own, fixed, &error);
        assert(valid && (fixed || !member->params));
        cJSON_Delete(fixed);
        params_inherit(&own, params);
        expand(job, catalogue, device, &own);
    }
}

void job_make_id(int64_t wall_ms, char id[JOB_ID_SIZE])
{
    text_format(id, JOB_ID_SIZE, "%011" PRIx64 "-%06x", (uint64_t)wall_ms, arc4random() >> 8);
}

static struct job *start_job(const struct request *request, int64_t wall_ms)
{
    struct job *job = mem_alloc(sizeof *job);
    *job = (struct job){
        .request = *request, .seed = arc4random(), .created_ms = wall_ms, .version = 1};
    job_make_id(wall_ms, job->id);
    return job;
}

struct job *job_new(const struct request *request, catalogue_entry *catalogue,
                    const struct device *const *devices, int64_t wall_ms)
{
    struct job *job = start_job(request, wall_ms);
    size_t device_count = 0;
    while (devices[device_count])
        device_count++;
    expand(job, catalogue, devices[0], &request->params);
    job->runs_per_device = job->run_count;
    job->runs = mem_alloc(device_count * job->runs_per_device * sizeof *job->runs);
    job->run_count = 0;
    for (size_t i = 0; i < device_count; i++)
        expand(job, catalogue, devices[i], &request->params);
    return job;
}

/* A burn names the stage that failed, which is quicker to repeat than all of it. */
static struct params choose_replay(const struct run *wrong, catalogue_entry *catalogue)
{
    struct error error;
    struct params replay = wrong->params;
    const cJSON *stage = json_member(wrong->result.details, "failed_stage");
    const struct workload_info *workload = catalogue_find(catalogue, json_text(stage, "workload"));
    if (workload && !workload->members) {
        params_init(&replay, workload);
        if (!params_parse(&replay, json_member(stage, "params"), &error))
            replay = wrong->params;
    }
    if (params_number(&replay, "seconds") > LONGEST_REPLAY_S) {
        cJSON *shorter = cJSON_CreateObject();
        json_add_number(shorter, "seconds", LONGEST_REPLAY_S);
        params_parse(&replay, shorter, &error);
        cJSON_Delete(shorter);
    }
    params_choose(&replay, "seed", params_number(&wrong->params, "seed"));
    return replay;
}

struct job *job_new_diagnosis(const struct run *wrong, catalogue_entry *catalogue, int64_t wall_ms)
{
    struct request request = {.force = wrong->job->request.force, .origin = ORIGIN_DIAGNOSIS};
    params_init(&request.params, catalogue_find(catalogue, "screen"));
    text_copy(request.selector, sizeof request.selector, wrong->device_id);
    struct job *job = start_job(&request, wall_ms);
    job->wrong_workload = wrong->params.workload->name;
    job->wrong_details = cJSON_Duplicate(wrong->result.details, true);
    job->run_count = 2;
    job->runs_per_device = job->run_count;
    job->runs = mem_alloc(job->run_count * sizeof *job->runs);
    job->runs[0].params = choose_replay(wrong, catalogue);
    job->runs[1].params = request.params;
    for (struct run *run = job->runs; run < job->runs + job->run_count; run++) {
        run->job = job;
        run->version = job->version;
        memcpy(run->device_id, wrong->device_id, sizeof run->device_id);
        params_choose(&run->params, "seed", job->seed);
    }
    return job;
}

void job_free(struct job *job)
{
    for (size_t i = 0; i < job->run_count; i++) {
        result_free(&job->runs[i].result);
        conditions_clear(&job->runs[i].conditions);
    }
    cJSON_Delete(job->wrong_details);
    free(job->runs);
    free(job);
}

bool job_has_ended(const struct job *job)
{
    return job->state >= JOB_DONE;
}

/* 0 for a run that takes as long as it needs, which is a moment. */
static double given_seconds(const struct run *run)
{
    const struct param_value *seconds = params_find(&run->params, "seconds");
    return seconds && seconds->known ? seconds->number : 0;
}

double job_progress(const struct job *job)
{
    double done = 0;
    double total = 0;
    for (const struct run *run = job->runs; run < job->runs + job->run_count; run++) {
        double weight = fmax(given_seconds(run), 1);
        done += weight * run->progress;
        total += weight;
    }
    return floor(done / total * 1e5) / 1e5;
}

double job_remaining_s(const struct job *job)
{
    double left_s = 0;
    size_t active = 0;
    for (const struct run *run = job->runs; run < job->runs + job->run_count; run++) {
        if (run->state <= RUN_ACTIVE)
            left_s += given_seconds(run) * (1 - run->progress);
        active += run->state == RUN_ACTIVE;
    }
    return left_s > 0 ? ceil(left_s / (double)MAX(active, 1)) : NAN;
}

static void set_state(struct job *job, enum job_state state, int64_t wall_ms)
{
    assert(!job_has_ended(job) && state >= job->state);
    if (state == job->state)
        return;
    if (state == JOB_RUNNING)
        job->started_ms = wall_ms;
    job->state = state;
    job->version++;
    if (job_has_ended(job))
        job->finished_ms = wall_ms;
}

struct run *job_device_runs(const struct run *run)
{
    size_t position = (size_t)(run - run->job->runs);
    return &run->job->runs[position - position % run->job->runs_per_device];
}

bool job_has_ended_on_device(const struct run *run)
{
    const struct run *runs = job_device_runs(run);
    for (size_t i = 0; i < run->job->runs_per_device; i++)
        if (runs[i].state != RUN_ENDED)
            return false;
    return true;
}

const struct run *job_first_failure(const struct run *runs, size_t count)
{
    bool verified = false;
    for (const struct run *run = runs; run < runs + count; run++) {
        if (run->result.status != RESULT_OK && run->result.status != RESULT_UNSUPPORTED)
            return run;
        verified |= run->result.status == RESULT_OK;
    }
    return verified ? NULL : runs;
}

static enum job_state judge(struct job *job)
{
    const struct run *failure = job_first_failure(job->runs, job->run_count);
    if (!failure)
        return JOB_DONE;
    error_set(&job->error, result_status_names[failure->result.status], "%s on %s: %s",
              failure->params.workload->name, failure->device_id, result_explain(&failure->result));
    return JOB_FAILED;
}

bool job_ran_beside_peers(const struct run *run)
{
    return run->crowded && run->job->run_count > run->job->runs_per_device;
}

void job_start_run(struct run *run, int64_t wall_ms)
{
    assert(run->state == RUN_WAITING);
    run->state = RUN_ACTIVE;
    run->started_ms = wall_ms;
    set_state(run->job, JOB_RUNNING, wall_ms);
}

void job_measure_run(struct run *run, struct result *result, int64_t wall_ms)
{
    assert(run->state < RUN_MEASURED);
    run->state = RUN_MEASURED;
    run->finished_ms = wall_ms;
    run->result = *result;
    *result = (struct result){0};
    if (!cJSON_GetArraySize(run->result.params)) {
        cJSON_Delete(run->result.params);
        run->result.params = params_to_json(&run->params, false);
    }
}

void job_repeat_run(struct run *run)
{
    assert(run->state == RUN_MEASURED);
    result_free(&run->result);
    conditions_clear(&run->conditions);
    run->state = RUN_WAITING;
    run->is_repeat = true;
    run->alone = job_ran_beside_peers(run);
    run->crowded = false;
}

static void close_run(struct run *run)
{
    assert(run->state == RUN_MEASURED);
    run->state = RUN_ENDED;
    run->version = ++run->job->version;
    run->job->ended_count++;
}

void job_end_run(struct run *run, int64_t wall_ms)
{
    struct job *job = run->job;
    close_run(run);
    run->progress = 1;
    set_state(job, JOB_RUNNING, wall_ms);
    if (job->ended_count == job->run_count)
        set_state(job, judge(job), wall_ms);
}

void job_cut_off(struct job *job, enum job_state state, const char *reason, int64_t wall_ms)
{
    if (job_has_ended(job))
        return;
    for (struct run *run = job->runs; run < job->runs + job->run_count; run++) {
        if (run->state < RUN_MEASURED) {
            struct result result;
            result_init(&result, RESULT_INTERRUPTED, reason);
            job_measure_run(run, &result, wall_ms);
        }
        if (run->state == RUN_MEASURED)
            close_run(run);
    }
    error_set(&job->error, state == JOB_CANCELLED ? "cancelled" : "interrupted", "%s", reason);
    set_state(job, state, wall_ms);
}
