#include "service/fault_copy.h"

#include "health/reason.h"
#include "model/known_card.h"

#include <math.h>
#include <string.h>

void fault_copy_make(const struct ledger *ledger, struct ledger *copy)
{
    const struct record *boot = ledger_find(ledger, "", RECORD_BOOT, "");
    LEDGER_EACH (record, ledger, NULL, RECORD_FINDING) {
        if (record->borrowed || reason_table[record->finding.reason].status != HEALTH_FAULTY)
            continue;
        const struct record *card = ledger_find(ledger, record->holder, RECORD_CARD, "");
        if (card)
            ledger_put(copy, card->holder, card);
        /* The place in the kernel's log is left out, or each line there would rewrite the copy. */
        if (!card && boot)
            ledger_put(copy, "", boot)->boot.log_sequence = 0;
        ledger_put(copy, record->holder, record);
    }
}

/* The history may have last seen the card before a reset that the fault came after. That reset must
 * not be taken for its cure, so only the signs on which both agree are kept. */
static void keep_common_signs(struct known_card *own, const struct known_card *copied)
{
    if (strcmp(own->boot_id, copied->boot_id) != 0)
        own->boot_id[0] = '\0';
    if (isnan(copied->energy_j) || copied->energy_j < own->energy_j)
        own->energy_j = copied->energy_j;
    if (copied->recovery_action != own->recovery_action)
        own->recovery_action = NAN;
}

void fault_copy_merge(struct ledger *ledger, const struct ledger *copy)
{
    known_cards_merge(ledger, copy, false);
    LEDGER_EACH (card, copy, NULL, RECORD_CARD) {
        const struct record *own =
            known_card_match(ledger, &card->card.identity, LIKENESS_SAME_SLOT, &(struct ledger){0});
        if (own)
            keep_common_signs(known_card_edit(ledger, own->holder), &card->card);
    }
    const struct record *own_boot = ledger_find(ledger, "", RECORD_BOOT, "");
    const struct record *copied_boot = ledger_find(copy, "", RECORD_BOOT, "");
    if (own_boot && copied_boot && strcmp(own_boot->boot.id, copied_boot->boot.id) != 0)
        ledger_erase(ledger, own_boot);
}
