/* Starting, following and cancelling jobs. */
#include "http/routes.h"

#include "base/clock.h"
#include "base/text.h"
#include "http/permission.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_WAIT_S = 3600
};

static bool read_wait(struct exchange *exchange, const char *text)
{
    double seconds = 0;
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

static bool read_from(struct exchange *exchange, const char *text)
{
    double from = 0;
    if (text && !(text_to_number(text, &from) && from >= 0 && from < 1e9 && from == floor(from))) {
        reply_failure(exchange, MHD_HTTP_BAD_REQUEST, "invalid_parameter",
                      "?from must be the number of results that you already have");
        return false;
    }
    if (text)
        exchange->results = (struct result_choice){.kind = RESULTS_FROM, .from = (int64_t)from};
    return true;
}

static bool has_ended(const cJSON *job)
{
    return text_find(job_state_names, json_text(job, "state")) >= JOB_DONE;
}

/* The job, which the caller deletes; NULL if the route is to return. */
static cJSON *look_up(struct exchange *exchange)
{
    struct query question = {.kind = QUERY_JOB, .results = exchange->results};
    memcpy(question.id, exchange->job_id, sizeof question.id);
    struct query *query = exchange_ask(exchange, &question);
    if (!query)
        return NULL;
    cJSON *job = query->answer;
    query->answer = NULL;
    if (query->state == QUERY_FAILED)
        reply_failure(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "history_unavailable", "%s",
                      query->trouble.message);
    else if (!job && exchange->acted && exchange->site->view->store_trouble->kind != TROUBLE_NONE)
        reply_failure(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "history_unavailable",
                      "the job was not accepted, as %s",
                      exchange->site->view->store_trouble->message);
    else if (!job)
        reply_failure(exchange, MHD_HTTP_NOT_FOUND, "not_found",
                      "there is no job '%s'; /jobs lists them", exchange->job_id);
    if (!job && query->state != QUERY_FAILED)
        idempotency_forget(&exchange->site->job_keys, exchange->job_id);
    service_forget(query);
    return job;
}

static bool has_news(const struct exchange *exchange)
{
    const struct job *job = service_find_job(exchange->site->service, exchange->job_id);
    if (!job || job_has_ended(job))
        return true;
    size_t next = (size_t)exchange->results.from;
    return exchange->results.kind == RESULTS_FROM && next < job->run_count &&
           job->runs[next].state == RUN_ENDED;
}

/* As look_up(), but not before the job has ended, has a result that was asked for, or the time is
 * up. */
static cJSON *follow(struct exchange *exchange)
{
    if (!exchange->query &&
        exchange_wait(exchange, has_news, exchange->deadline_ms - clock_now_ms()))
        return NULL;
    return look_up(exchange);
}

static void refuse_submission(struct exchange *exchange, enum submission outcome,
                              const struct error *error)
{
    static const char *const retry[] = {"Retry-After", "5", NULL};
    if (outcome == SUBMISSION_NO_DEVICE)
        reply_error(exchange, MHD_HTTP_BAD_REQUEST, error, NULL);
    else if (outcome == SUBMISSION_QUEUE_FULL)
        reply_error(exchange, MHD_HTTP_TOO_MANY_REQUESTS, error, retry);
    else
        reply_error(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, error, retry);
}

/* An attached job is a command's. It ends with the connection, which has one at a time. */
static bool submit(struct exchange *exchange, bool attached)
{
    const struct site *site = exchange->site;
    struct client *client = exchange->client;
    struct request request;
    struct error error;
    if (!request_parse_text(&request, site->view->catalogue, buffer_text(&exchange->body),
                            exchange->body.length, &error)) {
        reply_error(exchange, MHD_HTTP_BAD_REQUEST, &error, NULL);
        return false;
    }
    if (request.force && !permission_check(exchange, PRIVILEGE_FORCE))
        return false;
    request.origin = attached ? ORIGIN_COMMAND : ORIGIN_API;
    enum submission outcome = service_submit(site->service, &request, exchange->job_id, &error);
    if (outcome != SUBMISSION_QUEUED) {
        refuse_submission(exchange, outcome, &error);
        return false;
    }
    if (attached && client->job_id[0])
        service_release_job(site->service, client->job_id);
    if (attached)
        memcpy(client->job_id, exchange->job_id, sizeof client->job_id);
    return true;
}

/* A request that comes again with its key gets the job that it got before. */
static bool submit_once(struct exchange *exchange, bool attached)
{
    struct idempotency *keys = &exchange->site->job_keys;
    const char *key = exchange_header(exchange, "Idempotency-Key");
    if (!key)
        return submit(exchange, attached);
    if (!idempotency_is_valid(key)) {
        reply_failure(
            exchange, MHD_HTTP_BAD_REQUEST, "invalid_parameter",
            "Idempotency-Key must be 1 to %d ASCII characters with no space, such as a UUID",
            IDEMPOTENCY_KEY_SIZE - 1);
        return false;
    }
    uint64_t body_hash = text_hash(buffer_text(&exchange->body), exchange->body.length);
    const struct idempotency_entry *earlier = idempotency_find(keys, key);
    if (earlier && earlier->body_hash != body_hash) {
        reply_failure(exchange, MHD_HTTP_UNPROCESSABLE_CONTENT, "key_reused",
                      "this Idempotency-Key came with another body, and started job %s",
                      earlier->job_id);
        return false;
    }
    if (earlier) {
        memcpy(exchange->job_id, earlier->job_id, sizeof earlier->job_id);
        return true;
    }
    if (!submit(exchange, attached))
        return false;
    idempotency_add(keys, key, body_hash, exchange->job_id);
    return true;
}

void post_bench(struct exchange *exchange)
{
    const char *const names[] = {"wait", exchange->client->is_local ? "attached" : NULL, NULL};
    const char *values[2] = {0};
    bool attached = false;
    if (!exchange_query(exchange, names, values) || !read_wait(exchange, values[0]) ||
        !exchange_read_flag(exchange, "attached", values[1], &attached))
        return;
    exchange->acted = exchange->acted || submit_once(exchange, attached);
    cJSON *job = exchange->acted ? follow(exchange) : NULL;
    char location[ID_SIZE + 8];
    snprintf(location, sizeof location, "/jobs/%s", exchange->job_id);
    if (job)
        reply_json(exchange,
                   exchange->deadline_ms > 0 && has_ended(job) ? MHD_HTTP_OK : MHD_HTTP_ACCEPTED,
                   job, (const char *const[]){"Location", location, NULL});
}

static bool start_check(struct exchange *exchange)
{
    const struct site *site = exchange->site;
    struct request request;
    struct error error;
    if (!exchange_query(exchange, (const char *const[]){NULL}, NULL))
        return false;
    if (!request_parse_check(&request, site->view->catalogue, buffer_text(&exchange->body),
                             exchange->body.length, &error)) {
        reply_error(exchange, MHD_HTTP_BAD_REQUEST, &error, NULL);
        return false;
    }
    request.origin = exchange->client->is_local ? ORIGIN_COMMAND : ORIGIN_API;
    enum submission outcome = SUBMISSION_QUEUED;
    exchange->check = service_check_start(site->service, &request, &outcome, &error);
    if (!exchange->check)
        refuse_submission(exchange, outcome, &error);
    return exchange->check;
}

static bool is_check_done(const struct exchange *exchange)
{
    return service_check_is_done(exchange->check);
}

void post_check(struct exchange *exchange)
{
    exchange->acted = exchange->acted || start_check(exchange);
    if (exchange->acted && !exchange_wait(exchange, is_check_done, MAX_WAIT_S * 1000L))
        reply_json(exchange, MHD_HTTP_OK,
                   service_check_to_json(exchange->site->service, exchange->check), NULL);
}

void get_job(struct exchange *exchange)
{
    const char *values[2];
    text_copy(exchange->job_id, sizeof exchange->job_id, exchange->id);
    if (!exchange_query(exchange, (const char *const[]){"wait", "from", NULL}, values) ||
        !read_wait(exchange, values[0]) || !read_from(exchange, values[1]))
        return;
    cJSON *job = follow(exchange);
    if (job)
        reply_json(exchange, MHD_HTTP_OK, job, NULL);
}

void delete_job(struct exchange *exchange)
{
    /* Any user may use the socket, even where the port asks for a token. */
    bool is_others =
        exchange->client->is_local && strcasecmp(exchange->client->job_id, exchange->id) != 0;
    if (is_others && !permission_check(exchange, PRIVILEGE_OPERATOR))
        return;
    text_copy(exchange->job_id, sizeof exchange->job_id, exchange->id);
    service_cancel(exchange->site->service, exchange->id);
    cJSON *job = look_up(exchange);
    if (!job)
        return;
    const char *state = json_text(job, "state");
    if (strcmp(state, job_state_names[JOB_CANCELLED]) == 0) {
        reply_json(exchange, MHD_HTTP_OK, job, NULL);
        return;
    }
    reply_failure(exchange, MHD_HTTP_CONFLICT, "job_ended",
                  "job %s is %s; only a queued or running job can be cancelled", exchange->id,
                  state);
    cJSON_Delete(job);
}
