#include "health/corrections.h"

#include "base/mem.h"
#include "base/text.h"
#include "health/baseline.h"
#include "health/binding.h"

#include <math.h>
#include <string.h>

/* A finding has the value under load, which an idle link does not show. */
static double value_to_accept(const struct occasion *at, enum reason reason, double otherwise)
{
    const struct record *held = findings_find(at, reason, "");
    return held && !isnan(held->finding.evidence.value) ? held->finding.evidence.value : otherwise;
}

static size_t accept_links(const struct occasion *at, const struct card *card)
{
    char holder[HOLDER_SIZE];
    findings_holder(at, REASON_LINK_NARROWED, holder);
    struct slot *slot = &ledger_edit(at->ledger, holder, RECORD_SLOT, "")->slot;
    double lanes = reading_get(&card->reading, METRIC_PCIE_WIDTH, NULL);
    slot->accepted_lanes =
        value_to_accept(at, REASON_LINK_NARROWED, isnan(lanes) ? slot->accepted_lanes : lanes);
    slot->accepted_generation = value_to_accept(at, REASON_LINK_SLOW, slot->accepted_generation);
    if (findings_find(at, REASON_NVLINK_DOWN, "")) {
        struct known_card *known = known_card_edit(at->ledger, at->holder);
        known->most_nvlinks = value_to_accept(at, REASON_NVLINK_DOWN, NAN);
        known->nvlinks_accepted = true;
    }
    findings_add_event(at, EVENT_LINK_ACCEPTED, "", 1, "its links are meant to be as they are");

    static const enum reason reasons[] = {REASON_NVLINK_DOWN, REASON_LINK_NARROWED,
                                          REASON_LINK_SLOW};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        const struct record *held = findings_find(at, reasons[i], "");
        if (held && !held->borrowed) {
            findings_end(at, held, false);
            count++;
        }
    }
    return count;
}

static size_t dismiss(const struct health_inputs *inputs, const char *holder,
                      const struct dismissal *dismissal)
{
    struct occasion at = health_occasion(inputs, holder);
    at.actor = &dismissal->actor;
    const struct subject *subject = subjects_find_holder(inputs->subjects, holder);
    if (dismissal->accept_link)
        return subject && subject->card ? accept_links(&at, subject->card) : 0;
    /* A card that has been pulled keeps its faults, for the day when somebody puts it back. */
    if (holder[0] && subjects_has_left(inputs, holder))
        return binding_give_up(&at);
    LEDGER_EACH (finding, at.ledger, holder, RECORD_FINDING)
        baseline_outdate_latest(&at, finding);
    return findings_dismiss(&at);
}

/* The card that an id names, here or not, or "" for ""; NULL if there is none. */
static const char *find_holder(const struct health_inputs *inputs, const char *device_id)
{
    if (!device_id[0])
        return "";
    const struct device *device = inventory_device(inputs->inventory, device_id);
    const struct subject *subject = device ? subjects_find(inputs, device) : NULL;
    const struct record *known = known_card_in_slot(inputs->ledger, device_id);
    if (subject)
        return subjects_is_given_up(inputs, subject) ? NULL : subject->holder;
    return known ? known->holder : NULL;
}

size_t corrections_dismiss(const struct health_inputs *inputs, const struct dismissal *dismissal)
{
    const char *id = dismissal->device_id;
    if (id) {
        const char *holder = find_holder(inputs, id);
        return holder ? dismiss(inputs, holder, dismissal) : 0;
    }
    size_t count = dismiss(inputs, "", dismissal);
    LEDGER_EACH (record, inputs->ledger, NULL, RECORD_CARD) {
        /* All is only what can be seen: a card may be away because its driver is. */
        bool is_shown = subjects_find_holder(inputs->subjects, record->holder) ||
                        ledger_first(inputs->ledger, record->holder, RECORD_FINDING);
        if (record->card.presence != PRESENCE_REMOVED && is_shown)
            count += dismiss(inputs, record->holder, dismissal);
    }
    return count;
}

bool corrections_mark(const struct health_inputs *inputs, const char *device_id,
                      const struct actor *actor)
{
    const char *holder = find_holder(inputs, device_id);
    if (!holder)
        return false;
    struct occasion at = health_occasion(inputs, holder);
    at.actor = actor;
    struct judgement judgement = judgement_of(OUTCOME_RAISE);
    struct evidence *evidence = &judgement.evidence;
    text_copy(evidence->what, sizeof evidence->what, actor->name);
    text_copy(evidence->detail, sizeof evidence->detail, actor->note);
    bool was_marked = findings_find(&at, REASON_MARKED, "");
    findings_apply(&at, REASON_MARKED, "", &judgement);
    if (was_marked) /* a new note is news too */
        findings_announce(&at, EVENT_RAISED, &findings_find(&at, REASON_MARKED, "")->finding);
    return true;
}
