/* Pages of the history. */
#include "http/routes.h"

#include "base/mem.h"
#include "base/text.h"
#include "http/card_choice.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_PAGE = 50,
    MAX_PAGE = 200,
};

/* Every page takes these, before its own. */
#define PAGE_KEYS "device", "before", "limit"
enum key {
    KEY_DEVICE,
    KEY_BEFORE,
    KEY_LIMIT,
    PAGE_KEY_COUNT,
};

static const char bad_before[] =
    "?before must be an id from this list, such as the last page's \"next\"";
static const char bad_device[] = "?device must name one of the devices at /devices, by its id, "
                                 "index, PCI address, UUID or serial";

static bool refuse(struct exchange *exchange, const char *complaint)
{
    reply_failure(exchange, MHD_HTTP_BAD_REQUEST, "invalid_parameter", "%s", complaint);
    return false;
}

static bool read_paging(struct exchange *exchange, const char *const *values,
                        struct query *question)
{
    double limit = DEFAULT_PAGE;
    if (values[KEY_BEFORE] && !values[KEY_BEFORE][0])
        return refuse(exchange, bad_before);
    if (values[KEY_LIMIT] && !(text_to_number(values[KEY_LIMIT], &limit) && limit >= 1 &&
                               limit <= MAX_PAGE && limit == floor(limit)))
        return refuse(exchange, "?limit must be a whole number from 1 to 200");
    if (values[KEY_BEFORE])
        text_copy(question->id, sizeof question->id, values[KEY_BEFORE]);
    question->limit = (int)limit;
    return true;
}

static bool read_device(struct exchange *exchange, const char *device, struct query *question)
{
    if (!device)
        return true;
    if (!device[0])
        return refuse(exchange, bad_device);
    const char *known_id = service_device_id(exchange->site->service, device);
    question->device_exists = known_id;
    text_copy(question->device_id, sizeof question->device_id, known_id ? known_id : device);
    return true;
}

/* What is no selector may still be the id of a device that only the history remembers. */
static bool read_devices(struct exchange *exchange, const char *selector, struct query *question)
{
    struct selection selection;
    struct error error;
    cJSON *ids = NULL;
    if (service_select(exchange->site->service, selector ? selector : "all", &selection, &error)) {
        ids = selection.is_all ? NULL
                               : cJSON_CreateStringArray((const char *const *)selection.ids,
                                                         (int)selection.count);
        selection_free(&selection);
    } else if (!selector || !selector[0] || strpbrk(selector, ", ")) {
        return refuse(exchange, error.message);
    } else {
        text_copy(question->device_id, sizeof question->device_id, selector);
    }
    question->device_ids =
        json_print(ids ? ids : cJSON_CreateStringArray((const char *[]){question->device_id}, 1));
    return true;
}

static bool read_state(struct exchange *exchange, const char *key, const char *text,
                       const char *const *names, struct query *question)
{
    int index = text ? text_find(names, text) : -1;
    question->state_name = index >= 0 ? names[index] : "";
    if (!text || index >= 0)
        return true;
    struct buffer choices = {0};
    for (; *names; names++)
        buffer_add_item(&choices, ", ", *names);
    reply_failure(exchange, MHD_HTTP_BAD_REQUEST, "invalid_parameter", "?%s must be one of %s", key,
                  choices.data);
    buffer_free(&choices);
    return false;
}

static void reply_with_answer(struct exchange *exchange, const struct query *question)
{
    struct query *query = exchange_ask(exchange, question);
    if (!query)
        return;
    if (query->state == QUERY_ANSWERED) {
        reply_json(exchange, MHD_HTTP_OK, query->answer, NULL);
        query->answer = NULL;
    } else if (query->state == QUERY_FAILED) {
        reply_failure(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "history_unavailable", "%s",
                      query->trouble.message);
    } else if (query->state == QUERY_UNKNOWN_ID) {
        refuse(exchange, bad_before);
    } else {
        reply_failure(exchange, MHD_HTTP_BAD_REQUEST, "invalid_parameter", "%s, not '%s'",
                      bad_device, query->device_id);
    }
    service_forget(query);
}

void get_jobs(struct exchange *exchange)
{
    static const char *const names[] = {PAGE_KEYS, "workload", "state", "results", NULL};
    const char *values[COUNT_OF(names)];
    const char **own = values + PAGE_KEY_COUNT;
    struct query question = {.kind = QUERY_JOBS};
    bool with_results = true;
    if (!exchange_query(exchange, names, values) || !read_paging(exchange, values, &question) ||
        !exchange_read_workload(exchange, &own[0], true) ||
        !read_state(exchange, "state", own[1], job_state_names, &question) ||
        !exchange_read_flag(exchange, "results", own[2], &with_results) ||
        !read_devices(exchange, values[KEY_DEVICE], &question))
        return;
    question.workload = own[0] ? own[0] : "";
    question.results.kind = with_results ? RESULTS_ALL : RESULTS_NONE;
    reply_with_answer(exchange, &question);
    free(question.device_ids);
}

void get_results(struct exchange *exchange)
{
    static const char *const names[] = {PAGE_KEYS, "workload", "label", NULL};
    const char *values[COUNT_OF(names)];
    const char **workload = values + PAGE_KEY_COUNT;
    struct query question = {.kind = QUERY_RESULTS, .state_name = ""};
    if (!exchange_query(exchange, names, values) || !read_paging(exchange, values, &question) ||
        !read_device(exchange, values[KEY_DEVICE], &question) ||
        !exchange_read_workload(exchange, workload, false))
        return;
    const char *label = values[PAGE_KEY_COUNT + 1];
    text_copy(question.label, sizeof question.label, label ? label : "");
    question.workload = *workload;
    if (values[KEY_DEVICE] && *workload)
        reply_with_answer(exchange, &question);
    else
        refuse(exchange, "?device and ?workload must both be given");
}

void get_events(struct exchange *exchange)
{
    static const char *const names[] = {PAGE_KEYS, "kind", "since", "until", NULL};
    const char *values[COUNT_OF(names)];
    const char **own = values + PAGE_KEY_COUNT;
    struct query question = {.kind = QUERY_EVENTS, .workload = ""};
    cJSON *holders = NULL;
    if (exchange_query(exchange, names, values) && read_paging(exchange, values, &question) &&
        read_state(exchange, "kind", own[0], event_kind_names, &question) &&
        exchange_read_time(exchange, "since", own[1], &question.since_ms) &&
        exchange_read_time(exchange, "until", own[2], &question.until_ms) &&
        card_choice_read(exchange, values[KEY_DEVICE], &holders)) {
        question.holders = json_print(holders);
        reply_with_answer(exchange, &question);
        free(question.holders);
    }
}
