/* Past readings: the last minutes' from memory, and any others from the history. */
#include "http/routes.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "health/subjects.h"
#include "http/card_choice.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_STEP_S = 86400
};

static bool is_chosen(const cJSON *holders, const char *holder)
{
    return !holders || json_has_text(holders, holder);
}

/* Moves a card's rows out of the store's answer, which is NULL if it has none. */
static void move_rows(cJSON *entry, cJSON *stored)
{
    static const char *const names[] = {"rows", "least", "greatest"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        cJSON *rows = cJSON_DetachItemFromObject(stored, names[i]);
        if (!rows)
            rows = i == 0 ? cJSON_CreateArray() : cJSON_CreateNull();
        cJSON_AddItemToObject(entry, names[i], rows);
    }
}

static cJSON *add_entry(cJSON *list, const char *id, const char *uuid, const char *serial,
                        bool is_present)
{
    cJSON *entry = json_append_object(list);
    json_add_text(entry, "device", id);
    json_add_text(entry, "uuid", uuid);
    json_add_text(entry, "serial", serial);
    cJSON_AddBoolToObject(entry, "present", is_present);
    return entry;
}

/* With no stored rows, the cards' own recent ones are taken. */
static void add_present_cards(cJSON *list, const struct health_inputs *inputs, const cJSON *holders,
                              cJSON *stored, int64_t since_ms)
{
    for (const struct card *card = inputs->cards; card; card = card->next) {
        const struct subject *subject = subjects_find(inputs, card->device);
        const char *holder = subject ? subject->holder : "unknown";
        if (!is_chosen(holders, holder))
            continue;
        cJSON *entry =
            add_entry(list, device_card(card->device)->id, card->own.uuid, card->serial, true);
        cJSON *recent = cJSON_CreateObject();
        if (!stored)
            cJSON_AddItemToObject(recent, "rows", recent_readings_to_json(&card->recent, since_ms));
        move_rows(entry, stored ? json_member(stored, holder) : recent);
        cJSON_Delete(recent);
    }
}

static bool is_watched(const struct health_inputs *inputs, const char *holder)
{
    const struct subject *subject = subjects_find_holder(inputs->subjects, holder);
    return subject && subject->card;
}

static void add_other_cards(cJSON *list, const struct health_inputs *inputs, const cJSON *holders,
                            cJSON *stored)
{
    LEDGER_EACH (record, inputs->ledger, NULL, RECORD_CARD) {
        const struct card_identity *identity = &record->card.identity;
        cJSON *rows = json_member(stored, record->holder);
        bool is_wanted = holders ? json_has_text(holders, record->holder) : rows != NULL;
        if (!is_wanted || is_watched(inputs, record->holder))
            continue;
        bool is_present = subjects_find_holder(inputs->subjects, record->holder);
        move_rows(add_entry(list, identity->device_id, identity_uuid(identity), identity->serial,
                            is_present),
                  rows);
    }
}

/* Takes over the tree, which has the stretch and its step, and may have the stored "cards". */
static void reply_with_rows(struct exchange *exchange, cJSON *tree, const cJSON *holders,
                            int64_t since_ms)
{
    struct health_inputs inputs = service_health_inputs(exchange->site->service);
    cJSON *stored = cJSON_DetachItemFromObject(tree, "cards");
    json_add_number(tree, "time_seconds", floor((double)clock_wall_ms() / 1000));
    cJSON_AddItemToObject(tree, "columns", recent_readings_columns_to_json());
    cJSON *list = cJSON_AddArrayToObject(tree, "history");
    add_present_cards(list, &inputs, holders, stored, since_ms);
    add_other_cards(list, &inputs, holders, stored);
    cJSON_Delete(stored);
    reply_json(exchange, MHD_HTTP_OK, tree, NULL);
}

static void reply_from_memory(struct exchange *exchange, const struct query *question,
                              const cJSON *holders)
{
    double now_s = floor((double)clock_wall_ms() / 1000);
    double since_s = floor((double)question->since_ms / 1000);
    cJSON *tree = cJSON_CreateObject();
    json_add_number(tree, "since_seconds", fmin(fmax(since_s, now_s - RECENT_SECONDS), now_s));
    json_add_number(tree, "until_seconds", now_s);
    json_add_number(tree, "step_seconds", (double)MAX(question->interval_s, RECENT_ROW_SECONDS));
    reply_with_rows(exchange, tree, holders, question->since_ms);
}

static void reply_from_store(struct exchange *exchange, const struct query *question,
                             const cJSON *holders)
{
    struct query *query = exchange_ask(exchange, question);
    if (!query)
        return;
    if (query->state == QUERY_ANSWERED) {
        cJSON *of_event = cJSON_CreateArray();
        cJSON *holder = cJSON_DetachItemFromObject(query->answer, "holder");
        cJSON_AddItemToArray(of_event, holder);
        reply_with_rows(exchange, query->answer, cJSON_IsString(holder) ? of_event : holders, 0);
        query->answer = NULL;
        cJSON_Delete(of_event);
    } else if (query->state == QUERY_FAILED) {
        reply_failure(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "history_unavailable", "%s",
                      query->trouble.message);
    } else if (query->state == QUERY_TOO_LARGE) {
        reply_failure(exchange, MHD_HTTP_BAD_REQUEST, "invalid_parameter",
                      "?step gives more than %d rows; ask for a longer step, a shorter time or "
                      "fewer devices",
                      MOST_READING_ROWS);
    } else {
        reply_failure(exchange, MHD_HTTP_BAD_REQUEST, "invalid_parameter",
                      "?event must be one of the ids at /events");
    }
    service_forget(query);
}

enum key {
    KEY_DEVICE,
    KEY_SINCE,
    KEY_UNTIL,
    KEY_STEP,
    KEY_EVENT,
    KEY_COUNT,
};

static bool read_question(struct exchange *exchange, const char *const *values,
                          struct query *question)
{
    if (!exchange_read_time(exchange, "since", values[KEY_SINCE], &question->since_ms) ||
        !exchange_read_time(exchange, "until", values[KEY_UNTIL], &question->until_ms))
        return false;
    double step_s = 0;
    const char *complaint = NULL;
    if (values[KEY_STEP] &&
        !(text_to_seconds(values[KEY_STEP], &step_s) && step_s >= 1 && step_s <= LONGEST_STEP_S))
        complaint = "?step must be a duration from 1s to 1d, such as 30s or 5min";
    if (values[KEY_UNTIL] && question->until_ms < question->since_ms)
        complaint = "?until must not be before ?since";
    if (values[KEY_EVENT] && !values[KEY_EVENT][0])
        complaint = "?event must be one of the ids at /events";
    for (enum key key = 0; values[KEY_EVENT] && key < KEY_EVENT; key++)
        if (values[key])
            complaint = "?event sets the device, the time and the step, so it must come alone";
    if (complaint) {
        reply_failure(exchange, MHD_HTTP_BAD_REQUEST, "invalid_parameter", "%s", complaint);
        return false;
    }
    /* To the store, 0 is no bound. */
    if (values[KEY_SINCE] && (values[KEY_UNTIL] || values[KEY_STEP]))
        question->since_ms = MAX(question->since_ms, 1);
    if (values[KEY_UNTIL])
        question->until_ms = MAX(question->until_ms, 1);
    text_copy(question->id, sizeof question->id, values[KEY_EVENT] ? values[KEY_EVENT] : "");
    question->step_s = (int64_t)ceil(step_s);
    question->interval_s = (int64_t)ceil(exchange->site->view->settings->sensor_interval_s);
    return true;
}

/* Whether the cards' recent readings answer the question in full. */
static bool is_in_memory(struct exchange *exchange, const struct query *question,
                         const cJSON *holders)
{
    struct health_inputs inputs = service_health_inputs(exchange->site->service);
    bool is_enough = !question->until_ms && !question->step_s && !question->id[0];
    const cJSON *holder = NULL;
    cJSON_ArrayForEach (holder, holders)
        is_enough &= is_watched(&inputs, holder->valuestring);
    int64_t oldest_s =
        MAX(exchange->site->view->started_ms / 1000, inputs.wall_ms / 1000 - RECENT_SECONDS);
    /* Rows come from the second after `since`. */
    return is_enough && (!question->since_ms || question->since_ms / 1000 + 1 >= oldest_s);
}

static int64_t count_cards(const struct card *cards, const cJSON *holders)
{
    int64_t count = 0;
    for (const struct card *card = cards; card; card = card->next)
        count++;
    return holders ? cJSON_GetArraySize(holders) : count;
}

void get_sensor_history(struct exchange *exchange)
{
    static const char *const names[] = {"device", "since", "until", "step", "event", NULL};
    const char *values[COUNT_OF(names)];
    struct query question = {.kind = QUERY_READINGS};
    cJSON *holders = NULL;
    if (!exchange_query(exchange, names, values) || !read_question(exchange, values, &question) ||
        !card_choice_read(exchange, values[KEY_DEVICE], &holders))
        return;
    question.holders = cJSON_PrintUnformatted(holders);
    question.card_count = count_cards(exchange->site->view->monitor->cards, holders);
    if (!exchange->query && is_in_memory(exchange, &question, holders))
        reply_from_memory(exchange, &question, holders);
    else
        reply_from_store(exchange, &question, holders);
    free(question.holders);
    cJSON_Delete(holders);
}
