#include "store/readings.h"

#include "base/clock.h"
#include "base/mem.h"

enum {
    FAULTS_WITH_READINGS = 5, /* of each card and reason, so that one that flaps takes no other's */
};

const struct reading_level reading_levels[LEVEL_COUNT] = {
    {1, 3600}, {10, 86400}, {60, INT64_MAX}, {300, INT64_MAX}, {900, INT64_MAX}};

static int64_t count_changes(const struct database *database)
{
    return database_ok(database) ? sqlite3_changes(database->handle) : 0;
}

#define PARAMETER(name) ", ?"

/* This and the next return by how many rows the level has grown. */
static int64_t add_samples(struct database *database, const struct batch *batch)
{
    static const char sql[] =
        "INSERT OR REPLACE INTO readings (step_s, samples, time_s, holder" EACH_SENSOR(
            SENSOR_VALUE) ") VALUES (1, 1, ?, ?" EACH_SENSOR(PARAMETER) ")";
    for (size_t i = 0; i < batch->sample_count && database_ok(database); i++) {
        const struct sample *sample = &batch->samples[i];
        sqlite3_stmt *statement =
            database_select(database, sql, "it", sample->point.time_s, sample->holder);
        for (int column = 0; column < RECENT_COLUMNS; column++)
            sqlite3_bind_double(statement, 3 + column, sample->point.values[column]);
        database_next(database, statement);
    }
    return (int64_t)batch->sample_count;
}

static int64_t sum_up(struct database *database, const struct batch *batch, size_t level)
{
    int64_t step_s = reading_levels[level].step_s;
    int64_t growth = 0;
    int64_t last_start_s = -1;
    for (size_t i = 0; i < batch->sample_count; i++) {
        int64_t start_s = batch->samples[i].point.time_s / step_s * step_s;
        if (start_s == last_start_s)
            continue;
        last_start_s = start_s;
        growth -=
            database_run(database, "SELECT count(*) FROM readings WHERE step_s = ? AND time_s = ?",
                         "ii", step_s, start_s);
        database_run(database,
                     "INSERT OR REPLACE INTO readings SELECT ?3, ?2, " SUMMARY_OF_STEP
                     " GROUP BY holder",
                     "iii", reading_levels[level - 1].step_s, start_s, step_s);
        growth += count_changes(database);
    }
    return growth;
}

#define DROP_FIRST(condition)                                                                      \
    "DELETE FROM readings WHERE step_s = ?1 AND (time_s, holder) IN (SELECT time_s, holder"        \
    "  FROM readings WHERE step_s = ?1 AND " condition " ORDER BY time_s LIMIT ?3)"

/* Rows that are too far from now, either way, go twice as fast as new ones come. So the table is
 * bounded whatever the clock does, and a clock that is wrong for a moment costs only a few rows. */
static void drop_old(struct database *database, size_t level, int64_t growth, int64_t age_s)
{
    if (growth <= 0)
        return;
    int64_t step_s = reading_levels[level].step_s;
    int64_t reach_s = MIN(age_s, reading_levels[level].longest_age_s) + step_s;
    int64_t now_s = clock_wall_ms() / 1000;
    database_run(database, DROP_FIRST("time_s < ?2"), "iii", step_s, now_s - reach_s, 2 * growth);
    database_run(database, DROP_FIRST("time_s > ?2"), "iii", step_s, now_s + reach_s, 2 * growth);
}

static void keep_with_fault(struct database *database, int64_t event, int64_t time_s,
                            const char *holder, const char *code)
{
    database_run(database,
                 "INSERT OR IGNORE INTO fault_readings SELECT ?1, time_s" EACH_SENSOR(
                     SENSOR_VALUE) "  FROM readings WHERE step_s = 1 AND holder = ?4 AND time_s "
                                   "BETWEEN max(?2,"
                                   "  coalesce((SELECT max(time_s) FROM fault_readings WHERE event "
                                   "= ?1), 0)) AND ?3",
                 "iiit", event, time_s - FAULT_MARGIN_S, time_s + FAULT_MARGIN_S, holder);
    database_run(database,
                 "DELETE FROM fault_readings WHERE event IN (SELECT number FROM events"
                 "  WHERE kind = 'raised' AND holder = ? AND code = ?"
                 "  ORDER BY number DESC LIMIT -1 OFFSET ?)",
                 "tti", holder, code, (int64_t)FAULTS_WITH_READINGS);
}

/* For the faults that began from one time to another. */
static void keep_with_faults(struct database *database, int64_t from_ms, int64_t to_ms)
{
    sqlite3_stmt *rows =
        database_select(database,
                        "SELECT number, time_ms / 1000, holder, code FROM events INDEXED BY"
                        "  raised_by_time WHERE kind = 'raised' AND time_ms BETWEEN ? AND ?",
                        "ii", from_ms, to_ms);
    while (database_next(database, rows))
        keep_with_fault(database, sqlite3_column_int64(rows, 0), sqlite3_column_int64(rows, 1),
                        database_text(rows, 2), database_text(rows, 3));
}

static void write_samples(struct database *database, const struct batch *batch, int64_t age_s)
{
    drop_old(database, 0, add_samples(database, batch), age_s);
    for (size_t level = 1; level < LEVEL_COUNT; level++)
        drop_old(database, level, sum_up(database, batch, level), age_s);
    int64_t first_s = batch->samples[0].point.time_s;
    int64_t last_s = batch->samples[batch->sample_count - 1].point.time_s;
    keep_with_faults(database, (first_s - FAULT_MARGIN_S) * 1000, (last_s + FAULT_MARGIN_S) * 1000);
}

void readings_write(struct database *database, const struct batch *batch, int64_t age_s)
{
    if (!batch->sample_count && !batch->events)
        return;
    bool has_fault = false;
    for (const struct event *event = batch->events; event; event = event->next)
        has_fault |= event->kind == EVENT_RAISED;
    /* A fault may take the machine down with it. At other times the disk is spared. */
    database_set_durable(database, has_fault);
    database_run(database, "BEGIN IMMEDIATE", "");
    if (batch->sample_count)
        write_samples(database, batch, age_s);
    for (const struct event *event = batch->events; event; event = event->next)
        if (event->kind == EVENT_RAISED)
            keep_with_faults(database, event->time_ms, event->time_ms);
    database_finish(database);
    database_set_durable(database, true);
}
