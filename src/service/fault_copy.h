/* What goes into the copy of the faults (store/fault_file.h), and how it comes back. */
#pragma once

#include "model/ledger.h"

/* Fills an empty ledger with our own faults, and with what is needed to file them again. */
void fault_copy_make(const struct ledger *ledger, struct ledger *copy);

/* Adds the faults that the history lacks, as after a full disk or a restored backup. */
void fault_copy_merge(struct ledger *ledger, const struct ledger *copy);
