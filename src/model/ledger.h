/* Every record, in memory, and which of them the store does not have yet. */
#pragma once

#include "model/record.h"

/* In order of holder, kind and key. A zeroed struct is empty. A record stays where it is until
 * ledger_mark_stored(). */
struct ledger {
    struct record **records;
    size_t count;
    uint64_t changes;
    uint64_t stored_changes;
};

/* Each gives NULL if there is none. */
const struct record *ledger_find(const struct ledger *ledger, const char *holder,
                                 enum record_kind kind, const char *key);
/* The first of a kind, for one holder or with NULL for any; and the next after one. */
const struct record *ledger_first(const struct ledger *ledger, const char *holder,
                                  enum record_kind kind);
const struct record *ledger_next(const struct ledger *ledger, const char *holder,
                                 const struct record *record);

/* The loop's body may edit and erase. */
#define LEDGER_EACH(name, ledger, holder, kind)                                                    \
    for (const struct record *(name) = ledger_first(ledger, holder, kind); (name);                 \
         (name) = ledger_next(ledger, holder, name))

/* A record for the caller to change. A new one has everything unknown. */
struct record *ledger_edit(struct ledger *ledger, const char *holder, enum record_kind kind,
                           const char *key);
/* Files a copy of a record under a holder, in place of any with its kind and key. */
struct record *ledger_put(struct ledger *ledger, const char *holder, const struct record *record);
/* NULL does nothing. */
void ledger_erase(struct ledger *ledger, const struct record *record);

/* Copies of the records that are not stored, the erased ones too. */
struct ledger ledger_copy_changes(const struct ledger *ledger);
/* Everything up to this count of changes is in the store. */
void ledger_mark_stored(struct ledger *ledger, uint64_t changes);
/* For a new store, which has nothing. */
void ledger_mark_all_changed(struct ledger *ledger);

void ledger_free(struct ledger *ledger);
