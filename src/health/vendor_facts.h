/* What a vendor asks for when a card is returned. It is kept in the ledger, since by then the card
 * may no longer answer. */
#pragma once

#include "health/error_counters.h"
#include "health/findings.h"
#include "model/card.h"

/* Takes in the part number, the firmware and the error counters. What is unknown now stays. */
void vendor_facts_remember(const struct occasion *at, const struct card *card);

/* NULL if the card has never given this counter. */
const struct record *vendor_facts_find_counter(const struct ledger *ledger, const char *holder,
                                               const struct error_counter *counter);
