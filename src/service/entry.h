/* A job in memory, and how much of it the store has been sent. For the sync alone. */
#pragma once

#include "store/store.h"

struct entry {
    struct job *job;
    bool sent; /* at all; the next three hold only then */
    enum job_state sent_state;
    size_t sent_count; /* of results */
    bool *sent_results;
    bool on_its_way;
    bool ever_stored;
    struct entry *next;
};

/* Takes over the job. */
struct entry *entry_new(struct job *job);
void entry_free(struct entry *entry);

bool entry_has_news(const struct entry *entry);
bool entry_is_stored(const struct entry *entry);

/* What has changed, for the next batch; NULL if nothing has. */
struct job_row *entry_take_news(struct entry *entry);

/* After a batch. Unless the store is sure to have all that it was sent, everything is news again.
 */
void entry_settle(struct entry *entry, bool kept);
