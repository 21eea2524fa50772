#include "model/job.h"

#include "base/mem.h"
#include "base/text.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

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
            *run = (struct run){.job = job, .params = *params};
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

struct job *job_new(const struct request *request, catalogue_entry *catalogue,
                    const struct device *const *devices, int64_t wall_ms, uint64_t entropy)
{
    struct job *job = mem_alloc(sizeof *job);
    job->request = *request;
    job->created_ms = wall_ms;
    job->seed = (uint32_t)entropy;
    text_format(job->id, sizeof job->id, "%011" PRIx64 "-%06" PRIx64, (uint64_t)wall_ms,
                entropy >> 40);
    for (size_t i = 0; devices[i]; i++)
        expand(job, catalogue, devices[i], &request->params);
    job->runs = mem_alloc(job->run_count * sizeof *job->runs);
    job->run_count = 0;
    for (size_t i = 0; devices[i]; i++)
        expand(job, catalogue, devices[i], &request->params);
    return job;
}

void job_free(struct job *job)
{
    for (size_t i = 0; i < job->run_count; i++)
        result_free(&job->runs[i].result);
    free(job->runs);
    free(job);
}

bool job_has_ended(const struct job *job)
{
    return job->state >= JOB_DONE;
}

double job_progress(const struct job *job)
{
    double sum = 0;
    for (size_t i = 0; i < job->run_count; i++)
        sum += job->runs[i].progress;
    return floor(sum / (double)job->run_count * 1000) / 1000;
}

static void set_state(struct job *job, enum job_state state, int64_t wall_ms)
{
    assert(!job_has_ended(job) && state >= job->state);
    if (state == JOB_RUNNING && job->state == JOB_QUEUED)
        job->started_ms = wall_ms;
    job->state = state;
    if (job_has_ended(job))
        job->finished_ms = wall_ms;
}

struct run *job_next_run(const struct run *run)
{
    struct run *next = run->job->runs + (run - run->job->runs) + 1;
    bool is_next =
        next < run->job->runs + run->job->run_count && strcmp(next->device_id, run->device_id) == 0;
    return is_next ? next : NULL;
}

const struct run *job_first_failure(const struct job *job, const char *device_id)
{
    const struct run *first = NULL;
    bool verified = false;
    for (const struct run *run = job->runs; run < job->runs + job->run_count; run++) {
        if (device_id && strcmp(run->device_id, device_id) != 0)
            continue;
        if (run->result.status != RESULT_OK && run->result.status != RESULT_UNSUPPORTED)
            return run;
        first = first ? first : run;
        verified |= run->result.status == RESULT_OK;
    }
    return verified ? NULL : first;
}

static enum job_state judge(struct job *job)
{
    const struct run *blamed = job_first_failure(job, NULL);
    if (!blamed)
        return JOB_DONE;
    error_set(&job->error, result_status_names[blamed->result.status], "%s on %s: %s",
              blamed->params.workload->name, blamed->device_id, result_explain(&blamed->result));
    return JOB_FAILED;
}

void job_start_run(struct run *run, int64_t wall_ms)
{
    assert(run->state == RUN_WAITING);
    run->state = RUN_ACTIVE;
    set_state(run->job, JOB_RUNNING, wall_ms);
}

static void keep_result(struct run *run, const struct result *result)
{
    assert(run->state != RUN_ENDED);
    run->state = RUN_ENDED;
    run->result = *result;
    if (!cJSON_GetArraySize(run->result.params)) {
        cJSON_Delete(run->result.params);
        run->result.params = params_to_json(&run->params, false);
    }
    run->job->ended_count++;
}

void job_end_run(struct run *run, struct result *result, int64_t wall_ms)
{
    struct job *job = run->job;
    keep_result(run, result);
    *result = (struct result){0};
    run->progress = 1;
    set_state(job, JOB_RUNNING, wall_ms);
    if (job->ended_count == job->run_count)
        set_state(job, judge(job), wall_ms);
}

void job_cut_off(struct job *job, enum job_state state, const char *reason, int64_t wall_ms)
{
    if (job_has_ended(job))
        return;
    for (size_t i = 0; i < job->run_count; i++) {
        if (job->runs[i].state == RUN_ENDED)
            continue;
        struct result result;
        result_init(&result, RESULT_INTERRUPTED, reason);
        keep_result(&job->runs[i], &result);
    }
    error_set(&job->error, state == JOB_CANCELLED ? "cancelled" : "interrupted", "%s", reason);
    set_state(job, state, wall_ms);
}

cJSON *run_to_json(const struct run *run)
{
    char label[LABEL_TEXT_SIZE];
    params_label(&run->params, label);
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "device", run->device_id);
    json_add_text(entry, "workload", run->params.workload->name);
    json_add_text(entry, "label", label);
    result_to_json(&run->result, run->params.workload->unit, entry);
    return entry;
}

cJSON *run_cut_off_to_json(const struct run *run, const char *reason)
{
    struct run cut = *run;
    result_init(&cut.result, RESULT_INTERRUPTED, reason);
    cut.result.params = params_to_json(&run->params, false);
    cJSON *entry = run_to_json(&cut);
    result_free(&cut.result);
    return entry;
}

cJSON *job_head_to_json(const struct job *job)
{
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "id", job->id);
    json_add_text(entry, "state", job_state_names[job->state]);
    json_add_text(entry, "workload", job->request.params.workload->name);
    json_add_text(entry, "device", job->request.selector);
    cJSON_AddItemToObject(entry, "params", params_to_json(&job->request.params, true));
    cJSON_AddBoolToObject(entry, "force", job->request.force);
    json_add_text(entry, "origin", origin_names[job->request.origin]);
    json_add_number(entry, "progress", job_progress(job));
    json_add_time(entry, "created_at", (double)job->created_ms);
    json_add_time(entry, "started_at", (double)job->started_ms);
    json_add_time(entry, "finished_at", (double)job->finished_ms);
    cJSON_AddItemToObject(entry, "error",
                          job->error.code ? json_error(&job->error) : cJSON_CreateNull());
    return entry;
}

cJSON *job_to_json(const struct job *job)
{
    cJSON *entry = job_head_to_json(job);
    cJSON *results = cJSON_AddArrayToObject(entry, "results");
    for (size_t i = 0; i < job->run_count; i++)
        if (job->runs[i].state == RUN_ENDED)
            cJSON_AddItemToArray(results, run_to_json(&job->runs[i]));
    return entry;
}
