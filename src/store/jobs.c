#include "store/jobs.h"

#include "base/clock.h"
#include "base/mem.h"

#include <stdlib.h>
#include <string.h>

enum {
    FULL_PAGE_RESULTS = 2000, /* about 2 MiB; no job is added to a page that has so many */
};

static const struct column job_columns[] = {
    COLUMN(struct job_snapshot, "id", COLUMN_TEXT, id, NULL),
    COLUMN(struct job_snapshot, "state", COLUMN_CHOICE, state, job_state_names),
    COLUMN(struct job_snapshot, "workload", COLUMN_TEXT, workload, NULL),
    COLUMN(struct job_snapshot, "selector", COLUMN_OWNED_TEXT, selector, NULL),
    COLUMN(struct job_snapshot, "params", COLUMN_TREE, params, NULL),
    COLUMN(struct job_snapshot, "force", COLUMN_FLAG, force, NULL),
    COLUMN(struct job_snapshot, "origin", COLUMN_CHOICE, origin, origin_names),
    COLUMN(struct job_snapshot, "progress", COLUMN_REAL, progress, NULL),
    COLUMN(struct job_snapshot, "created_ms", COLUMN_INTEGER, created_ms, NULL),
    COLUMN(struct job_snapshot, "started_ms", COLUMN_INTEGER, started_ms, NULL),
    COLUMN(struct job_snapshot, "finished_ms", COLUMN_INTEGER, finished_ms, NULL),
    COLUMN(struct job_snapshot, "error_code", COLUMN_TEXT, error_code, NULL),
    COLUMN(struct job_snapshot, "error_message", COLUMN_TEXT, error_message, NULL),
    {0},
};

static const struct column run_columns[] = {
    COLUMN(struct run_snapshot, "position", COLUMN_INTEGER, position, NULL),
    COLUMN(struct run_snapshot, "ended", COLUMN_FLAG, ended, NULL),
    COLUMN(struct run_snapshot, "device", COLUMN_TEXT, device_id, NULL),
    COLUMN(struct run_snapshot, "uuid", COLUMN_TEXT, uuid, NULL),
    COLUMN(struct run_snapshot, "serial", COLUMN_TEXT, serial, NULL),
    COLUMN(struct run_snapshot, "workload", COLUMN_TEXT, workload, NULL),
    COLUMN(struct run_snapshot, "label", COLUMN_TEXT, label, NULL),
    COLUMN(struct run_snapshot, "unit", COLUMN_TEXT, unit, NULL),
    COLUMN(struct run_snapshot, "started_ms", COLUMN_INTEGER, started_ms, NULL),
    COLUMN(struct run_snapshot, "finished_ms", COLUMN_INTEGER, finished_ms, NULL),
    COLUMN(struct run_snapshot, "status", COLUMN_CHOICE, result.status, result_status_names),
    COLUMN(struct run_snapshot, "blame", COLUMN_CHOICE, result.blame, blame_names),
    COLUMN(struct run_snapshot, "value", COLUMN_REAL, result.value, NULL),
    COLUMN(struct run_snapshot, "median_s", COLUMN_REAL, result.median_s, NULL),
    COLUMN(struct run_snapshot, "min_s", COLUMN_REAL, result.min_s, NULL),
    COLUMN(struct run_snapshot, "max_s", COLUMN_REAL, result.max_s, NULL),
    COLUMN(struct run_snapshot, "samples", COLUMN_REAL, result.samples, NULL),
    COLUMN(struct run_snapshot, "host_timer", COLUMN_FLAG, result.host_timer, NULL),
    COLUMN(struct run_snapshot, "build_s", COLUMN_REAL, result.build_s, NULL),
    COLUMN(struct run_snapshot, "max_error", COLUMN_REAL, result.max_error, NULL),
    COLUMN(struct run_snapshot, "tolerance", COLUMN_REAL, result.tolerance, NULL),
    COLUMN(struct run_snapshot, "baseline", COLUMN_REAL, result.baseline, NULL),
    COLUMN(struct run_snapshot, "ceiling", COLUMN_REAL, result.ceiling, NULL),
    COLUMN(struct run_snapshot, "speed", COLUMN_CHOICE, result.speed, speed_names),
    COLUMN(struct run_snapshot, "params", COLUMN_TREE, result.params, NULL),
    COLUMN(struct run_snapshot, "details", COLUMN_TREE, result.details, NULL),
    COLUMN(struct run_snapshot, "conditions", COLUMN_TREE, result.conditions, NULL),
    COLUMN(struct run_snapshot, "message", COLUMN_OWNED_TEXT, result.message, NULL),
    {0},
};

static void write_run(struct database *database, int64_t job, const struct run_snapshot *run)
{
    sqlite3_stmt *statement = columns_prepare(database, run_columns,
                                              "INSERT OR REPLACE INTO runs (@, job) VALUES (#, ?)");
    sqlite3_bind_int64(statement, columns_bind(database, statement, run_columns, run), job);
    database_next(database, statement);
}

void jobs_write(struct database *database, const struct job_snapshot *job)
{
    sqlite3_stmt *statement =
        columns_prepare(database, job_columns,
                        "INSERT INTO jobs (@) VALUES (#) ON CONFLICT DO UPDATE SET (@) = (#)");
    columns_bind(database, statement, job_columns, job);
    database_next(database, statement);
    int64_t number = database_run(database, "SELECT number FROM jobs WHERE id = ?", "t", job->id);
    for (size_t i = 0; i < job->run_count; i++)
        write_run(database, number, &job->runs[i]);
    if (!database_run(database, "SELECT 1 FROM job_filters WHERE job = ? LIMIT 1", "i", number))
        database_run(database,
                     "INSERT INTO job_filters WITH cases AS ("
                     "  SELECT device, workload FROM runs WHERE job = ?1 UNION"
                     "  SELECT device, ?2 FROM runs WHERE job = ?1 UNION"
                     "  SELECT device, '' FROM runs WHERE job = ?1)"
                     "SELECT ?1, device, workload, ?3 FROM cases UNION"
                     "  SELECT ?1, '', workload, ?3 FROM cases",
                     "itt", number, job->workload, job_state_names[job->state]);
}

#define IS_OPEN "state IN ('queued', 'running')"

void jobs_recover(struct database *database)
{
    if (!database_run(database, "SELECT 1 FROM jobs WHERE " IS_OPEN " LIMIT 1", ""))
        return;
    database_run(database, "BEGIN IMMEDIATE", "");
    database_run(
        database,
        "UPDATE runs SET ended = 1 WHERE job IN (SELECT number FROM jobs WHERE " IS_OPEN ")", "");
    database_run(database,
                 "UPDATE jobs SET state = 'failed', finished_ms = ?, error_code = 'interrupted',"
                 "  error_message = ? WHERE " IS_OPEN,
                 "it", clock_wall_ms(), crash_reason);
    database_finish(database);
}

/* NULL if it has not ended. */
static cJSON *read_run(struct database *database, sqlite3_stmt *rows)
{
    struct run_snapshot run = {0};
    columns_read(database, rows, run_columns, &run);
    cJSON *entry = run.ended ? run_snapshot_to_json(&run) : NULL;
    result_free(&run.result);
    return entry;
}

/* Adds the number of its results to *result_count. */
static cJSON *read_job(struct database *database, int64_t number, struct result_choice choice,
                       size_t *result_count)
{
    struct job_snapshot *head = mem_alloc(sizeof *head);
    sqlite3_stmt *rows =
        columns_prepare(database, job_columns, "SELECT @ FROM jobs WHERE number = ?");
    sqlite3_bind_int64(rows, 1, number);
    if (database_next(database, rows))
        columns_read(database, rows, job_columns, head);
    sqlite3_reset(rows);
    cJSON *job = job_snapshot_to_json(head);
    job_snapshot_free(head);
    if (choice.kind == RESULTS_NONE)
        return job;

    cJSON *results = cJSON_AddArrayToObject(job, "results");
    rows = columns_prepare(database, run_columns,
                           "SELECT @ FROM runs WHERE job = ? AND position >= ? ORDER BY position");
    sqlite3_bind_int64(rows, 1, number);
    sqlite3_bind_int64(rows, 2, choice.from);
    while (database_next(database, rows)) {
        cJSON *entry = read_run(database, rows);
        if (entry) {
            cJSON_AddItemToArray(results, entry);
            ++*result_count;
        } else if (choice.kind == RESULTS_FROM) {
            break;
        }
    }
    sqlite3_reset(rows);
    return job;
}

/* The number of the query's job, or with no id one above all. 0, with the state set, if the query
 * names what the history does not have. */
static int64_t find_start(struct database *database, struct query *query)
{
    int64_t number = INT64_MAX;
    if (query->id[0] || query->kind == QUERY_JOB)
        number = database_run(database, "SELECT number FROM jobs WHERE id = ?", "t", query->id);
    query->state = number ? QUERY_ANSWERED : QUERY_UNKNOWN_ID;
    if (number && query->device_id[0] && !query->device_exists &&
        !database_run(database, "SELECT 1 FROM runs WHERE device = ? LIMIT 1", "t",
                      query->device_id))
        query->state = QUERY_UNKNOWN_DEVICE;
    return query->state == QUERY_ANSWERED ? number : 0;
}

void jobs_answer_one(struct database *database, struct query *query)
{
    int64_t number = find_start(database, query);
    size_t result_count = 0;
    if (number)
        query->answer = read_job(database, number, query->results, &result_count);
}

/* On one line each, so that a long page holds up this thread and not the loop. */
static void print_results(cJSON *job)
{
    cJSON *results = cJSON_DetachItemFromObject(job, "results");
    if (!results)
        return;
    cJSON *printed = cJSON_AddArrayToObject(job, "results");
    while (results->child) {
        char *text = json_print(cJSON_DetachItemViaPointer(results, results->child));
        cJSON_AddItemToArray(printed, cJSON_CreateRaw(text));
        free(text);
    }
    cJSON_Delete(results);
}

void jobs_answer_page(struct database *database, struct query *query)
{
    /* With the states spelt out and a limit, SQLite reads only the newest rows of each device and
     * state from the index. */
    static const char sql[] =
        "SELECT DISTINCT job FROM (SELECT job FROM job_filters"
        "  WHERE device IN (SELECT value FROM json_each(?1)) AND workload = ?2 AND job < ?4"
        "  AND state IN (SELECT column1 FROM (VALUES ('queued'), ('running'), ('done'),"
        "    ('failed'), ('cancelled')) WHERE ?3 IN ('', column1))"
        "  ORDER BY job DESC LIMIT (?5 + 1) * json_array_length(?1)) ORDER BY job DESC";
    int64_t before = find_start(database, query);
    if (!before)
        return;
    sqlite3_stmt *rows = database_select(database, sql, "tttii", query->device_ids, query->workload,
                                         query->state_name, before, (int64_t)query->limit);
    query->answer = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(query->answer, "jobs");
    cJSON *last = NULL;
    size_t result_count = 0;
    bool more = database_next(database, rows);
    for (int left = query->limit; more && left && result_count < FULL_PAGE_RESULTS; left--) {
        last = read_job(database, sqlite3_column_int64(rows, 0), query->results, &result_count);
        print_results(last);
        cJSON_AddItemToArray(list, last);
        more = database_next(database, rows);
    }
    sqlite3_reset(rows);
    json_add_text(query->answer, "next", more ? json_text(last, "id") : NULL);
}

void jobs_answer_results(struct database *database, struct query *query)
{
    int64_t before = find_start(database, query);
    if (!before)
        return;
    sqlite3_stmt *rows =
        columns_prepare(database, run_columns,
                        "SELECT @, (SELECT id FROM jobs WHERE number = job),"
                        "  (SELECT created_ms FROM jobs WHERE number = job) FROM runs"
                        "  WHERE device = ? AND workload = ? AND job < ? AND ended"
                        "  AND ?4 IN ('', label) ORDER BY job DESC, position DESC");
    sqlite3_bind_text(rows, 1, query->device_id, -1, SQLITE_STATIC);
    sqlite3_bind_text(rows, 2, query->workload, -1, SQLITE_STATIC);
    sqlite3_bind_int64(rows, 3, before);
    sqlite3_bind_text(rows, 4, query->label, -1, SQLITE_STATIC);
    const int id_column = (int)COUNT_OF(run_columns) - 1;
    query->answer = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(query->answer, "results");
    cJSON *last = NULL;
    bool more = database_next(database, rows);
    /* A page ends between two jobs, as the next one starts at a job. */
    for (int left = query->limit;
         more && (left > 0 || strcmp(json_text(last, "job"), database_text(rows, id_column)) == 0);
         left--) {
        last = json_append_object(list);
        json_add_clean_text(last, "job", database_text(rows, id_column));
        json_add_time(last, "created_at", sqlite3_column_double(rows, id_column + 1));
        cJSON_AddItemToObject(last, "result", read_run(database, rows));
        more = database_next(database, rows);
    }
    sqlite3_reset(rows);
    json_add_text(query->answer, "next", more ? json_text(last, "job") : NULL);
}
