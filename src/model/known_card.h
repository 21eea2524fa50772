/* Recognising a card among those that the ledger knows, wherever it now is. */
#pragma once

#include "model/ledger.h"

enum likeness {
    LIKENESS_OTHER,
    LIKENESS_SAME_SLOT, /* it is where the other was, and nothing tells the two apart */
    LIKENESS_SAME_CARD, /* by an id of the card's own */
};
enum likeness identity_compare(const struct card_identity *a, const struct card_identity *b);

/* The UUID that the API shows, or "". */
const char *identity_uuid(const struct card_identity *identity);

/* The record that is at least this alike, leaving out the holders in `taken`; or NULL. */
const struct record *known_card_match(const struct ledger *ledger,
                                      const struct card_identity *identity, enum likeness least,
                                      const struct ledger *taken);

/* NULL if the holder is no card. */
const struct known_card *known_card_find(const struct ledger *ledger, const char *holder);
struct known_card *known_card_edit(struct ledger *ledger, const char *holder);

/* A holder that no card has yet. */
void known_card_new_holder(const struct ledger *ledger, char holder[HOLDER_SIZE]);

/* The card that was last seen under this id, in any letter case, unless it was removed; or NULL. */
const struct record *known_card_in_slot(const struct ledger *ledger, const char *device_id);

/* Copies the findings that `into` lacks, with their cards, from a ledger that may have other names
 * for its holders. With `borrow`, baselines come too, and the copies are not to be stored. */
void known_cards_merge(struct ledger *into, const struct ledger *from, bool borrow);
