#include "health/judge.h"

#include "base/text.h"
#include "health/event_rules.h"
#include "model/recovery_action.h"
#include "model/xid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Each line of the log is dated by itself, so an earlier one may seem this much later. */
    LOG_TIME_ERROR_MS = 1000
};

/* The energy counter is stored again once it has grown by this much, to spare the disk. */
static const double energy_step = 1.05;

/* The kernel's log is read from its start each time, and each of its lines counts once. */
static bool is_new_in_log(const struct health_inputs *inputs, const struct gpu_event *event)
{
    if (!event->log_sequence)
        return true;
    const struct record *old = ledger_find(inputs->ledger, "", RECORD_BOOT, "");
    int64_t sequence = (int64_t)(event->log_sequence & INT64_MAX);
    if (old && strcmp(old->boot.id, inputs->boot_id) == 0 && sequence <= old->boot.log_sequence)
        return false;
    struct boot *boot = &ledger_edit(inputs->ledger, "", RECORD_BOOT, "")->boot;
    text_copy(boot->id, sizeof boot->id, inputs->boot_id);
    boot->log_sequence = sequence;
    return true;
}

/* The record of the card that an event is about, here or not: the one with its UUID, or else the
 * one at its address. NULL if none is known. */
static const struct record *find_card(const struct ledger *ledger, const struct gpu_event *event)
{
    const struct record *found = NULL;
    LEDGER_EACH (record, ledger, NULL, RECORD_CARD) {
        const struct known_card *known = &record->card;
        bool has_uuid = event->uuid[0] && strcmp(known->identity.unique_id, event->uuid) == 0;
        bool has_address = known->presence != PRESENCE_REMOVED &&
                           strcmp(known->pci_address, event->pci_address) == 0;
        /* Two cards may claim one UUID, and then the address decides. */
        if (has_uuid && has_address)
            return record;
        if (has_uuid || (has_address && !found))
            found = record;
    }
    return found;
}

static void log_event(const struct occasion *at, const struct gpu_event *event)
{
    static const enum event_kind kinds[] = {[GPU_EVENT_XID] = EVENT_XID,
                                            [GPU_EVENT_SXID] = EVENT_SXID,
                                            [GPU_EVENT_HANG] = EVENT_HANG,
                                            [GPU_EVENT_RESET] = EVENT_RESET,
                                            [GPU_EVENT_RESET_FAILED] = EVENT_RESET_FAILED};
    char code[ID_SIZE] = "";
    if (event->code)
        text_format(code, sizeof code, "%u", event->code);
    const struct xid_info *xid = event->kind == GPU_EVENT_XID ? xid_find(event->code) : NULL;
    if (event->kind == GPU_EVENT_XID)
        findings_add_event(at, EVENT_XID, code, event->count, "Xid %s: %s%s%s", code,
                           xid ? xid->description : "an unknown error", event->text[0] ? "; " : "",
                           event->text);
    else
        findings_add_event(at, kinds[event->kind], code, event->count, "%s", event->text);
}

/* A reset cures what asks for one, and a restart of the machine cures that and more. Findings that
 * began after `until_ms` stay. */
static void end_cured_until(const struct occasion *at, enum action done, int64_t until_ms)
{
    LEDGER_EACH (record, at->ledger, at->holder, RECORD_FINDING) {
        const struct finding *finding = &record->finding;
        bool is_event = finding->reason == REASON_HARDWARE_XID ||
                        finding->reason == REASON_RESET_FAILED ||
                        finding->reason == REASON_SWITCH_ERROR;
        /* What we last saw of the card may be from long before another history's finding. */
        if (is_event && !record->borrowed && finding->since_ms <= until_ms &&
            (finding->action == ACTION_RESET || finding->action == done))
            findings_end(at, record, true);
    }
}

static void end_cured(const struct occasion *at, enum action done)
{
    end_cured_until(at, done, INT64_MAX);
}

/* A reset that shows after this may have come before it, and then it has cured nothing. */
static void forget_signs_of_reset(struct ledger *ledger, const char *holder)
{
    struct known_card *known = known_card_edit(ledger, holder);
    known->energy_j = NAN;
    if (!isnan(known->recovery_action))
        known->recovery_action = RECOVERY_NONE;
}

/* A card that gives no readings for now will say again what it needs, if it ever did. */
static double find_recovery_action(const struct card *card, const struct known_card *known)
{
    if (!card)
        return NAN;
    return card->state == CARD_UP ? reading_get(&card->reading, METRIC_RECOVERY_ACTION, NULL)
                                  : known->recovery_action;
}

/* The driver takes its request back only at a reset, which thus came after this line. */
static bool was_reset_since(const struct gpu_event *event, const struct card *card)
{
    return event->is_backlog && event->awaits_reset && card && card->state == CARD_UP &&
           reading_get(&card->reading, METRIC_RECOVERY_ACTION, NULL) == RECOVERY_NONE;
}

void judge_event(const struct health_inputs *inputs, const struct gpu_event *event)
{
    if (!is_new_in_log(inputs, event) || event->repeat)
        return;
    const struct record *record =
        event->kind == GPU_EVENT_SXID ? NULL : find_card(inputs->ledger, event);
    /* A new line with a UUID that we do not know may be of a card that has only just come. */
    bool is_of_former_card =
        record && event->is_backlog && ids_differ(event->uuid, record->card.identity.unique_id);
    const char *holder = record && !is_of_former_card ? record->holder : "";
    struct occasion at = health_occasion(inputs, holder);
    at.wall_ms = event->wall_ms;
    log_event(&at, event);

    if (is_of_former_card)
        return;
    /* In a container, the log speaks of other people's cards too. */
    if (!holder[0] && event->kind != GPU_EVENT_SXID && inputs->confined)
        return;
    const struct subject *subject = subjects_find_holder(inputs->subjects, holder);
    const struct card *card = subject ? subject->card : NULL;
    struct event_judgement outcome =
        event_rule_judge(event, find_recovery_action(card, known_card_find(at.ledger, holder)));
    if (was_reset_since(event, card)) {
        struct occasion now = health_occasion(inputs, holder);
        end_cured_until(&now, ACTION_RESET, event->wall_ms + LOG_TIME_ERROR_MS);
        if (outcome.judgement.action == ACTION_RESET)
            return;
    }
    if (outcome.judgement.outcome == OUTCOME_RAISE && !outcome.repeat_limit && holder[0] &&
        (!card || card->state == CARD_PAUSED))
        forget_signs_of_reset(at.ledger, holder);
    if (outcome.repeat_limit) {
        struct tally *tally = &ledger_edit(at.ledger, holder, RECORD_TALLY, outcome.topic)->tally;
        if (!event_rule_count(tally, event, outcome.repeat_limit))
            return;
        outcome.judgement.evidence.value = (double)tally->count;
    }
    findings_apply(&at, outcome.reason, outcome.topic, &outcome.judgement);
}

static bool has_rebooted(const char *old_id, const char *id)
{
    return ids_differ(old_id, id);
}

/* A counter that stands at 0 is not counting. */
static double read_energy_j(const struct reading *reading)
{
    double energy_j = reading_get(reading, METRIC_ENERGY, NULL);
    return energy_j > 0 ? energy_j : NAN;
}

/* NVIDIA's and Intel's energy counters start again when the card does. A request to stop the
 * traffic between cards is the one recovery action that ends with no reset. */
static bool shows_reset(const struct known_card *known, const struct reading *reading)
{
    bool has_asked =
        known->recovery_action > RECOVERY_NONE && known->recovery_action != RECOVERY_DRAIN_P2P;
    return read_energy_j(reading) < known->energy_j ||
           (has_asked && reading_get(reading, METRIC_RECOVERY_ACTION, NULL) == RECOVERY_NONE);
}

static void notice_reset(const struct occasion *at, const struct reading *reading)
{
    const struct known_card *known = known_card_find(at->ledger, at->holder);
    bool was_reset = shows_reset(known, reading);
    if (was_reset)
        end_cured(at, ACTION_RESET);

    double energy_j = read_energy_j(reading);
    double recovery_action = reading_get(reading, METRIC_RECOVERY_ACTION, NULL);
    if (!isnan(energy_j) && (was_reset || !(energy_j <= known->energy_j * energy_step)))
        known_card_edit(at->ledger, at->holder)->energy_j = energy_j;
    if (!isnan(recovery_action) && recovery_action != known->recovery_action)
        known_card_edit(at->ledger, at->holder)->recovery_action = recovery_action;
}

/* Whether or not the card answers yet, since what it reports in this boot is not cured. */
static void notice_card_restart(const struct occasion *at, const char *boot_id)
{
    const struct known_card *known = known_card_find(at->ledger, at->holder);
    if (!boot_id[0] || strcmp(known->boot_id, boot_id) == 0)
        return;
    if (has_rebooted(known->boot_id, boot_id)) {
        end_cured(at, ACTION_REBOOT);
        forget_signs_of_reset(at->ledger, at->holder);
    }
    text_copy(known_card_edit(at->ledger, at->holder)->boot_id, UUID_SIZE, boot_id);
}

static void notice_machine_restart(const struct health_inputs *inputs)
{
    const struct record *old = ledger_find(inputs->ledger, "", RECORD_BOOT, "");
    if (!inputs->boot_id[0] || (old && strcmp(old->boot.id, inputs->boot_id) == 0))
        return;
    struct occasion machine = health_occasion(inputs, "");
    if (old && has_rebooted(old->boot.id, inputs->boot_id))
        end_cured(&machine, ACTION_REBOOT);
    struct boot *boot = &ledger_edit(inputs->ledger, "", RECORD_BOOT, "")->boot;
    *boot = (struct boot){0};
    text_copy(boot->id, sizeof boot->id, inputs->boot_id);
}

static void end_quiet_repeats(const struct occasion *at)
{
    LEDGER_EACH (record, at->ledger, at->holder, RECORD_FINDING) {
        if (record->finding.reason != REASON_REPEATED_ERRORS)
            continue;
        const struct record *tally =
            ledger_find(at->ledger, at->holder, RECORD_TALLY, record_finding_topic(record));
        int64_t last_ms = tally ? tally->tally.start_ms : record->finding.since_ms;
        if (at->wall_ms - last_ms >= REPEAT_WINDOW_MS)
            findings_end(at, record, false);
    }
}

void judge_recoveries(const struct health_inputs *inputs)
{
    notice_machine_restart(inputs);
    struct occasion machine = health_occasion(inputs, "");
    end_quiet_repeats(&machine);
    LEDGER_EACH (record, inputs->ledger, NULL, RECORD_CARD) {
        struct occasion at = health_occasion(inputs, record->holder);
        const struct subject *subject = subjects_find_holder(inputs->subjects, record->holder);
        notice_card_restart(&at, inputs->boot_id);
        if (!subject || !subject->card || subject->card->state != CARD_UP)
            continue;
        notice_reset(&at, &subject->card->reading);
        end_quiet_repeats(&at);
    }
}
