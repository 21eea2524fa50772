/* Reading the ledger of history format 1, which filed JSON under device ids. For src/store alone.
 */
#pragma once

#include "model/ledger.h"
#include "store/database.h"

void format1_read_ledger(struct database *database, struct ledger *ledger);
