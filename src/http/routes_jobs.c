/* Starting, following and cancelling jobs. */
#include "http/routes.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_WAIT_S = 3600,
    DEFAULT_PAGE = 50,
    MAX_PAGE = 200,
};

static bool read_wait(struct exchange *exchange, int64_t *wait_ms)
{
    const char *text = NULL;
    double seconds = 0;
    if (!exchange_query(exchange, (const char *const[]){"wait", NULL}, &text))
        return false;
    if (text && !(text_to_seconds(text, &seconds) && seconds >= 0 && seconds <= MAX_WAIT_S)) {
        reply_failure(exchange, MHD_HTTP_BAD_REQUEST, "invalid_parameter",
                      "?wait must be a number of seconds from 0 to %d, not '%.60s'", MAX_WAIT_S,
                      text);
        return false;
    }
    *wait_ms = (int64_t)ceil(seconds * 1000);
    return true;
}

static const struct job *find_job(struct exchange *exchange, const char *id)
{
    const struct job *job = history_find(&exchange->site->service->history, id);
    if (!job)
        reply_failure(exchange, MHD_HTTP_NOT_FOUND, "not_found",
                      "there is no job '%s'; /jobs lists the ids", id);
    return job;
}

static bool has_ended(const struct exchange *exchange)
{
    const struct job *job = history_find(&exchange->site->service->history, exchange->job_id);
    return !job || job_has_ended(job);
}

static bool hold_for(struct exchange *exchange, const struct job *job, int64_t wait_ms)
{
    memcpy(exchange->job_id, job->id, JOB_ID_SIZE);
    return exchange_wait(exchange, has_ended, wait_ms);
}

static const struct job *submit(struct exchange *exchange)
{
    struct service *service = exchange->site->service;
    struct request request;
    struct error error;
    bool valid = request_parse_text(&request, service->catalogue, buffer_text(&exchange->body),
                                    exchange->body.length, &error);
    if (valid && request.force && !exchange->site->access.token[0]) {
        reply_failure(exchange, MHD_HTTP_FORBIDDEN, "forbidden",
                      "force: over HTTP it needs the token; set http.token_file, or use `clvitals "
                      "bench --force`");
        return NULL;
    }
    const struct job *job = valid ? service_submit(service, &request, &error) : NULL;
    if (!job && (!valid || strcmp(error.code, "no_device") == 0))
        reply_error(exchange, MHD_HTTP_BAD_REQUEST, &error, NULL);
    else if (!job)
        reply_error(exchange,
                    service->stopping ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_TOO_MANY_REQUESTS,
                    &error, (const char *const[]){"Retry-After", "5", NULL});
    return job;
}

void post_bench(struct exchange *exchange)
{
    int64_t wait_ms = 0;
    if (!read_wait(exchange, &wait_ms))
        return;
    const struct job *job =
        exchange->job_id[0] ? find_job(exchange, exchange->job_id) : submit(exchange);
    if (!job || hold_for(exchange, job, wait_ms))
        return;
    char location[JOB_ID_SIZE + 8];
    snprintf(location, sizeof location, "/jobs/%s", job->id);
    reply_json(exchange, wait_ms && job_has_ended(job) ? MHD_HTTP_OK : MHD_HTTP_ACCEPTED,
               job_to_json(job), (const char *const[]){"Location", location, NULL});
}

void get_job(struct exchange *exchange)
{
    int64_t wait_ms = 0;
    const struct job *job = read_wait(exchange, &wait_ms) ? find_job(exchange, exchange->id) : NULL;
    if (job && !hold_for(exchange, job, wait_ms))
        reply_json(exchange, MHD_HTTP_OK, job_to_json(job), NULL);
}

void delete_job(struct exchange *exchange)
{
    const struct job *job = find_job(exchange, exchange->id);
    if (!job)
        return;
    service_cancel(exchange->site->service, job->id);
    if (job->state == JOB_CANCELLED)
        reply_json(exchange, MHD_HTTP_OK, job_to_json(job), NULL);
    else
        reply_failure(exchange, MHD_HTTP_CONFLICT, "job_ended",
                      "job %s is %s; only a queued or running job can be cancelled", job->id,
                      job_state_names[job->state]);
}

void get_jobs(struct exchange *exchange)
{
    enum {
        DEVICE,
        WORKLOAD,
        STATE,
        BEFORE,
        LIMIT,
        KEYS
    };
    static const char *const names[] = {"device", "workload", "state", "before", "limit", NULL};
    const struct service *service = exchange->site->service;
    const char *values[KEYS];
    if (!exchange_query(exchange, names, values))
        return;
    struct job_filter filter = {
        .device_id = values[DEVICE],
        .workload = values[WORKLOAD] ? catalogue_find(service->catalogue, values[WORKLOAD]) : NULL,
        .state = values[STATE] ? text_find(job_state_names, values[STATE]) : -1,
        .before_id = values[BEFORE],
    };
    double limit = DEFAULT_PAGE;
    const char *complaint = NULL;
    if (values[DEVICE] && !inventory_device(&service->inventory, values[DEVICE]))
        complaint = "?device must be one of the ids at /devices";
    else if (values[WORKLOAD] && !filter.workload)
        complaint = "?workload must be one of the names at /workloads";
    else if (values[STATE] && filter.state < 0)
        complaint = "?state must be queued, running, done, failed or cancelled";
    else if (values[BEFORE] && !history_find(&service->history, values[BEFORE]))
        complaint = "?before must be the id of a job, such as the last page's \"next\"";
    else if (values[LIMIT] && !(text_to_number(values[LIMIT], &limit) && limit >= 1 &&
                                limit <= MAX_PAGE && limit == floor(limit)))
        complaint = "?limit must be a whole number from 1 to 200";
    if (complaint)
        reply_failure(exchange, MHD_HTTP_BAD_REQUEST, "invalid_parameter", "%s", complaint);
    else
        reply_json(exchange, MHD_HTTP_OK, history_page(&service->history, &filter, (size_t)limit),
                   NULL);
}
