/* Dropping old jobs. For src/store alone. */
#pragma once

#include "store/database.h"
#include "store/store.h"

/* The time that ages are counted up to. A zeroed struct has not been read yet. */
struct trusted_clock {
    int64_t wall_ms;
    int64_t at_ms; /* monotonic */
};

void tidying_drop_old_jobs(struct database *database, const struct store_options *options,
                           struct trusted_clock *clock);
