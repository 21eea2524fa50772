#include "store/tidying.h"

#include "base/clock.h"
#include "base/mem.h"

#include <stdlib.h>

enum {
    MOST_DROPPED_AT_ONCE = 200, /* so that a lowered limit holds up no request for long */
    CLOCK_STORED_EVERY_MS = 3600 * 1000,
};

/* A clock that leaps ahead must not age the jobs. So the time that counts may gain a tenth of the
 * age limit at each start, and from then on runs at most twice as fast as time really passes. */
static int64_t advance(struct database *database, struct trusted_clock *clock, int64_t max_age_ms)
{
    int64_t stored_ms = database_run(database, "SELECT clock_ms FROM retention", "");
    int64_t furthest_ms = clock->wall_ms + 2 * (clock_now_ms() - clock->at_ms);
    if (!clock->wall_ms) {
        int64_t known_ms = stored_ms;
        if (!known_ms)
            known_ms = database_run(database,
                                    "SELECT created_ms FROM jobs ORDER BY number DESC LIMIT 1", "");
        furthest_ms = known_ms ? known_ms + max_age_ms / 10 : INT64_MAX;
    }
    *clock = (struct trusted_clock){.wall_ms = MIN(clock_wall_ms(), furthest_ms),
                                    .at_ms = clock_now_ms()};
    if (llabs(clock->wall_ms - stored_ms) > MIN(CLOCK_STORED_EVERY_MS, max_age_ms / 20))
        database_run(database, "UPDATE retention SET clock_ms = ?", "i", clock->wall_ms);
    return clock->wall_ms;
}

#define HAS_ENDED "state NOT IN ('queued', 'running')"

void tidying_drop_old_jobs(struct database *database, const struct store_options *options,
                           struct trusted_clock *clock)
{
    int64_t max_jobs = options->max_jobs;
    int64_t max_age_ms = options->max_age_ms;
    int64_t kept_jobs = database_run(database, "SELECT max_jobs FROM retention", "");
    int64_t kept_ms = database_run(database, "SELECT max_age_ms FROM retention", "");
    if (!options->is_daemon) {
        max_jobs = MAX(max_jobs, kept_jobs);
        max_age_ms = MAX(max_age_ms, kept_ms);
    } else if (kept_jobs != max_jobs || kept_ms != max_age_ms) {
        database_run(database, "UPDATE retention SET max_jobs = ?, max_age_ms = ?", "ii", max_jobs,
                     max_age_ms);
    }
    int64_t oldest_ms = advance(database, clock, max_age_ms) - max_age_ms;
    /* Jobs go oldest first, so the numbers of those that stay have no gaps to speak of. */
    int64_t newest = database_run(
        database, "SELECT number FROM jobs WHERE " HAS_ENDED " ORDER BY number DESC LIMIT 1", "");
    sqlite3_stmt *rows =
        database_select(database,
                        "SELECT number, created_ms < ? OR number <= ? FROM jobs WHERE " HAS_ENDED
                        "  ORDER BY number LIMIT ?",
                        "iii", oldest_ms, newest - max_jobs, (int64_t)MOST_DROPPED_AT_ONCE);
    int64_t last_to_go = 0;
    while (database_next(database, rows) && sqlite3_column_int(rows, 1))
        last_to_go = sqlite3_column_int64(rows, 0);
    sqlite3_reset(rows);
    if (last_to_go)
        database_run(database, "DELETE FROM jobs WHERE number <= ? AND " HAS_ENDED, "i",
                     last_to_go);
}
