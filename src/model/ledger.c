#include "model/ledger.h"

#include "base/mem.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static int compare(const struct record *record, const char *holder, enum record_kind kind,
                   const char *key)
{
    int order = strcmp(record->holder, holder);
    order = order ? order : (int)record->kind - (int)kind;
    return order ? order : strcmp(record->key, key);
}

/* Whether the record is there, erased or not. If not, *at is where it belongs. */
static bool locate(const struct ledger *ledger, const char *holder, enum record_kind kind,
                   const char *key, size_t *at)
{
    *at = 0;
    for (size_t high = ledger->count; *at < high;) {
        size_t middle = (*at + high) / 2;
        if (compare(ledger->records[middle], holder, kind, key) < 0)
            *at = middle + 1;
        else
            high = middle;
    }
    return *at < ledger->count && compare(ledger->records[*at], holder, kind, key) == 0;
}

const struct record *ledger_find(const struct ledger *ledger, const char *holder,
                                 enum record_kind kind, const char *key)
{
    size_t at = 0;
    bool found = locate(ledger, holder, kind, key, &at) && !ledger->records[at]->erased;
    return found ? ledger->records[at] : NULL;
}

static const struct record *scan(const struct ledger *ledger, size_t at, const char *holder,
                                 enum record_kind kind)
{
    for (; at < ledger->count; at++) {
        const struct record *record = ledger->records[at];
        if (holder && (record->kind != kind || strcmp(record->holder, holder) != 0))
            break;
        if (record->kind == kind && !record->erased)
            return record;
    }
    return NULL;
}

const struct record *ledger_first(const struct ledger *ledger, const char *holder,
                                  enum record_kind kind)
{
    size_t at = 0;
    locate(ledger, holder ? holder : "", kind, "", &at);
    return scan(ledger, at, holder, kind);
}

const struct record *ledger_next(const struct ledger *ledger, const char *holder,
                                 const struct record *record)
{
    size_t at = 0;
    locate(ledger, record->holder, record->kind, record->key, &at);
    return scan(ledger, at + 1, holder, record->kind);
}

struct record *ledger_edit(struct ledger *ledger, const char *holder, enum record_kind kind,
                           const char *key)
{
    struct record blank = record_blank(holder, kind, key);
    size_t at = 0;
    bool found = locate(ledger, blank.holder, kind, blank.key, &at);
    if (!found) {
        ledger->records = mem_resize(ledger->records, ledger->count + 1, sizeof(struct record *));
        memmove(ledger->records + at + 1, ledger->records + at,
                (ledger->count++ - at) * sizeof(struct record *));
        ledger->records[at] = mem_alloc(sizeof blank);
    }
    struct record *record = ledger->records[at];
    if (!found || record->erased)
        *record = blank;
    record->change = ++ledger->changes;
    return record;
}

void ledger_erase(struct ledger *ledger, const struct record *record)
{
    if (record)
        ledger_edit(ledger, record->holder, record->kind, record->key)->erased = true;
}

struct record *ledger_put(struct ledger *ledger, const char *holder, const struct record *record)
{
    struct record *copy = ledger_edit(ledger, holder, record->kind, record->key);
    uint64_t change = copy->change;
    *copy = *record;
    text_copy(copy->holder, sizeof copy->holder, holder);
    copy->change = change;
    return copy;
}

struct ledger ledger_copy_changes(const struct ledger *ledger)
{
    struct ledger copy = {0};
    for (size_t i = 0; i < ledger->count; i++) {
        const struct record *record = ledger->records[i];
        if (record->change && !record->borrowed)
            ledger_put(&copy, record->holder, record);
    }
    copy.changes = ledger->changes;
    return copy;
}

void ledger_mark_stored(struct ledger *ledger, uint64_t changes)
{
    size_t kept = 0;
    for (size_t i = 0; i < ledger->count; i++) {
        struct record *record = ledger->records[i];
        if (record->change <= changes)
            record->change = 0;
        if (record->erased && !record->change)
            free(record);
        else
            ledger->records[kept++] = record;
    }
    ledger->count = kept;
    ledger->stored_changes = changes;
}

void ledger_mark_all_changed(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->count; i++)
        ledger->records[i]->change = ++ledger->changes;
}

void ledger_free(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->count; i++)
        free(ledger->records[i]);
    free(ledger->records);
    *ledger = (struct ledger){0};
}
