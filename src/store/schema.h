/* The history's formats. For src/store alone. */
#pragma once

#include "model/ledger.h"
#include "store/database.h"

enum {
    APPLICATION_ID = 0x636c7669, /* "clvi" */
    CURRENT_FORMAT = 2,
};

/* From a file of any format, which it leaves as it is. */
void schema_read_ledger(struct database *database, struct ledger *ledger);

/* Brings the file to the current format, unless it is there. */
void schema_upgrade(struct database *database);
