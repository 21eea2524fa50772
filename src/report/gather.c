#include "report/report.h"

#include "base/text.h"
#include "base/version.h"
#include "health/vendor_facts.h"
#include "health/verdict.h"

#include <math.h>
#include <string.h>
#include <sys/utsname.h>

enum {
    MOST_RESULTS = 10 /* of one card */
};

/* The command picks the card by its UUID, which holds in another slot or machine too. */
static void add_replay(cJSON *object, const cJSON *card, const char *label, double seed)
{
    const char *uuid = json_text(card, "uuid");
    struct buffer command = {0};
    if (label[0]) {
        buffer_printf(&command, "clvitals bench %s", label);
        if (!isnan(seed))
            buffer_printf(&command, " seed=%.0f", seed);
        buffer_printf(&command, " --device %s", uuid[0] ? uuid : json_text(card, "id"));
    }
    json_add_text(object, "replay", command.data);
    buffer_free(&command);
}

/* The live reading is newer than the record of a counter that rises all the time. */
static void add_counters(cJSON *entry, const struct health_inputs *inputs, const char *holder)
{
    const struct subject *subject = subjects_find_holder(inputs->subjects, holder);
    cJSON *list = cJSON_AddArrayToObject(entry, "counters");
    for (const struct error_counter *counter = error_counters; counter->words; counter++) {
        const struct record *record = vendor_facts_find_counter(inputs->ledger, holder, counter);
        if (!record)
            continue;
        double live =
            subject && subject->card ? error_counter_read(counter, &subject->card->reading) : NAN;
        cJSON *item = json_append_object(list);
        json_add_text(item, "name", record->key);
        json_add_text(item, "description", counter->words);
        json_add_number(item, "value", isnan(live) ? record->counter.value : live);
        json_add_time(item, "since", (double)record->counter.since_ms);
    }
}

static cJSON *describe_card(const struct health_inputs *inputs, const char *holder)
{
    const struct known_card *known = known_card_find(inputs->ledger, holder);
    struct verdict verdict = verdict_reach_card(inputs, holder);
    cJSON *page = verdict_to_json(&verdict, false);
    cJSON *entry = cJSON_DetachItemFromArray(json_member(page, "devices"), 0);
    cJSON_Delete(page);
    verdict_free(&verdict);

    cJSON_DeleteItemFromObject(entry, "counts");
    cJSON_AddBoolToObject(entry, "present", !subjects_has_left(inputs, holder));
    json_add_text(entry, "pci_address", known->pci_address);
    json_add_text(entry, "pci_model", known->identity.pci_model);
    json_add_text(entry, "part_number", known->part_number);
    json_add_text(entry, "firmware", known->firmware);
    json_add_text(entry, "inforom_version", known->inforom_version);
    json_add_text(entry, "gsp_firmware", known->gsp_firmware);
    json_add_text(entry, "driver_version", known->driver_version);
    add_counters(entry, inputs, holder);
    cJSON *reason = NULL;
    cJSON_ArrayForEach (reason, json_member(entry, "reasons")) {
        const cJSON *evidence = json_member(reason, "evidence");
        add_replay(reason, entry, json_text(evidence, "workload"), json_number(evidence, "seed"));
    }
    cJSON_AddArrayToObject(entry, "results");
    cJSON_AddNullToObject(entry, "events");
    cJSON_AddFalseToObject(entry, "has_older_events");
    cJSON_AddNullToObject(entry, "readings");
    return entry;
}

static void add_host(cJSON *report)
{
    struct utsname system = {0};
    uname(&system);
    cJSON *host = cJSON_AddObjectToObject(report, "host");
    json_add_clean_text(host, "name", system.nodename);
    json_add_clean_text(host, "kernel", system.release);
    json_add_clean_text(host, "architecture", system.machine);
    json_add_text(host, "clvitals", CLVITALS_VERSION);
}

/* Those that the machine's verdict rests on. */
static cJSON *list_counted(const struct ledger *ledger, const struct verdict *verdict)
{
    cJSON *holders = cJSON_CreateArray();
    for (size_t i = 0; i < verdict->device_count; i++)
        LEDGER_EACH (record, ledger, NULL, RECORD_CARD)
            if (verdict->devices[i].counts && verdict->devices[i].known == &record->card &&
                !json_has_text(holders, record->holder))
                cJSON_AddItemToArray(holders, cJSON_CreateString(record->holder));
    return holders;
}

cJSON *report_gather(const struct health_inputs *inputs, cJSON **holders)
{
    struct verdict verdict = verdict_reach(inputs, (struct verdict_scope){0});
    cJSON *health = verdict_to_json(&verdict, true);
    if (!*holders)
        *holders = list_counted(inputs->ledger, &verdict);
    verdict_free(&verdict);

    cJSON *report = cJSON_CreateObject();
    json_add_time(report, "created_at", (double)inputs->wall_ms);
    add_host(report);
    cJSON_AddItemToObject(report, "reasons", cJSON_DetachItemFromObject(health, "reasons"));
    cJSON_Delete(health);
    cJSON_AddNullToObject(report, "history_problem");
    cJSON *cards = cJSON_AddArrayToObject(report, "cards");
    for (cJSON *holder = (*holders)->child, *next = NULL; holder; holder = next) {
        next = holder->next;
        if (known_card_find(inputs->ledger, holder->valuestring))
            cJSON_AddItemToArray(cards, describe_card(inputs, holder->valuestring));
        else /* the machine, whose reasons every report has */
            cJSON_Delete(cJSON_DetachItemViaPointer(*holders, holder));
    }
    return report;
}

/* A slot may have held several cards, so its id counts only where nothing better is known. */
static bool is_of_card(const cJSON *result, const cJSON *card)
{
    const char *key = json_text(result, "uuid")[0] ? "uuid" : "serial";
    if (json_text(result, key)[0])
        return strcmp(json_text(result, key), json_text(card, key)) == 0;
    return strcmp(json_text(result, "device"), json_text(card, "id")) == 0;
}

static bool speaks_against(const cJSON *result)
{
    int blame = text_find(blame_names, json_text(result, "blame"));
    return blame == BLAME_DEVICE || blame == BLAME_DRIVER ||
           text_find(result_status_names, json_text(result, "status")) == RESULT_WRONG ||
           cJSON_IsTrue(json_member(result, "slow")) ||
           cJSON_GetArraySize(json_member(json_member(result, "details"), "slow_units"));
}

void report_add_results(cJSON *card, const cJSON *job)
{
    cJSON *results = json_member(card, "results");
    if (json_find(results, "job", json_text(job, "id")))
        return;
    const cJSON *result = NULL;
    cJSON_ArrayForEach (result, json_member(job, "results")) {
        if (!is_of_card(result, card) || !speaks_against(result) ||
            cJSON_GetArraySize(results) >= MOST_RESULTS)
            continue;
        cJSON *copy = cJSON_Duplicate(result, true);
        json_add_text(copy, "job", json_text(job, "id"));
        add_replay(copy, card, json_text(result, "label"),
                   json_number(json_member(result, "params"), "seed"));
        cJSON_AddItemToArray(results, copy);
    }
}

const cJSON *report_find_fault(const cJSON *card)
{
    const char *gravest = json_text(json_member(card, "reasons")->child, "code");
    const cJSON *event = NULL;
    cJSON_ArrayForEach (event, json_member(card, "events"))
        if (text_find(event_kind_names, json_text(event, "kind")) == EVENT_RAISED &&
            strcmp(json_text(event, "code"), gravest) == 0)
            return event;
    return json_find(json_member(card, "events"), "kind", event_kind_names[EVENT_RAISED]);
}
