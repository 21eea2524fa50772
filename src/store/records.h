/* The ledger's records, each kind in a table of its own. For src/store alone. */
#pragma once

#include "model/ledger.h"
#include "store/columns.h"

struct record_table {
    const char *name;
    const struct column *columns; /* of a struct record */
};
extern const struct record_table record_tables[RECORD_KIND_COUNT];

void records_read(struct database *database, struct ledger *ledger);

/* Inside a transaction. The erased ones are deleted. */
void records_write(struct database *database, const struct ledger *changes);
