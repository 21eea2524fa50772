/* Starting, following and cancelling jobs. */
#include "http/routes.h"

#include "base/clock.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_WAIT_S = 3600
};

static bool read_wait(struct exchange *exchange)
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
    if (!exchange->deadline_ms)
        exchange->deadline_ms = seconds > 0 ? clock_now_ms() + (int64_t)ceil(seconds * 1000) : -1;
    return true;
}

static bool has_ended(const cJSON *job)
{
    return text_find(job_state_names, json_text(job, "state")) >= JOB_DONE;
}

/* The job, which the caller deletes; NULL if the route is to return. */
static cJSON *look_up(struct exchange *exchange)
{
    struct store_sync *sync = &exchange->site->service->sync;
    struct query question = {QUERY_JOB};
    memcpy(question.id, exchange->job_id, sizeof question.id);
    if (!exchange->query) {
        exchange->job_is_ours = store_sync_find(sync, exchange->job_id);
        exchange->seen_changes = sync->foreign_changes;
    }
    struct query *query = exchange_ask(exchange, &question);
    if (!query)
        return NULL;
    cJSON *job = query->answer;
    query->answer = NULL;
    bool absent = !job && strcmp(query->error.code, "no_job") == 0;
    if (absent && !exchange->job_is_ours)
        reply_failure(exchange, MHD_HTTP_NOT_FOUND, "not_found", "%s", query->error.message);
    else if (!job)
        reply_failure(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "history_unavailable", "%s%s",
                      absent ? "the job was not accepted, as " : "",
                      absent ? sync->trouble.message : query->error.message);
    store_sync_forget(query);
    return job;
}

static bool may_have_ended(const struct exchange *exchange)
{
    const struct store_sync *sync = &exchange->site->service->sync;
    const struct job *job = store_sync_find(sync, exchange->job_id);
    return job ? job_has_ended(job)
               : exchange->job_is_ours || sync->foreign_changes != exchange->seen_changes;
}

/* As look_up(), but not before the job has ended or the time is up. */
static cJSON *follow(struct exchange *exchange)
{
    for (;;) {
        cJSON *job = look_up(exchange);
        int64_t left_ms = exchange->waited ? 0 : exchange->deadline_ms - clock_now_ms();
        if (!job || has_ended(job) || left_ms <= 0)
            return job;
        cJSON_Delete(job);
        if (exchange_wait(exchange, may_have_ended, left_ms))
            return NULL;
    }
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
    if (!read_wait(exchange))
        return;
    const struct job *queued = exchange->acted ? NULL : submit(exchange);
    if (queued) {
        exchange->acted = true;
        memcpy(exchange->job_id, queued->id, JOB_ID_SIZE);
    }
    cJSON *job = exchange->acted ? follow(exchange) : NULL;
    char location[ID_SIZE + 8];
    snprintf(location, sizeof location, "/jobs/%s", exchange->job_id);
    if (job)
        reply_json(exchange,
                   exchange->deadline_ms > 0 && has_ended(job) ? MHD_HTTP_OK : MHD_HTTP_ACCEPTED,
                   job, (const char *const[]){"Location", location, NULL});
}

void get_job(struct exchange *exchange)
{
    memcpy(exchange->job_id, exchange->id, ID_SIZE);
    cJSON *job = read_wait(exchange) ? follow(exchange) : NULL;
    if (job)
        reply_json(exchange, MHD_HTTP_OK, job, NULL);
}

void delete_job(struct exchange *exchange)
{
    memcpy(exchange->job_id, exchange->id, ID_SIZE);
    service_cancel(exchange->site->service, exchange->id);
    cJSON *job = look_up(exchange);
    const char *state = json_text(job, "state");
    if (job && strcmp(state, job_state_names[JOB_CANCELLED]) == 0) {
        reply_json(exchange, MHD_HTTP_OK, job, NULL);
        return;
    }
    if (job && has_ended(job))
        reply_failure(exchange, MHD_HTTP_CONFLICT, "job_ended",
                      "job %s is %s; only a queued or running job can be cancelled", exchange->id,
                      state);
    else if (job)
        reply_failure(exchange, MHD_HTTP_CONFLICT, "job_elsewhere",
                      "job %s runs in another clvitals process; interrupt that one", exchange->id);
    cJSON_Delete(job);
}
