/* Reading the ledger of history format 1, which filed JSON under device ids. For src/store alone.
 */
#pragma once

#include "model/event.h"
#include "store/database.h"

void format1_read_ledger(struct database *database, struct ledger *ledger);

/* Format 1 had no events. These say when each finding in such a ledger began, oldest first. The
 * caller frees them with event_list_free(). */
struct event *format1_make_events(const struct ledger *ledger);
