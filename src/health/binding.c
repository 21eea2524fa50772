#include "health/binding.h"

#include "base/mem.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct card_identity observe(const struct health_inputs *inputs,
                                    const struct subject *subject)
{
    const struct device *device = subject->device;
    struct card_identity seen = {0};
    text_copy(seen.device_id, sizeof seen.device_id, device->id);
    if (subject->card) {
        text_copy(seen.unique_id, sizeof seen.unique_id, subject->card->unique_id);
        text_copy(seen.serial, sizeof seen.serial, subject->card->serial);
        text_copy(seen.vendor, sizeof seen.vendor, subject->card->own.vendor);
    }
    if (subjects_slot_address(subject)[0])
        text_copy(seen.pci_model, sizeof seen.pci_model,
                  inputs->view_slot(inputs->sysfs_root, subjects_slot_address(subject)).pci_model);
    /* A partition's name and UUID are its own, and not its card's. */
    if (!device->platform || device->partition[0] || strstr(device->name, " MIG "))
        return seen;
    /* Mesa puts its own version after the model, in brackets. */
    text_format(seen.listed_model, sizeof seen.listed_model, "%.*s",
                (int)strcspn(device->name + (device->name[0] != '\0'), "(") + 1, device->name);
    /* Only NVIDIA's UUID is sure to follow a card to another slot, and to outlast a driver. */
    if (device->vendor_id == VENDOR_NVIDIA || text_starts_with(device->id, "uuid-"))
        text_copy(seen.listed_uuid, sizeof seen.listed_uuid, device->uuid);
    return seen;
}

static void learn(char *known, const char *seen, size_t size)
{
    if (seen[0])
        text_copy(known, size, seen);
}

/* What is not seen now stays as it was known: a query may have failed. */
static struct known_card update(const struct known_card *old, const struct subject *subject,
                                const struct card_identity *seen)
{
    struct known_card known = *old;
    struct card_identity *identity = &known.identity;
    learn(identity->unique_id, seen->unique_id, sizeof identity->unique_id);
    learn(identity->serial, seen->serial, sizeof identity->serial);
    learn(identity->vendor, seen->vendor, sizeof identity->vendor);
    learn(identity->listed_uuid, seen->listed_uuid, sizeof identity->listed_uuid);
    learn(identity->listed_model, seen->listed_model, sizeof identity->listed_model);
    learn(identity->pci_model, seen->pci_model, sizeof identity->pci_model);
    learn(identity->device_id, seen->device_id, sizeof identity->device_id);
    learn(known.name, subject->device->name, sizeof known.name);
    learn(known.pci_address, subjects_slot_address(subject), sizeof known.pci_address);
    /* The kernel's driver where a sensor names it, so that two sources never alternate. */
    bool by_sensors = subject->card && subject->card->own.driver_version[0];
    if (by_sensors || !identity->vendor[0] || subject->card)
        learn(known.driver_version,
              by_sensors ? subject->card->own.driver_version : subject->device->driver_version,
              sizeof known.driver_version);
    known.presence = PRESENCE_EXPECTED;
    known.is_gpu = subject->device->type == DEVICE_GPU;
    return known;
}

/* The best that a link has reached is a measure only for the card that reached it. */
static void forget_best_link(struct ledger *ledger, const char *device_id)
{
    char holder[HOLDER_SIZE];
    record_slot_holder(device_id, holder);
    if (!ledger_find(ledger, holder, RECORD_SLOT, ""))
        return;
    struct slot *slot = &ledger_edit(ledger, holder, RECORD_SLOT, "")->slot;
    slot->widest_lanes = NAN;
    slot->fastest_generation = NAN;
}

static void adopt(const struct health_inputs *inputs, const struct subject *subject,
                  const struct card_identity *seen)
{
    const struct known_card *found = known_card_find(inputs->ledger, subject->holder);
    if (found && found->presence == PRESENCE_REMOVED && subjects_has_left(inputs, subject->holder))
        return;
    struct known_card old = found ? *found : record_blank("", RECORD_CARD, "").card;
    struct known_card known = update(&old, subject, seen);
    bool moved = found && strcmp(old.identity.device_id, known.identity.device_id) != 0;
    if (moved)
        known.most_nvlinks = NAN;
    if (moved || !found || old.presence == PRESENCE_REMOVED)
        forget_best_link(inputs->ledger, known.identity.device_id);
    *known_card_edit(inputs->ledger, subject->holder) = known;

    struct occasion at = health_occasion(inputs, subject->holder);
    if (!found || old.presence == PRESENCE_REMOVED)
        findings_add_event(&at, EVENT_CARD_ADDED, "", 1, "%s%s", known.name,
                           found ? " has returned" : "");
    else if (moved)
        findings_add_event(&at, EVENT_CARD_MOVED, "", 1, "%s has moved here from %s", known.name,
                           old.identity.device_id);
    if (old.driver_version[0] && strcmp(old.driver_version, known.driver_version) != 0)
        findings_add_event(&at, EVENT_DRIVER_CHANGED, "", 1, "the driver changed from %s to %s",
                           old.driver_version, known.driver_version);
    if (!subject->card) { /* with sensors, the rule on its readings says when it is back */
        struct judgement back = judgement_of(OUTCOME_CLEAR);
        if (!known.identity.vendor[0])
            findings_apply(&at, REASON_CARD_LOST, "", &back);
    }
}

static size_t mark_removed(const struct occasion *at, const char *why)
{
    const struct record *lost = findings_find(at, REASON_CARD_LOST, "");
    if (lost)
        findings_end(at, lost, false);
    known_card_edit(at->ledger, at->holder)->presence = PRESENCE_REMOVED;
    findings_add_event(at, EVENT_CARD_REMOVED, "", 1, "%s", why);
    return lost != NULL;
}

size_t binding_give_up(const struct occasion *at)
{
    size_t held = 0;
    LEDGER_EACH (record, at->ledger, at->holder, RECORD_FINDING)
        held++;
    mark_removed(at, "it was removed on purpose");
    return held;
}

/* What was learnt of a link with one model of card says nothing about another. */
static void forget_slot(const struct occasion *at, const char *device_id)
{
    char slot[HOLDER_SIZE];
    record_slot_holder(device_id, slot);
    LEDGER_EACH (finding, at->ledger, slot, RECORD_FINDING)
        findings_end(at, finding, false);
    ledger_erase(at->ledger, ledger_find(at->ledger, slot, RECORD_SLOT, ""));
}

/* The expected card that is now in a slot, as it was known in another one; or NULL. */
static const struct known_card *find_mover(const struct health_inputs *inputs, const char *slot_id)
{
    const struct device *device = inventory_device(inputs->inventory, slot_id);
    const struct subject *heir = device ? subjects_find(inputs, device) : NULL;
    const struct known_card *known = heir ? known_card_find(inputs->ledger, heir->holder) : NULL;
    bool has_moved = known && known->presence == PRESENCE_EXPECTED && known->pci_address[0] &&
                     strcmp(known->identity.device_id, slot_id) != 0;
    return has_moved ? known : NULL;
}

/* A card that only moves up, as when the buses are numbered anew without a dead one, replaces
 * nothing. So the missing card is expected in the slot that is left over. */
static void notice_displacements(const struct health_inputs *inputs)
{
    LEDGER_EACH (record, inputs->ledger, NULL, RECORD_CARD) {
        if (!subjects_is_missed(inputs, record))
            continue;
        const struct known_card *last = &record->card;
        for (size_t i = 0; i < inputs->subjects->count; i++) {
            const struct known_card *mover = find_mover(inputs, last->identity.device_id);
            last = mover ? mover : last;
        }
        if (last == &record->card)
            continue;
        char old_id[ID_SIZE];
        struct known_card *known = known_card_edit(inputs->ledger, record->holder);
        memcpy(old_id, known->identity.device_id, sizeof old_id);
        memcpy(known->identity.device_id, last->identity.device_id, sizeof old_id);
        memcpy(known->pci_address, last->pci_address, sizeof known->pci_address);
        known->most_nvlinks = NAN;
        forget_best_link(inputs->ledger, known->identity.device_id);
        struct occasion at = health_occasion(inputs, record->holder);
        findings_add_event(&at, EVENT_CARD_MOVED, "", 1,
                           "%s is expected here, since another card has moved to %s", known->name,
                           old_id);
    }
}

static void notice_replacements(const struct health_inputs *inputs)
{
    LEDGER_EACH (record, inputs->ledger, NULL, RECORD_CARD) {
        const struct card_identity *old = &record->card.identity;
        const struct device *device = inventory_device(inputs->inventory, old->device_id);
        const struct subject *heir = device ? subjects_find(inputs, device) : NULL;
        if (!heir || record->card.presence == PRESENCE_REMOVED ||
            subjects_find_holder(inputs->subjects, record->holder))
            continue;
        struct occasion at = health_occasion(inputs, record->holder);
        const struct known_card *known = known_card_find(inputs->ledger, heir->holder);
        if (strcmp(known->name, record->card.name) != 0)
            forget_slot(&at, old->device_id);
        mark_removed(&at, "another card has taken its slot");
    }
}

void binding_renew(const struct health_inputs *inputs)
{
    const struct inventory *inventory = inputs->inventory;
    struct subjects *subjects = inputs->subjects;
    subjects_clear(subjects);
    subjects->items = mem_alloc((inventory->device_count + 1) * sizeof *subjects->items);
    struct card_identity *seen = mem_alloc((inventory->device_count + 1) * sizeof *seen);
    for (size_t i = 0; i < inventory->device_count; i++) {
        const struct device *device = inventory->devices[i];
        if (subjects_find(inputs, device))
            continue;
        struct subject *subject = &subjects->items[subjects->count];
        *subject = (struct subject){.device = device_card(device),
                                    .card = cards_find(inputs->cards, device)};
        seen[subjects->count++] = observe(inputs, subject);
    }
    /* Cards that can say who they are go first, so that no other takes their record by its slot. */
    struct ledger taken = {0};
    for (enum likeness least = LIKENESS_SAME_CARD; least >= LIKENESS_SAME_SLOT; least--) {
        for (size_t i = 0; i < subjects->count; i++) {
            struct subject *subject = &subjects->items[i];
            const struct record *record =
                subject->holder[0] ? NULL
                                   : known_card_match(inputs->ledger, &seen[i], least, &taken);
            if (!record)
                continue;
            memcpy(subject->holder, record->holder, sizeof subject->holder);
            known_card_edit(&taken, record->holder);
        }
    }
    notice_displacements(inputs);
    for (size_t i = 0; i < subjects->count; i++) {
        if (!subjects->items[i].holder[0])
            known_card_new_holder(inputs->ledger, subjects->items[i].holder);
        adopt(inputs, &subjects->items[i], &seen[i]);
    }
    ledger_free(&taken);
    free(seen);
    notice_replacements(inputs);
}
