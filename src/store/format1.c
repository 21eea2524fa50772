#include "store/format1.h"

#include "base/mem.h"
#include "base/text.h"
#include "model/known_card.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One row of its `records` table, and where that now belongs. */
struct old_row {
    char card_id[ID_SIZE];
    char listing[ID_SIZE];
    char holder[HOLDER_SIZE];
    const char *key;
    cJSON *values;
};

/* A second listing's id is its card's with the platform's added. */
static void split_id(const char *id, struct old_row *row)
{
    size_t length = strlen(id);
    if (text_starts_with(id, "uuid-") && length > sizeof "uuid-" + UUID_SIZE - 1) {
        length = strlen("uuid-") + UUID_SIZE - 1;
    } else if (text_starts_with(id, "pci-")) {
        length = 0;
        for (int part = 0; part < 5 && id[length]; part++)
            length += 1 + strcspn(id + length + 1, "-");
    }
    text_format(row->card_id, sizeof row->card_id, "%.*s", (int)length, id);
    text_copy(row->listing, sizeof row->listing, id[length] ? id + length + 1 : "");
}

static void find_holder(struct ledger *ledger, struct old_row *row)
{
    const struct record *known = row->card_id[0] ? known_card_in_slot(ledger, row->card_id) : NULL;
    if (known) {
        memcpy(row->holder, known->holder, sizeof row->holder);
    } else if (row->card_id[0]) {
        known_card_new_holder(ledger, row->holder);
        struct known_card *card = known_card_edit(ledger, row->holder);
        memcpy(card->identity.device_id, row->card_id, sizeof row->card_id);
        card->is_gpu = !strstr(row->card_id, "-cpu-");
        card->verified_without_sensors = true;
    }
}

static int64_t time_of(const struct old_row *row, const char *name)
{
    return (int64_t)json_count(row->values, name);
}

static void take_dossier(struct ledger *ledger, const struct old_row *row)
{
    struct known_card *card = known_card_edit(ledger, row->holder);
    /* It was NVML's UUID, or else amdgpu's unique_id. */
    json_copy_text(row->values, "identity", card->identity.unique_id, ID_SIZE);
    if (identity_uuid(&card->identity)[0])
        text_copy(card->identity.vendor, ID_SIZE, "NVIDIA Corporation");
    card->verified_without_sensors = !card->identity.unique_id[0];
    card->verified_ms = time_of(row, "verified_ms");
    card->checked_ms = time_of(row, "checked_ms");
    card->tried_ms = time_of(row, "tried_ms");
    if (json_count(row->values, "strikes"))
        ledger_edit(ledger, row->holder, RECORD_TALLY, reason_codes[REASON_CHECK_FAILED])
            ->tally.count = (int64_t)json_count(row->values, "strikes");
}

static void take_baseline(struct ledger *ledger, const struct old_row *row)
{
    char key[RECORD_KEY_SIZE];
    record_key_in_view(row->key, row->listing, "", key);
    struct baseline *baseline = &ledger_edit(ledger, row->holder, RECORD_BASELINE, key)->baseline;
    const cJSON *values = row->values;
    text_format(baseline->label, sizeof baseline->label, "%.*s", (int)strcspn(row->key, "@"),
                row->key);
    json_copy_text(values, "workload", baseline->workload, sizeof baseline->workload);
    json_copy_text(values, "params", baseline->params, sizeof baseline->params);
    json_copy_text(values, "driver_version", baseline->driver_version, ID_SIZE);
    memcpy(baseline->latest_driver, baseline->driver_version, ID_SIZE);
    memcpy(baseline->listing, row->listing, sizeof baseline->listing);
    baseline->version = (int64_t)json_count(values, "version");
    baseline->value = json_number(values, "value");
    baseline->set_ms = time_of(row, "set_ms");
    baseline->recent[0] = json_number(values, "recent");
    baseline->recent[1] = json_number(values, "before_recent");
    baseline->latest = json_number(values, "latest");
    baseline->latest_ms = time_of(row, "latest_ms");
}

static void take_score(struct ledger *ledger, const struct old_row *row)
{
    char key[RECORD_KEY_SIZE];
    record_key_in_view(row->key, row->listing, "", key);
    struct score *score = &ledger_edit(ledger, row->holder, RECORD_SCORE, key)->score;
    text_copy(score->workload, sizeof score->workload, row->key);
    memcpy(score->listing, row->listing, sizeof score->listing);
    score->value = json_number(row->values, "value");
    score->time_ms = time_of(row, "time_ms");
    score->baseline_ratio = json_number(row->values, "baseline_ratio");
    score->ceiling_ratio = json_number(row->values, "ceiling_ratio");
}

static double find_baseline_value(const struct ledger *ledger, const struct old_row *row,
                                  const char *label)
{
    LEDGER_EACH (record, ledger, row->holder, RECORD_BASELINE)
        if (strcmp(record->baseline.label, label) == 0 &&
            strcmp(record->baseline.listing, row->listing) == 0)
            return record->baseline.value;
    return NAN;
}

/* Format 1 had no actions, so these are what its hints said. */
static enum action action_of(enum reason reason, const char *topic)
{
    switch (reason) {
    case REASON_REMAP_FAILED:
        return ACTION_REPLACE;
    case REASON_CARD_LOST:
        return ACTION_REBOOT;
    case REASON_HARDWARE_XID:
        return strcmp(topic, "79") == 0 ? ACTION_REBOOT : ACTION_RESET;
    case REASON_UNCORRECTABLE_ECC:
    case REASON_CHECK_FAILED:
    case REASON_REMAP_PENDING:
        return ACTION_RESET;
    default:
        return ACTION_INSPECT;
    }
}

static void take_finding(struct ledger *ledger, const struct old_row *row)
{
    char code[ID_SIZE];
    size_t length = strcspn(row->key, " ");
    text_format(code, sizeof code, "%.*s", (int)length, row->key);
    const char *topic = row->key + length + (row->key[length] != '\0');
    int found = text_find(reason_codes, code);
    if (found < 0)
        return;
    enum reason reason = (enum reason)found;
    char holder[HOLDER_SIZE];
    char key[RECORD_KEY_SIZE];
    memcpy(holder, row->holder, sizeof holder);
    if (reason == REASON_LINK_NARROWED)
        record_slot_holder(row->card_id, holder);
    record_key_in_view(row->key, row->listing, "", key);

    struct finding *finding = &ledger_edit(ledger, holder, RECORD_FINDING, key)->finding;
    struct evidence *evidence = &finding->evidence;
    finding->reason = reason;
    finding->action = action_of(reason, topic);
    finding->since_ms = time_of(row, "since_ms");
    json_copy_text(row->values, "job", finding->job_id, sizeof finding->job_id);
    json_copy_text(row->values, "message", evidence->detail, sizeof evidence->detail);
    evidence->only_detail = true;
    if (reason == REASON_HARDWARE_XID)
        evidence->value = strtod(topic, NULL);
    else if (reason != REASON_THROTTLED)
        text_copy(evidence->what, sizeof evidence->what,
                  reason == REASON_CHECK_FAILED ? "check" : topic);
    if (reason == REASON_BELOW_BASELINE)
        evidence->limit = find_baseline_value(ledger, row, topic);
}

void format1_read_ledger(struct database *database, struct ledger *ledger)
{
    static const char *const kinds[] = {"baseline", "dossier", "finding", "score", NULL};
    static void (*const takers[])(struct ledger *, const struct old_row *) = {
        take_baseline, take_dossier, take_finding, take_score};
    /* In this order, a finding's baseline is read before it. */
    sqlite3_stmt *rows = database_select(
        database, "SELECT device, kind, key, text FROM records ORDER BY device, kind, key", "");
    while (database_next(database, rows)) {
        const char *text = database_text(rows, 3);
        struct old_row row = {.key = database_text(rows, 2),
                              .values = json_parse(text, strlen(text), &(struct error){0})};
        int kind = text_find(kinds, database_text(rows, 1));
        if (!cJSON_IsObject(row.values)) {
            database_give_up(database, TROUBLE_DAMAGED, "is damaged (a row is not JSON)");
        } else if (kind >= 0) {
            split_id(database_text(rows, 0), &row);
            find_holder(ledger, &row);
            takers[kind](ledger, &row);
        }
        cJSON_Delete(row.values);
    }
}

static const char *find_card_holder(const struct ledger *ledger, const struct record *finding)
{
    LEDGER_EACH (card, ledger, NULL, RECORD_CARD) {
        char slot[HOLDER_SIZE];
        record_slot_holder(card->card.identity.device_id, slot);
        if (strcmp(slot, finding->holder) == 0)
            return card->holder;
    }
    return finding->holder;
}

struct event *format1_make_events(const struct ledger *ledger)
{
    struct event *first = NULL;
    LEDGER_EACH (record, ledger, NULL, RECORD_FINDING) {
        const struct finding *finding = &record->finding;
        struct event **place = &first;
        while (*place && (*place)->time_ms <= finding->since_ms)
            place = &(*place)->next;
        struct event *event = mem_alloc(sizeof *event);
        *event = (struct event){.kind = EVENT_RAISED,
                                .time_ms = finding->since_ms,
                                .last_ms = finding->since_ms,
                                .count = 1,
                                .next = *place};
        job_make_id(event->time_ms, event->id);
        event_set_card(event, ledger, find_card_holder(ledger, record));
        text_copy(event->code, sizeof event->code, reason_codes[finding->reason]);
        text_copy(event->message, sizeof event->message, finding->evidence.detail);
        *place = event;
    }
    return first;
}
