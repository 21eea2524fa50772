#include "health/verdict.h"

#include "base/mem.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct diagnosis *add_device(struct report *report, const char *id,
                                    const struct device *device)
{
    report->devices = mem_resize(report->devices, report->device_count + 1, sizeof report->machine);
    struct diagnosis *diagnosis = &report->devices[report->device_count++];
    *diagnosis = (struct diagnosis){.device = device, .status = HEALTH_UNKNOWN};
    snprintf(diagnosis->id, sizeof diagnosis->id, "%s", id);
    return diagnosis;
}

static void add_listed(struct report *report, const struct health_inputs *inputs)
{
    const struct inventory *inventory = inputs->inventory;
    for (size_t i = 0; i < inventory->device_count; i++) {
        const struct device *device = inventory->devices[i];
        if (device->same_as)
            continue;
        struct diagnosis *diagnosis = add_device(report, device->id, device);
        const struct record *record =
            ledger_find(inputs->ledger, device->id, RECORD_CHECK_STATE, "");
        const struct card *card = cards_find(inputs->cards, device);
        diagnosis->check_state = record ? &record->check_state : NULL;
        diagnosis->decides = inventory_checks(inventory, device);
        if ((record && record->check_state.verified_ms > 0) || (card && card_up(card) > 0))
            diagnosis->status = HEALTH_HEALTHY;
    }
}

/* A finding on a second listing is its card's. One on a device that has gone still stands. */
static struct diagnosis *find_subject(struct report *report, const struct inventory *inventory,
                                      const char *id)
{
    if (!id[0])
        return &report->machine;
    const struct device *device = inventory_device(inventory, id);
    id = device ? device_card(device)->id : id;
    for (size_t i = 0; i < report->device_count; i++)
        if (strcmp(report->devices[i].id, id) == 0)
            return &report->devices[i];
    return add_device(report, id, NULL);
}

static bool goes_before(const struct record *a, const struct record *b)
{
    return reason_of(a) != reason_of(b) ? reason_of(a) < reason_of(b)
                                        : a->finding.since_ms < b->finding.since_ms;
}

static void add_finding(struct diagnosis *diagnosis, const struct record *finding)
{
    enum reason reason = reason_of(finding);
    size_t at = diagnosis->finding_count++;
    diagnosis->findings = mem_resize(diagnosis->findings, at + 1, sizeof(struct record *));
    for (; at && goes_before(finding, diagnosis->findings[at - 1]); at--)
        diagnosis->findings[at] = diagnosis->findings[at - 1];
    diagnosis->findings[at] = finding;
    diagnosis->status = MAX(diagnosis->status, reason_table[reason].status);
}

struct report verdict_reach(const struct health_inputs *inputs)
{
    struct report report = {.unreadable = inputs->unreadable};
    add_listed(&report, inputs);
    LEDGER_EACH (finding, inputs->ledger, NULL, RECORD_FINDING)
        if (reason_of(finding) < REASON_COUNT)
            add_finding(find_subject(&report, inputs->inventory, finding->device_id), finding);
    /* What is only degraded in the system's ledger, a check finds afresh. */
    LEDGER_EACH (finding, inputs->system, NULL, RECORD_FINDING)
        if (reason_is_fault(finding) &&
            !ledger_find(inputs->ledger, finding->device_id, RECORD_FINDING, finding->key))
            add_finding(find_subject(&report, inputs->inventory, finding->device_id), finding);

    bool seen = false;
    report.status = report.machine.status;
    for (size_t i = 0; i < report.device_count; i++) {
        const struct diagnosis *diagnosis = &report.devices[i];
        seen |= diagnosis->decides;
        if (diagnosis->decides || diagnosis->status != HEALTH_UNKNOWN)
            report.status = MAX(report.status, diagnosis->status);
    }
    if (!seen || report.unreadable)
        report.status = MAX(report.status, HEALTH_UNKNOWN);
    return report;
}

bool verdict_leads_reason(const struct diagnosis *diagnosis, size_t index)
{
    return !index ||
           reason_of(diagnosis->findings[index]) != reason_of(diagnosis->findings[index - 1]);
}

void verdict_free(struct report *report)
{
    for (size_t i = 0; i < report->device_count; i++)
        free(report->devices[i].findings);
    free(report->devices);
    free(report->machine.findings);
}

static void add_reason(cJSON *list, const struct reason_info *info, const struct finding *finding)
{
    cJSON *entry = json_append_object(list);
    json_add_text(entry, "code", info->code);
    json_add_text(entry, "status", health_names[info->status]);
    json_add_text(entry, "message", finding->message);
    json_add_text(entry, "hint", info->hint);
    json_add_time(entry, "since", finding->since_ms);
    json_add_text(entry, "job", finding->job_id);
}

static cJSON *add_reasons(cJSON *object, const struct diagnosis *diagnosis)
{
    cJSON *list = cJSON_AddArrayToObject(object, "reasons");
    for (size_t i = 0; i < diagnosis->finding_count; i++)
        add_reason(list, &reason_table[reason_of(diagnosis->findings[i])],
                   &diagnosis->findings[i]->finding);
    return list;
}

cJSON *verdict_to_json(const struct report *report)
{
    static const struct reason_info blind = {"history_unreadable", HEALTH_UNKNOWN,
                                             "See the problems at /devices, or the daemon's log."};
    cJSON *page = cJSON_CreateObject();
    json_add_text(page, "status", health_names[report->status]);
    cJSON *reasons = add_reasons(page, &report->machine);
    if (report->unreadable) {
        struct finding finding = {NAN};
        text_copy(finding.message, sizeof finding.message, report->unreadable);
        add_reason(reasons, &blind, &finding);
    }
    cJSON *devices = cJSON_AddArrayToObject(page, "devices");
    for (size_t i = 0; i < report->device_count; i++) {
        const struct diagnosis *diagnosis = &report->devices[i];
        const struct check_state *check_state = diagnosis->check_state;
        cJSON *entry = json_append_object(devices);
        json_add_text(entry, "id", diagnosis->id);
        json_add_text(entry, "name", diagnosis->device ? diagnosis->device->name : NULL);
        json_add_text(entry, "status", health_names[diagnosis->status]);
        add_reasons(entry, diagnosis);
        json_add_time(entry, "verified_at", check_state ? check_state->verified_ms : NAN);
        json_add_time(entry, "checked_at", check_state ? check_state->checked_ms : NAN);
    }
    return page;
}
