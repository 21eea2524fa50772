/* Pages of the history. */
#include "http/routes.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

enum {
    DEFAULT_PAGE = 50,
    MAX_PAGE = 200,
};

enum key {
    KEY_DEVICE,
    KEY_WORKLOAD,
    KEY_BEFORE,
    KEY_LIMIT,
    KEY_STATE, /* this and the next are for jobs alone */
    KEY_RESULTS,
    KEY_COUNT,
};

static const char bad_before[] =
    "?before must be the id of a job, such as the last page's \"next\"";
static const char bad_device[] = "?device must be one of the ids at /devices";

/* The complaint, or NULL. */
static const char *fill_question(const struct service *service, const char *const *values,
                                 struct query *question)
{
    double limit = DEFAULT_PAGE;
    text_copy(question->id, sizeof question->id, values[KEY_BEFORE] ? values[KEY_BEFORE] : "");
    text_copy(question->device_id, ID_SIZE, values[KEY_DEVICE] ? values[KEY_DEVICE] : "");
    question->device_exists = inventory_device(&service->inventory, question->device_id);
    question->workload = values[KEY_WORKLOAD] ? values[KEY_WORKLOAD] : "";
    question->state = values[KEY_STATE] ? text_find(job_state_names, values[KEY_STATE]) : -1;
    if (values[KEY_DEVICE] && !question->device_id[0])
        return bad_device;
    if (values[KEY_BEFORE] && !question->id[0])
        return bad_before;
    if (values[KEY_STATE] && question->state < 0)
        return "?state must be queued, running, done, failed or cancelled";
    if (question->kind == QUERY_RESULTS && !(values[KEY_DEVICE] && values[KEY_WORKLOAD]))
        return "?device and ?workload must both be given";
    if (values[KEY_LIMIT] && !(text_to_number(values[KEY_LIMIT], &limit) && limit >= 1 &&
                               limit <= MAX_PAGE && limit == floor(limit)))
        return "?limit must be a whole number from 1 to 200";
    bool results = true;
    if (values[KEY_RESULTS] && !text_to_flag(values[KEY_RESULTS], &results))
        return "?results must be true or false";
    question->heads_only = !results;
    question->limit = (int)limit;
    return NULL;
}

static void get_page(struct exchange *exchange, enum query_kind kind)
{
    const char *const names[] = {
        "device",  "workload", "before", "limit", kind == QUERY_JOBS ? "state" : NULL,
        "results", NULL};
    const char *values[KEY_COUNT] = {0};
    if (!exchange_query(exchange, names, values) ||
        !exchange_read_workload(exchange, &values[KEY_WORKLOAD], kind == QUERY_JOBS))
        return;
    struct query question = {kind};
    const char *complaint = fill_question(exchange->site->service, values, &question);
    struct query *query = complaint ? NULL : exchange_ask(exchange, &question);
    if (query && query->answer) {
        reply_json(exchange, MHD_HTTP_OK, query->answer, NULL);
        query->answer = NULL;
    } else if (query && text_starts_with(query->error.code, "history")) {
        reply_failure(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "history_unavailable", "%s",
                      query->error.message);
    } else if (query) {
        complaint = strcmp(query->error.code, "no_job") == 0 ? bad_before : bad_device;
    }
    if (complaint)
        reply_failure(exchange, MHD_HTTP_BAD_REQUEST, "invalid_parameter", "%s", complaint);
    store_sync_forget(query);
}

void get_jobs(struct exchange *exchange)
{
    get_page(exchange, QUERY_JOBS);
}

void get_results(struct exchange *exchange)
{
    get_page(exchange, QUERY_RESULTS);
}
