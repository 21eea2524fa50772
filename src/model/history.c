#include "model/history.h"

#include "base/mem.h"

#include <stdlib.h>
#include <strings.h>

void history_add(struct history *history, struct job *job)
{
    size_t ended = 0;
    for (size_t i = 0; i < history->count; i++)
        ended += job_has_ended(history->jobs[i]);
    size_t kept = 0;
    for (size_t i = 0; i < history->count; i++) {
        if (ended > history->capacity && job_has_ended(history->jobs[i])) {
            job_free(history->jobs[i]);
            ended--;
        } else {
            history->jobs[kept++] = history->jobs[i];
        }
    }
    history->jobs = mem_resize(history->jobs, kept + 1, sizeof(struct job *));
    history->jobs[kept] = job;
    history->count = kept + 1;
}

void history_free(struct history *history)
{
    for (size_t i = 0; i < history->count; i++)
        job_free(history->jobs[i]);
    free(history->jobs);
}

/* The job's position plus one, or 0. */
static size_t locate(const struct history *history, const char *id)
{
    size_t end = history->count;
    while (end && strcasecmp(history->jobs[end - 1]->id, id) != 0)
        end--;
    return end;
}

struct job *history_find(const struct history *history, const char *id)
{
    size_t end = locate(history, id);
    return end ? history->jobs[end - 1] : NULL;
}

static bool passes(const struct job *job, const struct job_filter *filter)
{
    if (filter->state >= 0 && (int)job->state != filter->state)
        return false;
    bool any_workload = !filter->workload || filter->workload == job->request.params.workload;
    for (size_t i = 0; i < job->run_count; i++) {
        const struct run *run = &job->runs[i];
        if ((any_workload || filter->workload == run->params.workload) &&
            (!filter->device_id || strcasecmp(filter->device_id, run->device_id) == 0))
            return true;
    }
    return false;
}

cJSON *history_page(const struct history *history, const struct job_filter *filter, size_t limit)
{
    cJSON *page = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(page, "jobs");
    const struct job *last = NULL;
    bool more = false;
    size_t end =
        filter->before_id ? MAX(locate(history, filter->before_id), 1) - 1 : history->count;
    for (; end && !more; end--) {
        const struct job *job = history->jobs[end - 1];
        if (!passes(job, filter))
            continue;
        more = limit-- == 0;
        if (!more)
            cJSON_AddItemToArray(list, job_to_json(last = job));
    }
    json_add_text(page, "next", more && last ? last->id : NULL);
    return page;
}
