#include "app/acceptance.h"

#include "base/mem.h"
#include "base/text.h"
#include "health/error_counters.h"
#include "health/reason.h"
#include "model/event.h"

#include <math.h>
#include <string.h>

const char *const acceptance_result_names[] = {"pass", "fail", "incomplete", NULL};

/* The figures that stand for a card in the table. */
static const char *const main_workloads[] = {"fp32", "mem_copy", "host_to_device", NULL};

/* `holder` is a card's entry, or the whole outcome for the machine. */
static cJSON *add_finding(cJSON *holder, enum acceptance_result effect, const char *code,
                          const char *message)
{
    cJSON *finding = json_append_object(json_member(holder, "findings"));
    json_add_text(finding, "effect", acceptance_result_names[effect]);
    json_add_text(finding, "code", code);
    json_add_text(finding, "message", message);
    return finding;
}

/* Sixty runs that were refused, or one fault that was seen three ways, are one finding. */
static void add_new_finding(cJSON *holder, enum acceptance_result effect, const char *code,
                            const char *message)
{
    if (!json_find(json_member(holder, "findings"), "code", code))
        add_finding(holder, effect, code, message);
}

static bool has_effect(const cJSON *holder, enum acceptance_result effect)
{
    return json_find(json_member(holder, "findings"), "effect", acceptance_result_names[effect]);
}

static void add_reasons(cJSON *holder, const cJSON *diagnosis)
{
    const cJSON *reason = NULL;
    cJSON_ArrayForEach (reason, json_member(diagnosis, "reasons")) {
        bool is_unwell = text_find(health_names, json_text(reason, "status")) >= HEALTH_DEGRADED;
        cJSON *finding = add_finding(holder, is_unwell ? ACCEPTANCE_FAIL : ACCEPTANCE_INCOMPLETE,
                                     json_text(reason, "code"), json_text(reason, "message"));
        json_add_text(finding, "action", json_text(reason, "action"));
        json_add_text(finding, "hint", json_text(reason, "hint"));
    }
}

/* A reason may have come and gone, as throttling does when the burn ends. Slowness is different:
 * it ends only when the same workload is measured at speed, which shows that it was noise. */
static bool is_trouble(const cJSON *event)
{
    int kind = text_find(event_kind_names, json_text(event, "kind"));
    int reason = text_find(reason_codes, json_text(event, "code"));
    if (kind == EVENT_RAISED)
        return reason < 0 || !reason_is_slowness((enum reason)reason);
    return kind == EVENT_XID || kind == EVENT_SXID || kind == EVENT_HANG || kind == EVENT_RESET ||
           kind == EVENT_RESET_FAILED;
}

static void add_events(cJSON *holder, const char *device_id, const cJSON *events)
{
    const cJSON *event = NULL;
    cJSON_ArrayForEach (event, events) {
        if (strcmp(json_text(event, "device"), device_id) != 0 || !is_trouble(event))
            continue;
        const char *kind = json_text(event, "kind");
        bool is_reason = text_find(event_kind_names, kind) == EVENT_RAISED;
        char message[MESSAGE_SIZE];
        text_format(message, sizeof message, "during the test: %s", json_text(event, "message"));
        add_new_finding(holder, ACCEPTANCE_FAIL, is_reason ? json_text(event, "code") : kind,
                        message);
    }
}

static struct reading find_reading(const cJSON *sensors, const char *device_id)
{
    struct reading reading = {0};
    reading_from_json(&reading, json_find(json_member(sensors, "sensors"), "device", device_id));
    return reading;
}

static void compare_counters(cJSON *card, const struct acceptance_evidence *evidence)
{
    struct reading before = find_reading(evidence->sensors_before, json_text(card, "id"));
    struct reading after = find_reading(evidence->sensors_after, json_text(card, "id"));
    for (const struct error_counter *counter = error_counters; counter->words; counter++) {
        double first = error_counter_read(counter, &before);
        double last = error_counter_read(counter, &after);
        double allowance = error_counter_allowance(counter, evidence->seconds);
        char message[MESSAGE_SIZE];
        if (!isnan(first) && isnan(last)) {
            text_format(message, sizeof message, "its count of %s could not be read again",
                        counter->words);
            add_new_finding(card, ACCEPTANCE_INCOMPLETE, "no_readings", message);
        } else if (last - first > allowance) {
            text_format(message, sizeof message, "its %s rose from %.0f to %.0f", counter->words,
                        first, last);
            add_finding(card, ACCEPTANCE_FAIL, "new_errors", message);
        } else if (last > first) {
            text_format(message, sizeof message,
                        "its %s rose from %.0f to %.0f; a sound link may have %.0f in this time",
                        counter->words, first, last, allowance);
            add_finding(card, ACCEPTANCE_PASS, "link_noise", message);
        }
    }
    reading_free(&before);
    reading_free(&after);
}

/* A verdict is on a card, and a run may have gone through a second driver's listing of it. */
static bool is_of_card(const cJSON *result, const cJSON *card, const cJSON *devices)
{
    const char *id = json_text(result, "device");
    const char *same_as =
        json_text(json_find(json_member(devices, "devices"), "id", id), "same_as");
    return strcmp(same_as[0] ? same_as : id, json_text(card, "id")) == 0;
}

static void raise_number(cJSON *object, const char *key, double value)
{
    double greatest = fmax(json_number(object, key), value);
    cJSON_DeleteItemFromObject(object, key);
    json_add_number(object, key, greatest);
}

static void take_verified(cJSON *card, const cJSON *result)
{
    const char *workload = json_text(result, "workload");
    const cJSON *temperatures =
        json_member(json_member(result, "conditions"), "temperature_celsius");
    raise_number(card, "runs_verified", json_number(card, "runs_verified") + 1);
    raise_number(card, "max_temperature_celsius", json_number(temperatures, "max"));
    if (text_find(main_workloads, workload) >= 0)
        raise_number(json_member(card, "figures"), workload, json_number(result, "value"));
    /* If it is still held to be slow, it has failed already. */
    if (!cJSON_IsTrue(json_member(result, "slow")) || has_effect(card, ACCEPTANCE_FAIL))
        return;
    char message[MESSAGE_SIZE];
    text_format(message, sizeof message, "%s was slow in one run, and is no longer held to be",
                json_text(result, "label"));
    add_new_finding(card, ACCEPTANCE_PASS, "slow", message);
}

static void take_failure(cJSON *card, const cJSON *result, enum result_status status)
{
    int blame = text_find(blame_names, json_text(result, "blame"));
    /* A kernel that does not build has not been near the card. */
    bool is_failure =
        status != RESULT_BUILD_FAILED && (blame == BLAME_DEVICE || blame == BLAME_DRIVER);
    char message[MESSAGE_SIZE];
    text_format(message, sizeof message, "in %s: %s", json_text(result, "label"),
                json_text(result, "message"));
    add_new_finding(card, is_failure ? ACCEPTANCE_FAIL : ACCEPTANCE_INCOMPLETE,
                    json_text(result, "status"), message);
}

static void take_step(cJSON *card, const cJSON *step, const cJSON *devices)
{
    bool was_cut_short = cJSON_IsTrue(json_member(step, "cut_short"));
    bool is_accounted_for = false;
    const cJSON *result = NULL;
    cJSON_ArrayForEach (result, json_member(json_member(step, "job"), "results")) {
        int status = text_find(result_status_names, json_text(result, "status"));
        if (!is_of_card(result, card, devices) || status == RESULT_UNSUPPORTED ||
            (status == RESULT_INTERRUPTED && was_cut_short))
            continue;
        is_accounted_for = true;
        if (status == RESULT_OK)
            take_verified(card, result);
        else
            take_failure(card, result, (enum result_status)status);
    }
    if (is_accounted_for || !cJSON_IsTrue(json_member(step, "required")) ||
        has_effect(card, ACCEPTANCE_INCOMPLETE))
        return;
    char message[MESSAGE_SIZE];
    text_format(message, sizeof message, "%s did not run on it%s", json_text(step, "workload"),
                json_number(card, "runs_verified") > 0 ? "" : "; `clvitals info` may say why");
    add_finding(card, ACCEPTANCE_INCOMPLETE, "not_run", message);
}

static enum acceptance_result worse(enum acceptance_result a, enum acceptance_result b)
{
    return a == ACCEPTANCE_FAIL || b == ACCEPTANCE_FAIL ? ACCEPTANCE_FAIL : MAX(a, b);
}

static enum acceptance_result sum_up(const cJSON *holder)
{
    if (has_effect(holder, ACCEPTANCE_FAIL))
        return ACCEPTANCE_FAIL;
    return has_effect(holder, ACCEPTANCE_INCOMPLETE) ? ACCEPTANCE_INCOMPLETE : ACCEPTANCE_PASS;
}

static enum acceptance_result add_card(cJSON *cards, const cJSON *diagnosis,
                                       const struct acceptance_evidence *evidence)
{
    static const char *const names[] = {"id", "name", "uuid", "serial"};
    cJSON *card = json_append_object(cards);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        json_add_text(card, names[i], json_text(diagnosis, names[i]));
    cJSON_AddArrayToObject(card, "findings");
    cJSON_AddObjectToObject(card, "figures");
    json_add_number(card, "runs_verified", 0);
    json_add_number(card, "max_temperature_celsius", NAN);

    add_reasons(card, diagnosis);
    add_events(card, json_text(card, "id"), evidence->events);
    const cJSON *step = NULL;
    cJSON_ArrayForEach (step, evidence->steps)
        take_step(card, step, evidence->devices);
    if (evidence->sensors_after)
        compare_counters(card, evidence);
    if (text_find(health_names, json_text(diagnosis, "status")) != HEALTH_HEALTHY &&
        sum_up(card) == ACCEPTANCE_PASS)
        add_finding(card, ACCEPTANCE_INCOMPLETE, "unknown", "its health cannot be told");

    enum acceptance_result result =
        worse(sum_up(card), evidence->doubt.code ? ACCEPTANCE_INCOMPLETE : ACCEPTANCE_PASS);
    json_add_text(card, "result", acceptance_result_names[result]);
    return result;
}

static void add_steps(cJSON *outcome, const cJSON *steps)
{
    cJSON *list = cJSON_AddArrayToObject(outcome, "steps");
    const cJSON *step = NULL;
    cJSON_ArrayForEach (step, steps) {
        cJSON *entry = json_append_object(list);
        json_add_text(entry, "workload", json_text(step, "workload"));
        json_add_text(entry, "job", json_text(json_member(step, "job"), "id"));
        json_add_measure(entry, "seconds", json_number(step, "seconds"));
        cJSON_AddBoolToObject(entry, "cut_short", cJSON_IsTrue(json_member(step, "cut_short")));
    }
}

cJSON *acceptance_conclude(const struct acceptance_evidence *evidence)
{
    cJSON *outcome = cJSON_CreateObject();
    json_add_time(outcome, "started_at", (double)evidence->started_ms);
    json_add_measure(outcome, "seconds", evidence->seconds);
    json_add_number(outcome, "duration_seconds", evidence->duration_s);
    add_steps(outcome, evidence->steps);
    cJSON_AddArrayToObject(outcome, "findings");
    cJSON *cards = cJSON_AddArrayToObject(outcome, "cards");

    /* A card that only the first verdict has is found to have missed the last check. */
    const cJSON *verdicts[] = {evidence->last_verdict, evidence->first_verdict};
    enum acceptance_result result = ACCEPTANCE_PASS;
    for (size_t i = 0; i < COUNT_OF(verdicts); i++) {
        const cJSON *diagnosis = NULL;
        cJSON_ArrayForEach (diagnosis, json_member(verdicts[i], "devices"))
            if (!json_find(cards, "id", json_text(diagnosis, "id")))
                result = worse(result, add_card(cards, diagnosis, evidence));
    }
    const cJSON *verdict = verdicts[0] ? verdicts[0] : verdicts[1];
    add_reasons(outcome, verdict);
    add_events(outcome, "", evidence->events);
    if (evidence->doubt.code)
        add_finding(outcome, ACCEPTANCE_INCOMPLETE, evidence->doubt.code, evidence->doubt.message);
    if (worse(result, sum_up(outcome)) == ACCEPTANCE_PASS &&
        text_find(health_names, json_text(verdict, "status")) != HEALTH_HEALTHY)
        add_finding(outcome, ACCEPTANCE_INCOMPLETE, "unknown", json_text(verdict, "reason"));
    json_add_text(outcome, "result", acceptance_result_names[worse(result, sum_up(outcome))]);
    return outcome;
}

void acceptance_free_evidence(struct acceptance_evidence *evidence)
{
    cJSON *trees[] = {evidence->devices,       evidence->sensors_before, evidence->sensors_after,
                      evidence->first_verdict, evidence->last_verdict,   evidence->events,
                      evidence->steps};
    for (size_t i = 0; i < COUNT_OF(trees); i++)
        cJSON_Delete(trees[i]);
}
