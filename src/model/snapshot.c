#include "model/snapshot.h"

#include "base/mem.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

const char crash_reason[] = "clvitals ended abruptly";

static struct run_snapshot take_run(const struct run *run)
{
    struct run_snapshot copy = {.position = run - run->job->runs, .ended = run->state == RUN_ENDED};
    memcpy(copy.device_id, run->device_id, sizeof copy.device_id);
    memcpy(copy.uuid, run->uuid, sizeof copy.uuid);
    memcpy(copy.serial, run->serial, sizeof copy.serial);
    text_copy(copy.workload, sizeof copy.workload, run->params.workload->name);
    text_copy(copy.unit, sizeof copy.unit, run->params.workload->unit);
    params_label(&run->params, copy.label);
    if (copy.ended) {
        copy.started_ms = run->started_ms;
        copy.finished_ms = run->finished_ms;
        copy.result = result_copy(&run->result);
    } else {
        result_init(&copy.result, RESULT_INTERRUPTED, crash_reason);
        copy.result.params = params_to_json(&run->params, false);
    }
    return copy;
}

struct job_snapshot *job_snapshot_take(const struct job *job, uint64_t since_version)
{
    struct job_snapshot *copy = mem_alloc(sizeof *copy);
    *copy = (struct job_snapshot){
        .state = job->state,
        .selector = mem_strdup(job->request.selector),
        .params = params_to_json(&job->request.params, true),
        .force = job->request.force,
        .origin = job->request.origin,
        .progress = job_progress(job),
        .created_ms = job->created_ms,
        .started_ms = job->started_ms,
        .finished_ms = job->finished_ms,
        .version = job->version,
    };
    memcpy(copy->id, job->id, sizeof copy->id);
    text_copy(copy->workload, sizeof copy->workload, job->request.params.workload->name);
    if (job->error.code) {
        text_copy(copy->error_code, sizeof copy->error_code, job->error.code);
        memcpy(copy->error_message, job->error.message, sizeof copy->error_message);
    }
    size_t count = 0;
    for (size_t i = 0; i < job->run_count; i++)
        count += job->runs[i].version > since_version;
    copy->runs = count ? mem_alloc(count * sizeof *copy->runs) : NULL;
    for (size_t i = 0; copy->run_count < count; i++)
        if (job->runs[i].version > since_version)
            copy->runs[copy->run_count++] = take_run(&job->runs[i]);
    return copy;
}

void job_snapshot_free(struct job_snapshot *job)
{
    for (size_t i = 0; i < job->run_count; i++)
        result_free(&job->runs[i].result);
    free(job->runs);
    free(job->selector);
    cJSON_Delete(job->params);
    free(job);
}

cJSON *job_snapshot_to_json(const struct job_snapshot *job)
{
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "id", job->id);
    json_add_text(entry, "state", job_state_names[job->state]);
    json_add_text(entry, "workload", job->workload);
    json_add_text(entry, "device", job->selector);
    cJSON_AddItemToObject(entry, "params",
                          job->params ? cJSON_Duplicate(job->params, true) : cJSON_CreateObject());
    cJSON_AddBoolToObject(entry, "force", job->force);
    json_add_text(entry, "origin", origin_names[job->origin]);
    json_add_number(entry, "progress", job->progress);
    json_add_time(entry, "created_at", (double)job->created_ms);
    json_add_time(entry, "started_at", (double)job->started_ms);
    json_add_time(entry, "finished_at", (double)job->finished_ms);
    struct error error = {.code = job->error_code};
    memcpy(error.message, job->error_message, sizeof error.message);
    cJSON_AddItemToObject(entry, "error",
                          job->error_code[0] ? json_error(&error) : cJSON_CreateNull());
    return entry;
}

cJSON *run_snapshot_to_json(const struct run_snapshot *run)
{
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "device", run->device_id);
    json_add_text(entry, "uuid", run->uuid);
    json_add_text(entry, "serial", run->serial);
    json_add_text(entry, "workload", run->workload);
    json_add_text(entry, "label", run->label);
    json_add_time(entry, "started_at", (double)run->started_ms);
    json_add_time(entry, "finished_at", (double)run->finished_ms);
    result_to_json(&run->result, run->unit, entry);
    return entry;
}

void job_add_live_json(const struct job *job, cJSON *entry)
{
    if (job->state != JOB_RUNNING)
        return;
    json_add_number(entry, "remaining_seconds", job_remaining_s(job));
    cJSON *list = cJSON_AddArrayToObject(entry, "running");
    for (const struct run *run = job->runs; run < job->runs + job->run_count; run++) {
        if (run->state != RUN_ACTIVE)
            continue;
        char label[LABEL_TEXT_SIZE];
        params_label(&run->params, label);
        cJSON *item = json_append_object(list);
        json_add_text(item, "device", run->device_id);
        json_add_text(item, "label", label);
        interim_figure_to_json(&run->figure, item);
    }
}

cJSON *job_to_json(const struct job *job, struct result_choice choice)
{
    struct job_snapshot *head = job_snapshot_take(job, job->version);
    cJSON *entry = job_snapshot_to_json(head);
    job_snapshot_free(head);
    job_add_live_json(job, entry);
    if (choice.kind == RESULTS_NONE)
        return entry;
    cJSON *results = cJSON_AddArrayToObject(entry, "results");
    for (size_t i = (size_t)choice.from; i < job->run_count; i++) {
        if (job->runs[i].state != RUN_ENDED && choice.kind == RESULTS_FROM)
            break;
        if (job->runs[i].state != RUN_ENDED)
            continue;
        struct run_snapshot run = take_run(&job->runs[i]);
        cJSON_AddItemToArray(results, run_snapshot_to_json(&run));
        result_free(&run.result);
    }
    return entry;
}
