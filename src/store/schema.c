/* The tables of each format, and the steps from one to the next. Once released, a step never
 * changes: a change is a new step. */
#include "store/schema.h"

#include "base/log.h"
#include "base/text.h"
#include "store/events.h"
#include "store/format1.h"
#include "store/records.h"

#include <math.h>
#include <stdio.h>
#include <sys/statvfs.h>

enum {
    LARGEST_SILENT_BYTES = 16 << 20 /* a migration of less takes no time to speak of */
};
/* The new rows are in the log, and then also in the file. */
static const double room_for_each_byte = 2;

static const char format_1[] =
    /* `head` and `text` are JSON as the API shows it. `owner` names the process that runs the
     * job, until it ends. */
    "CREATE TABLE jobs (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE COLLATE NOCASE,"
    "  created_ms INTEGER NOT NULL, state TEXT NOT NULL, owner INTEGER, head TEXT NOT NULL);"
    "CREATE INDEX open_jobs ON jobs (owner) WHERE owner IS NOT NULL;"
    /* Until a run has ended, its text is the result that it is to have after a crash. */
    "CREATE TABLE results (job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,"
    "  position INTEGER NOT NULL, device TEXT NOT NULL COLLATE NOCASE, workload TEXT NOT NULL,"
    "  ended INTEGER NOT NULL, text TEXT NOT NULL, UNIQUE (job, position));"
    "CREATE INDEX results_by_case ON results (device, workload, job, position);"
    /* A row for each filter that a job passes, with '' for any, so that no page needs a scan. */
    "CREATE TABLE listings (job INTEGER REFERENCES jobs ON DELETE CASCADE,"
    "  device TEXT COLLATE NOCASE, workload TEXT, state TEXT NOT NULL,"
    "  PRIMARY KEY (job, device, workload)) WITHOUT ROWID;"
    "CREATE INDEX listings_by_filter ON listings (device, workload, state, job);"
    "CREATE TRIGGER list_by_state AFTER UPDATE OF state ON jobs WHEN new.state != old.state"
    "  BEGIN UPDATE listings SET state = new.state WHERE job = new.number; END;"
    "CREATE TABLE records (device TEXT, kind TEXT, key TEXT, text TEXT NOT NULL,"
    "  PRIMARY KEY (device, kind, key)) WITHOUT ROWID;"
    /* The daemon's limits, which commands with other settings must not undercut. */
    "CREATE TABLE retention (max_jobs INTEGER NOT NULL, max_age_ms INTEGER NOT NULL);"
    "INSERT INTO retention VALUES (0, 0);";

#define MS_OF(time) "CAST(round((julianday(" time ") - 2440587.5) * 86400000) AS INTEGER)"

// clang-format off
static const char format_2_jobs[] =
    "ALTER TABLE jobs ADD workload TEXT; ALTER TABLE jobs ADD selector TEXT;"
    "ALTER TABLE jobs ADD params TEXT; ALTER TABLE jobs ADD force INTEGER;"
    "ALTER TABLE jobs ADD origin TEXT; ALTER TABLE jobs ADD progress REAL;"
    "ALTER TABLE jobs ADD started_ms INTEGER; ALTER TABLE jobs ADD finished_ms INTEGER;"
    "ALTER TABLE jobs ADD error_code TEXT; ALTER TABLE jobs ADD error_message TEXT;"
    "UPDATE jobs SET workload = head ->> '$.workload', selector = head ->> '$.device',"
    "  params = head -> '$.params', force = head ->> '$.force', origin = head ->> '$.origin',"
    "  progress = head ->> '$.progress', error_code = head ->> '$.error.code',"
    "  error_message = head ->> '$.error.message', head = '',"
    "  started_ms = " MS_OF("head ->> '$.started_at'") ","
    "  finished_ms = " MS_OF("head ->> '$.finished_at'") ";"
    "DROP INDEX open_jobs; ALTER TABLE jobs DROP owner; ALTER TABLE jobs DROP head;"
    "CREATE INDEX open_jobs ON jobs (number) WHERE state IN ('queued', 'running');"
    "ALTER TABLE listings RENAME TO job_filters;"
    /* The latest time that is believed; see tidying.c. */
    "ALTER TABLE retention ADD clock_ms INTEGER NOT NULL DEFAULT 0;"
    "CREATE TABLE write_test (filling BLOB);";

static const char format_2_runs[] =
    /* Until a run has ended, its row is the result that it is to have after a crash. */
    "CREATE TABLE runs (job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,"
    "  position INTEGER NOT NULL, ended INTEGER NOT NULL, device TEXT NOT NULL COLLATE NOCASE,"
    "  uuid TEXT, serial TEXT, workload TEXT NOT NULL, label TEXT, unit TEXT, started_ms INTEGER,"
    "  finished_ms INTEGER, status TEXT, blame TEXT, value REAL, median_s REAL, min_s REAL,"
    "  max_s REAL, samples REAL, host_timer INTEGER, build_s REAL, max_error REAL, tolerance REAL,"
    "  baseline REAL, ceiling REAL, speed TEXT, params TEXT, details TEXT, conditions TEXT,"
    "  message TEXT, UNIQUE (job, position));"
    "CREATE INDEX runs_by_case ON runs (device, workload, job, position);"
    "INSERT INTO runs (job, position, ended, device, workload, label, unit, status, blame, value,"
    "  median_s, min_s, max_s, samples, host_timer, build_s, max_error, tolerance, baseline,"
    "  ceiling, speed, params, details, conditions, message)"
    "  SELECT job, position, ended, device, workload, text ->> '$.label', text ->> '$.unit',"
    "  text ->> '$.status', 'nobody', text ->> '$.value', text ->> '$.seconds.median',"
    "  text ->> '$.seconds.min', text ->> '$.seconds.max', text ->> '$.samples',"
    "  text ->> '$.timer' IS 'host', text ->> '$.build_seconds', text ->> '$.max_error',"
    "  text ->> '$.tolerance', text ->> '$.baseline', text ->> '$.ceiling', 'not_judged',"
    "  text -> '$.params', text -> '$.details', nullif(text -> '$.conditions', 'null'),"
    "  text ->> '$.message' FROM results;"
    "DROP TABLE results;";

static const char format_2_events[] =
    "CREATE TABLE events (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE COLLATE NOCASE,"
    "  kind TEXT, time_ms INTEGER, count INTEGER, last_ms INTEGER, holder TEXT,"
    "  device TEXT COLLATE NOCASE, uuid TEXT COLLATE NOCASE, serial TEXT COLLATE NOCASE,"
    "  code TEXT, message TEXT, actor TEXT, note TEXT);"
    "CREATE INDEX events_by_kind ON events (kind, number);";

#define SENSOR_COLUMNS(columns_of) \
    columns_of("utilization") columns_of("memory_used") columns_of("temperature") \
    columns_of("power") columns_of("clock") columns_of("memory_clock") \
    columns_of("memory_temperature")
#define VALUE(name) name " REAL,"
#define EXTREMES(name) name "_least REAL," name "_greatest REAL,"

static const char format_2_readings[] =
    /* A row has the means of a card's `samples` in one step. With a step of 1 it is one sample,
     * and has no extremes. All cards' rows of one time are together, so a write takes few pages. */
    "CREATE TABLE readings (step_s INTEGER, time_s INTEGER, holder TEXT, samples INTEGER,"
    SENSOR_COLUMNS(VALUE) SENSOR_COLUMNS(EXTREMES)
    "  PRIMARY KEY (step_s, time_s, holder)) WITHOUT ROWID;"
    "CREATE TABLE fault_readings (event INTEGER REFERENCES events ON DELETE CASCADE,"
    "  time_s INTEGER," SENSOR_COLUMNS(VALUE) "PRIMARY KEY (event, time_s)) WITHOUT ROWID;"
    "CREATE INDEX raised_by_time ON events (time_ms) WHERE kind = 'raised';";

#define RECORD_TABLE(name, columns)                                                                \
    "CREATE TABLE " name " (holder TEXT, key TEXT, " columns ", PRIMARY KEY (holder, key));"
#define CAUSE "cause TEXT, cause_value REAL, cause_most REAL, old_driver TEXT, new_driver TEXT"

static const char format_2_records[] =
    RECORD_TABLE("cards",
        "unique_id TEXT, serial TEXT, vendor TEXT, listed_uuid TEXT, listed_model TEXT,"
        "pci_model TEXT, device TEXT, presence TEXT, is_gpu INTEGER, name TEXT, pci_address TEXT,"
        "part_number TEXT, firmware TEXT, inforom_version TEXT, gsp_firmware TEXT,"
        "driver_version TEXT, verified_ms INTEGER, verified_without_sensors INTEGER,"
        "checked_ms INTEGER, tried_ms INTEGER, deep_screened_ms INTEGER, operations_screened REAL,"
        "boot_id TEXT, energy_j REAL, recovery_action REAL, most_nvlinks REAL,"
        "nvlinks_accepted INTEGER")
    RECORD_TABLE("findings",
        "reason TEXT, action TEXT, since_ms INTEGER, relapses INTEGER, job TEXT, what TEXT,"
        "value REAL, limit_value REAL, ratio REAL, detail TEXT, only_detail INTEGER," CAUSE)
    RECORD_TABLE("remedies", "action TEXT, time_ms INTEGER, relapses INTEGER")
    RECORD_TABLE("tallies", "start_ms INTEGER, start_total REAL, count INTEGER")
    RECORD_TABLE("baselines",
        "label TEXT, workload TEXT, version INTEGER, params TEXT, listing TEXT, part TEXT,"
        "value REAL, set_ms INTEGER, driver_version TEXT, recent REAL, before_recent REAL,"
        "latest REAL, latest_ms INTEGER, latest_pass_s REAL, latest_by_host_timer INTEGER,"
        "latest_crowded INTEGER, latest_power_limit_w REAL, latest_driver TEXT," CAUSE)
    RECORD_TABLE("scores",
        "workload TEXT, listing TEXT, part TEXT, value REAL, time_ms INTEGER,"
        "baseline_ratio REAL, ceiling_ratio REAL")
    RECORD_TABLE("slots",
        "widest_lanes REAL, fastest_generation REAL, accepted_lanes REAL, accepted_generation REAL")
    RECORD_TABLE("counters", "value REAL, since_ms INTEGER")
    RECORD_TABLE("boots", "id TEXT, log_sequence INTEGER")
    "DROP TABLE records;";
// clang-format on

void schema_read_ledger(struct database *database, struct ledger *ledger)
{
    if (database->format == 1)
        format1_read_ledger(database, ledger);
    else if (database->format == CURRENT_FORMAT)
        records_read(database, ledger);
}

/* A migration that ran out of room would fill the disk for others, again at every try. */
static void require_room(struct database *database)
{
    int64_t used = database_run(database,
                                "SELECT (page_count - freelist_count) * page_size"
                                "  FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
                                "");
    double needed = room_for_each_byte * (double)used;
    struct statvfs disk;
    if (!database_ok(database) || statvfs(database->path, &disk) != 0)
        return;
    if ((double)disk.f_bavail * (double)disk.f_frsize >= needed) {
        if (used > LARGEST_SILENT_BYTES)
            log_line("converting %s to format %d; jobs wait until that is done", database->path,
                     CURRENT_FORMAT);
        return;
    }
    database->trouble.kind = TROUBLE_UNWRITABLE;
    text_format(database->trouble.message, MESSAGE_SIZE,
                "%s needs %.0f MB of free space to be converted to format %d", database->path,
                ceil(needed / 1e6), CURRENT_FORMAT);
}

void schema_upgrade(struct database *database)
{
    if (database->format == CURRENT_FORMAT)
        return;
    if (database->format > 0)
        require_room(database);
    /* One transaction, so that a crash leaves the old format whole. */
    database_run(database, "BEGIN IMMEDIATE", "");
    if (database->format == 0)
        database_execute(database, format_1);
    struct ledger ledger = {0};
    format1_read_ledger(database, &ledger);
    database_execute(database, format_2_jobs);
    database_execute(database, format_2_runs);
    database_execute(database, format_2_events);
    database_execute(database, format_2_readings);
    database_execute(database, format_2_records);
    records_write(database, &ledger);
    struct event *events = format1_make_events(&ledger);
    events_write(database, events);
    event_list_free(events);
    ledger_free(&ledger);
    char stamp[96];
    snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d",
             APPLICATION_ID, CURRENT_FORMAT);
    database_execute(database, stamp);
    database_finish(database);
    if (database_ok(database))
        database->format = CURRENT_FORMAT;
}
