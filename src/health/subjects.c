#include "health/subjects.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

struct occasion health_occasion(const struct health_inputs *inputs, const char *holder)
{
    return (struct occasion){.ledger = inputs->ledger,
                             .events = inputs->events,
                             .holder = holder,
                             .job_id = "",
                             .wall_ms = inputs->wall_ms};
}

void subjects_clear(struct subjects *subjects)
{
    free(subjects->items);
    *subjects = (struct subjects){0};
}

struct subject *subjects_find(const struct health_inputs *inputs, const struct device *device)
{
    const struct card *card = cards_find(inputs->cards, device);
    for (size_t i = 0; i < inputs->subjects->count; i++) {
        struct subject *subject = &inputs->subjects->items[i];
        if (card ? subject->card == card : subject->device == device_card(device))
            return subject;
    }
    return NULL;
}

struct subject *subjects_find_holder(const struct subjects *subjects, const char *holder)
{
    for (size_t i = 0; i < subjects->count; i++)
        if (strcmp(subjects->items[i].holder, holder) == 0)
            return &subjects->items[i];
    return NULL;
}

const char *subjects_listing_name(const struct device *device)
{
    if (!device->same_as || !text_starts_with(device->id, device->same_as->id))
        return "";
    const char *rest = device->id + strlen(device->same_as->id);
    return rest + strspn(rest, "-");
}

void subjects_key_in_view(const char *name, const struct device *device, char key[RECORD_KEY_SIZE])
{
    record_key_in_view(name, subjects_listing_name(device), device->partition, key);
}

const char *subjects_slot_address(const struct subject *subject)
{
    return subject->card ? subject->card->own.pci_address : subject->device->pci_address;
}

static bool is_listing_of(const struct subject *subject, const struct device *device)
{
    return device->platform &&
           (device_card(device) == subject->device ||
            (device->card_address[0] &&
             strcmp(device->card_address, subjects_slot_address(subject)) == 0));
}

const struct device *subjects_find_listing(const struct health_inputs *inputs,
                                           const struct record *record)
{
    const struct subject *subject = subjects_find_holder(inputs->subjects, record->holder);
    const char *view = record->key + strcspn(record->key, "|");
    for (size_t i = 0; subject && i < inputs->inventory->device_count; i++) {
        const struct device *device = inputs->inventory->devices[i];
        if (!is_listing_of(subject, device))
            continue;
        char own_view[RECORD_KEY_SIZE];
        subjects_key_in_view("", device, own_view);
        if (strcmp(view, own_view) == 0)
            return device;
    }
    return NULL;
}

bool subjects_are_alike(const struct subject *a, const struct subject *b)
{
    return a->card && b->card && strcmp(a->card->own.name, b->card->own.name) == 0;
}

bool subjects_is_passed_through(const struct health_inputs *inputs, const struct known_card *known)
{
    return known->pci_address[0] &&
           inputs->view_slot(inputs->sysfs_root, known->pci_address).state == SLOT_PASSED_THROUGH;
}

bool subjects_has_left(const struct health_inputs *inputs, const char *holder)
{
    const struct subject *subject = subjects_find_holder(inputs->subjects, holder);
    if (!subject || !subject->card)
        return !subject;
    const struct card *card = subject->card;
    bool was_lost = card->failure == CARD_FAILURE_LOST ||
                    (!(card_up(card) > 0) && card->failure == CARD_FAILURE_NONE &&
                     subjects_is_given_up(inputs, subject));
    return was_lost && inputs->view_slot(inputs->sysfs_root, card->key).state == SLOT_EMPTY;
}

bool subjects_is_given_up(const struct health_inputs *inputs, const struct subject *subject)
{
    return known_card_find(inputs->ledger, subject->holder)->presence == PRESENCE_REMOVED;
}

bool subjects_is_missed(const struct health_inputs *inputs, const struct record *card)
{
    return card->card.presence == PRESENCE_EXPECTED && card->card.is_gpu &&
           card->card.pci_address[0] && !subjects_find_holder(inputs->subjects, card->holder);
}

static enum outcome judge_absence(const struct health_inputs *inputs,
                                  const struct known_card *known)
{
    enum slot_state slot = inputs->view_slot(inputs->sysfs_root, known->pci_address).state;
    if (slot == SLOT_PASSED_THROUGH)
        return OUTCOME_CLEAR;
    /* Where only a driver could show the card, that driver's trouble is not the card's. */
    bool had_sensors = known->identity.vendor[0];
    if (slot == SLOT_OCCUPIED)
        return had_sensors && (!inputs->driver_trouble || inputs->unopened_count)
                   ? OUTCOME_RAISE
                   : OUTCOME_CANNOT_TELL;
    bool was_in_sysfs = known->identity.pci_model[0];
    return was_in_sysfs || !inputs->driver_trouble || inputs->unopened_count ? OUTCOME_RAISE
                                                                             : OUTCOME_CANNOT_TELL;
}

void subjects_judge_absent(const struct health_inputs *inputs)
{
    if (!inputs->settled || inputs->confined || inputs->pause)
        return;
    LEDGER_EACH (record, inputs->ledger, NULL, RECORD_CARD) {
        if (!subjects_is_missed(inputs, record))
            continue;
        struct occasion at = health_occasion(inputs, record->holder);
        struct judgement judgement = judgement_of(judge_absence(inputs, &record->card));
        judgement.action = ACTION_INSPECT;
        findings_apply(&at, REASON_CARD_LOST, "", &judgement);
    }
}
