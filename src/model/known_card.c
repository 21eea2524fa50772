#include "model/known_card.h"

#include "base/mem.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static bool are_known(const char *a, const char *b)
{
    return a[0] && b[0];
}

enum likeness identity_compare(const struct card_identity *a, const struct card_identity *b)
{
    if (ids_differ(a->vendor, b->vendor))
        return LIKENESS_OTHER;
    /* The most reliable id that both have decides. */
    if (are_known(a->unique_id, b->unique_id))
        return ids_differ(a->unique_id, b->unique_id) ? LIKENESS_OTHER : LIKENESS_SAME_CARD;
    if (are_known(a->serial, b->serial))
        return ids_differ(a->serial, b->serial) ? LIKENESS_OTHER : LIKENESS_SAME_CARD;
    if (identity_uuid(a)[0] && strcmp(identity_uuid(a), identity_uuid(b)) == 0)
        return LIKENESS_SAME_CARD;
    /* A name can change with the driver, so it counts only where the PCI ids are unknown. */
    bool other_model = are_known(a->pci_model, b->pci_model)
                           ? ids_differ(a->pci_model, b->pci_model)
                           : ids_differ(a->listed_model, b->listed_model);
    if (other_model || ids_differ(a->listed_uuid, b->listed_uuid) ||
        strcmp(a->device_id, b->device_id) != 0)
        return LIKENESS_OTHER;
    return LIKENESS_SAME_SLOT;
}

const char *identity_uuid(const struct card_identity *identity)
{
    char uuid[UUID_SIZE];
    uuid_parse(identity->unique_id, uuid);
    return uuid[0] ? identity->unique_id : identity->listed_uuid;
}

const struct record *known_card_match(const struct ledger *ledger,
                                      const struct card_identity *identity, enum likeness least,
                                      const struct ledger *taken)
{
    const struct record *best = NULL;
    int best_rank = -1;
    LEDGER_EACH (record, ledger, NULL, RECORD_CARD) {
        const struct known_card *known = &record->card;
        enum likeness likeness = identity_compare(&known->identity, identity);
        if (likeness < least || known_card_find(taken, record->holder))
            continue;
        /* Some cards share a serial, and a slot may have held several cards in its time. */
        bool in_slot = strcmp(known->identity.device_id, identity->device_id) == 0;
        int rank = 4 * (int)likeness + 2 * in_slot + (known->presence != PRESENCE_REMOVED);
        if (rank > best_rank) {
            best = record;
            best_rank = rank;
        }
    }
    return best;
}

const struct known_card *known_card_find(const struct ledger *ledger, const char *holder)
{
    const struct record *record = ledger_find(ledger, holder, RECORD_CARD, "");
    return record ? &record->card : NULL;
}

struct known_card *known_card_edit(struct ledger *ledger, const char *holder)
{
    return &ledger_edit(ledger, holder, RECORD_CARD, "")->card;
}

void known_card_new_holder(const struct ledger *ledger, char holder[HOLDER_SIZE])
{
    unsigned number = 0;
    do
        snprintf(holder, HOLDER_SIZE, "card %u", ++number);
    while (known_card_find(ledger, holder));
}

const struct record *known_card_in_slot(const struct ledger *ledger, const char *device_id)
{
    LEDGER_EACH (record, ledger, NULL, RECORD_CARD)
        if (record->card.presence != PRESENCE_REMOVED &&
            strcasecmp(record->card.identity.device_id, device_id) == 0)
            return record;
    return NULL;
}

/* A borrowed record replaces our own, since the system's daemon has seen more of the card. */
static void merge_record(struct ledger *into, const char *holder, const struct record *record,
                         bool borrow)
{
    bool is_wanted = record->kind == RECORD_FINDING ||
                     (borrow && (record->kind == RECORD_BASELINE || record->kind == RECORD_SLOT ||
                                 record->kind == RECORD_BOOT));
    const struct record *own = ledger_find(into, holder, record->kind, record->key);
    bool replaces =
        record->kind == RECORD_BASELINE || record->kind == RECORD_SLOT ||
        (own && record->kind == RECORD_BOOT && strcmp(own->boot.id, record->boot.id) == 0 &&
         own->boot.log_sequence < record->boot.log_sequence);
    if (is_wanted && (!own || replaces))
        ledger_put(into, holder, record)->borrowed = borrow && record->kind != RECORD_BOOT;
}

static void merge_card(struct ledger *into, const struct ledger *from, const struct record *card,
                       struct ledger *taken, bool borrow)
{
    const struct record *own =
        known_card_match(into, &card->card.identity, LIKENESS_SAME_SLOT, taken);
    char holder[HOLDER_SIZE];
    if (own) {
        memcpy(holder, own->holder, sizeof holder);
    } else {
        known_card_new_holder(into, holder);
        ledger_put(into, holder, card);
    }
    if (own && borrow && own->card.presence != card->card.presence)
        known_card_edit(into, holder)->presence = card->card.presence;
    known_card_edit(taken, holder);
    for (enum record_kind kind = 0; kind < RECORD_KIND_COUNT; kind++)
        LEDGER_EACH (record, from, card->holder, kind)
            merge_record(into, holder, record, borrow);
}

void known_cards_merge(struct ledger *into, const struct ledger *from, bool borrow)
{
    struct ledger taken = {0};
    for (size_t i = 0; i < from->count; i++) {
        const struct record *record = from->records[i];
        if (record->erased)
            continue;
        if (record->kind == RECORD_CARD)
            merge_card(into, from, record, &taken, borrow);
        else if (!known_card_find(from, record->holder))
            merge_record(into, record->holder, record, borrow);
    }
    ledger_free(&taken);
}
