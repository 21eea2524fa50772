#include "health/baseline.h"

#include "base/mem.h"
#include "base/text.h"
#include "health/speed_rules.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_BASELINES = 256 /* of one card */
};

static void make_key(const struct params *params, const struct device *device,
                     char key[RECORD_KEY_SIZE])
{
    char label[LABEL_TEXT_SIZE];
    char name[RECORD_KEY_SIZE];
    params_label(params, label);
    text_format(name, sizeof name, "%s@%u", label, params->workload->version);
    subjects_key_in_view(name, device, key);
}

const struct baseline *baseline_find(const struct ledger *ledger, const char *holder,
                                     const struct params *params, const struct device *device)
{
    char key[RECORD_KEY_SIZE];
    make_key(params, device, key);
    const struct record *record = ledger_find(ledger, holder, RECORD_BASELINE, key);
    return record ? &record->baseline : NULL;
}

static void forget(const struct occasion *at, const struct record *record)
{
    const struct baseline *baseline = &record->baseline;
    char topic[RECORD_KEY_SIZE];
    record_key_in_view(baseline->label, baseline->listing, baseline->partition, topic);
    struct judgement gone = judgement_of(OUTCOME_CLEAR);
    for (enum reason reason = 0; reason < REASON_COUNT; reason++)
        if (reason_is_slowness(reason))
            findings_apply(at, reason, topic, &gone);
    if (ledger_find(at->ledger, at->holder, RECORD_SCORE, topic))
        ledger_edit(at->ledger, at->holder, RECORD_SCORE, topic)->score.baseline_ratio = NAN;
    ledger_erase(at->ledger, record);
}

static void make_room(const struct occasion *at)
{
    size_t count = 0;
    const struct record *oldest = NULL;
    LEDGER_EACH (record, at->ledger, at->holder, RECORD_BASELINE) {
        count++;
        if (strchr(record->baseline.label, '=') &&
            (!oldest || record->baseline.latest_ms < oldest->baseline.latest_ms))
            oldest = record;
    }
    if (count >= MAX_BASELINES && oldest)
        forget(at, oldest);
}

struct baseline *baseline_edit(const struct occasion *at, const struct params *params,
                               const struct device *device)
{
    char key[RECORD_KEY_SIZE];
    make_key(params, device, key);
    if (!ledger_find(at->ledger, at->holder, RECORD_BASELINE, key))
        make_room(at);
    struct baseline *baseline =
        &ledger_edit(at->ledger, at->holder, RECORD_BASELINE, key)->baseline;
    char *requested = json_print(params_changed_to_json(params));
    params_label(params, baseline->label);
    text_copy(baseline->workload, sizeof baseline->workload, params->workload->name);
    text_copy(baseline->params, sizeof baseline->params, requested);
    text_copy(baseline->listing, sizeof baseline->listing, subjects_listing_name(device));
    text_copy(baseline->partition, sizeof baseline->partition, device->partition);
    baseline->version = params->workload->version;
    free(requested);
    return baseline;
}

void baseline_learn(struct baseline *baseline, const struct workload_info *workload, double value,
                    int64_t wall_ms)
{
    double sustained = value;
    for (size_t i = 0; i < COUNT_OF(baseline->recent); i++)
        if (isnan(baseline->recent[i]) || speed_ratio(workload, baseline->recent[i], sustained) < 1)
            sustained = baseline->recent[i];
    if (isnan(baseline->value) || speed_ratio(workload, sustained, baseline->value) > 1) {
        baseline->value = isnan(baseline->value) ? value : sustained;
        baseline->set_ms = wall_ms;
    }
    baseline->recent[1] = baseline->recent[0];
    baseline->recent[0] = value;
}

void baseline_outdate_latest(const struct occasion *at, const struct record *finding)
{
    LEDGER_EACH (record, at->ledger, at->holder, RECORD_BASELINE) {
        const struct baseline *baseline = &record->baseline;
        char topic[RECORD_KEY_SIZE];
        record_key_in_view(baseline->label, baseline->listing, baseline->partition, topic);
        if (reason_is_slowness(finding->finding.reason) &&
            strcmp(topic, record_finding_topic(finding)) == 0)
            ledger_edit(at->ledger, at->holder, RECORD_BASELINE, record->key)
                ->baseline.latest_driver[0] = '\0';
    }
}

/* The id of the listing that a baseline belongs to, or would if it were there. */
static void find_device_id(const struct record *card, const struct baseline *baseline,
                           const struct device *listing, char id[ID_SIZE])
{
    if (listing)
        memcpy(id, listing->id, ID_SIZE);
    else
        text_format(id, ID_SIZE, "%s%s%s", card->card.identity.device_id,
                    baseline->listing[0] ? "-" : "", baseline->listing);
}

static bool passes(struct baseline_filter filter, const struct record *card,
                   const struct baseline *baseline, const char *id)
{
    return card->card.presence != PRESENCE_REMOVED &&
           (!filter.device_ids || text_find(filter.device_ids, id) >= 0) &&
           (!filter.workload || strcmp(baseline->workload, filter.workload) == 0);
}

size_t baselines_reset(const struct health_inputs *inputs, struct baseline_filter filter,
                       const struct actor *actor)
{
    size_t total = 0;
    LEDGER_EACH (card, inputs->ledger, NULL, RECORD_CARD) {
        struct occasion at = health_occasion(inputs, card->holder);
        at.actor = actor;
        size_t count = 0;
        LEDGER_EACH (record, inputs->ledger, card->holder, RECORD_BASELINE) {
            char id[ID_SIZE];
            find_device_id(card, &record->baseline, subjects_find_listing(inputs, record), id);
            if (!passes(filter, card, &record->baseline, id) || record->borrowed)
                continue;
            count += record->baseline.value > 0;
            forget(&at, record);
        }
        if (count)
            findings_add_event(&at, EVENT_BASELINES_RESET, filter.workload ? filter.workload : "",
                               1, "%zu of its baselines were forgotten", count);
        total += count;
    }
    return total;
}

static void add_figures(cJSON *entry, const struct baseline *baseline,
                        const struct workload_info *info)
{
    json_add_text(entry, "partition", baseline->partition);
    json_add_text(entry, "workload", baseline->workload);
    json_add_number(entry, "version", (double)baseline->version);
    cJSON_AddItemToObject(entry, "params", cJSON_Parse(baseline->params));
    json_add_text(entry, "label", baseline->label);
    json_add_measure(entry, "value", baseline->value);
    json_add_text(entry, "unit", info->unit);
    json_add_time(entry, "set_at", (double)baseline->set_ms);
    json_add_text(entry, "driver_version", baseline->driver_version);
    json_add_measure(entry, "latest", baseline->latest);
    json_add_time(entry, "latest_at", (double)baseline->latest_ms);
    json_add_measure(entry, "latest_ratio", speed_ratio(info, baseline->latest, baseline->value));
}

cJSON *baselines_to_json(const struct health_inputs *inputs, catalogue_entry *catalogue,
                         struct baseline_filter filter)
{
    cJSON *page = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(page, "baselines");
    LEDGER_EACH (card, inputs->ledger, NULL, RECORD_CARD) {
        LEDGER_EACH (record, inputs->ledger, card->holder, RECORD_BASELINE) {
            const struct baseline *baseline = &record->baseline;
            const struct workload_info *info = catalogue_find(catalogue, baseline->workload);
            char id[ID_SIZE];
            const struct device *listing = subjects_find_listing(inputs, record);
            find_device_id(card, baseline, listing, id);
            if (!info || !passes(filter, card, baseline, id) || isnan(baseline->value))
                continue;
            cJSON *entry = json_append_object(list);
            json_add_text(entry, "device", id);
            json_add_text(entry, "name", listing ? listing->name : card->card.name);
            json_add_number(entry, "compute_units", listing ? listing->compute_units : NAN);
            add_figures(entry, baseline, info);
        }
    }
    return page;
}
