/* The cards that ?device names in a question about the past, also those that have been pulled. For
 * src/http alone. */
#pragma once

#include "http/reply.h"

/* Sets *holders to a JSON array of the cards' holders in the ledger, which the caller deletes; or
 * to NULL for no selector, or "all". False, after a reply, if an item names nothing. */
bool card_choice_read(struct exchange *exchange, const char *selector, cJSON **holders);
