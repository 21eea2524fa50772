/* The report on some cards: what memory has, and then the history's part, one question at a time.
 */
#include "http/routes.h"

#include "base/mem.h"
#include "base/text.h"
#include "http/card_choice.h"
#include "report/report.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_EVENTS = 200,
    MOST_FAILED_JOBS = 10,
    TEXT_WIDTH = 100,
};

/* The questions on one card, in order. */
enum part {
    PART_EVENTS,
    PART_READINGS,
    PART_REASONS_JOB, /* once for each reason that a job showed */
    PART_FAILED_JOBS, /* these have the diagnoses, and the runs behind reasons that were cleared */
    PART_COUNT,
};

struct report_draft {
    cJSON *report;
    cJSON *holders;

    /* What is being asked about. */
    cJSON *card; /* NULL once all is there */
    const cJSON *holder;
    enum part part;
    const cJSON *reason;
};

void report_draft_free(struct report_draft *draft)
{
    if (!draft)
        return;
    cJSON_Delete(draft->report);
    cJSON_Delete(draft->holders);
    free(draft);
}

static bool start_draft(struct exchange *exchange)
{
    cJSON *holders = NULL;
    if (!card_choice_read(exchange, exchange->id, &holders))
        return false;
    struct health_inputs inputs = service_health_inputs(exchange->site->service);
    struct report_draft *draft = mem_alloc(sizeof *draft);
    draft->report = report_gather(&inputs, &holders);
    draft->holders = holders;
    draft->card = json_member(draft->report, "cards")->child;
    draft->holder = holders->child;
    exchange->report = draft;
    exchange->acted = true;
    return true;
}

static void advance(struct report_draft *draft)
{
    if (draft->part == PART_REASONS_JOB) {
        draft->reason = draft->reason->next;
    } else {
        draft->part++;
        draft->reason = json_member(draft->card, "reasons")->child;
    }
    while (draft->reason && !json_text(draft->reason, "job")[0])
        draft->reason = draft->reason->next;
    if (draft->part == PART_REASONS_JOB && !draft->reason)
        draft->part++;
    if (draft->part == PART_COUNT) {
        draft->card = draft->card->next;
        draft->holder = draft->holder->next;
        draft->part = 0;
    }
}

/* The caller frees its holders and its devices. */
static struct query make_question(const struct report_draft *draft, const struct settings *settings)
{
    struct query question = {.workload = "", .state_name = "", .results.kind = RESULTS_ALL};
    const char *holder = draft->holder->valuestring;
    question.holders = json_print(cJSON_CreateStringArray(&holder, 1));
    switch (draft->part) {
    case PART_EVENTS:
        question.kind = QUERY_EVENTS;
        question.limit = MOST_EVENTS;
        break;
    case PART_READINGS:
        question.kind = QUERY_READINGS;
        question.card_count = 1;
        question.interval_s = (int64_t)ceil(settings->sensor_interval_s);
        json_copy_text(report_find_fault(draft->card), "id", question.id, sizeof question.id);
        break;
    case PART_REASONS_JOB:
        question.kind = QUERY_JOB;
        json_copy_text(draft->reason, "job", question.id, sizeof question.id);
        break;
    default:
        question.kind = QUERY_JOBS;
        question.limit = MOST_FAILED_JOBS;
        question.state_name = job_state_names[JOB_FAILED];
        question.device_ids =
            json_print(cJSON_CreateStringArray((const char *[]){json_text(draft->card, "id")}, 1));
    }
    return question;
}

static cJSON *make_readings(const struct report_draft *draft, const cJSON *answer)
{
    const cJSON *fault = report_find_fault(draft->card);
    cJSON *stored = json_member(json_member(answer, "cards"), draft->holder->valuestring);
    cJSON *readings = cJSON_CreateObject();
    json_add_text(readings, "around", json_text(fault, "time"));
    json_add_text(readings, "code", json_text(fault, "code"));
    json_add_number(readings, "step_seconds", json_number(answer, "step_seconds"));
    cJSON_AddItemToObject(readings, "columns", recent_readings_columns_to_json());
    cJSON *rows = cJSON_DetachItemFromObject(stored, "rows");
    cJSON_AddItemToObject(readings, "rows", rows ? rows : cJSON_CreateArray());
    return readings;
}

static void take_answer(struct report_draft *draft, cJSON *answer)
{
    const cJSON *job = NULL;
    switch (draft->part) {
    case PART_EVENTS:
        cJSON_ReplaceItemInObject(draft->card, "events",
                                  cJSON_DetachItemFromObject(answer, "events"));
        cJSON_ReplaceItemInObject(draft->card, "has_older_events",
                                  cJSON_CreateBool(json_text(answer, "next")[0]));
        break;
    case PART_READINGS:
        cJSON_ReplaceItemInObject(draft->card, "readings", make_readings(draft, answer));
        break;
    case PART_REASONS_JOB:
        report_add_results(draft->card, answer);
        break;
    default:
        cJSON_ArrayForEach (job, json_member(answer, "jobs"))
            report_add_results(draft->card, job);
    }
}

/* False if the route is to return. A history that fails costs only its own part of the report. */
static bool ask_next(struct exchange *exchange, struct report_draft *draft)
{
    struct query question = make_question(draft, exchange->site->view->settings);
    struct query *query = exchange_ask(exchange, &question);
    free(question.holders);
    free(question.device_ids);
    if (!query)
        return false;
    if (query->state == QUERY_FAILED) {
        cJSON_ReplaceItemInObject(draft->report, "history_problem",
                                  cJSON_CreateString(query->trouble.message));
    } else if (query->answer) {
        /* The store leaves parts of its answers as raw text. */
        char *text = cJSON_PrintUnformatted(query->answer);
        cJSON *answer = cJSON_Parse(text);
        take_answer(draft, answer);
        cJSON_Delete(answer);
        free(text);
    }
    service_forget(query);
    advance(draft);
    return true;
}

static void reply_with_report(struct exchange *exchange, const cJSON *report, enum format format)
{
    static const char *const types[] = {[FORMAT_TEXT] = "text/plain; charset=utf-8",
                                        [FORMAT_JSON] = "application/json",
                                        [FORMAT_HTML] = "text/html; charset=utf-8"};
    struct page page = {0};
    page_fill(&page, report_print(report, format, TEXT_WIDTH, NULL), types[format], 0);
    reply_page(exchange, &page);
    page_clear(&page);
}

void get_report(struct exchange *exchange)
{
    const char *name = NULL;
    if (!exchange_query(exchange, (const char *const[]){"format", NULL}, &name))
        return;
    int format = name ? text_find(format_names, name) : FORMAT_JSON;
    if (format < 0) {
        reply_failure(exchange, MHD_HTTP_BAD_REQUEST, "invalid_parameter",
                      "?format must be text, json or html");
        return;
    }
    if (!exchange->report && !start_draft(exchange))
        return;
    while (exchange->report->card)
        if (!ask_next(exchange, exchange->report))
            return;
    reply_with_report(exchange, exchange->report->report, (enum format)format);
}
