#include "store/events.h"

enum {
    /* Of each kind, so that a storm of one cannot push out the others. */
    MOST_EVENTS = 10000
};

static const struct column event_columns[] = {
    COLUMN(struct event, "id", COLUMN_TEXT, id, NULL),
    COLUMN(struct event, "kind", COLUMN_CHOICE, kind, event_kind_names),
    COLUMN(struct event, "time_ms", COLUMN_INTEGER, time_ms, NULL),
    COLUMN(struct event, "count", COLUMN_INTEGER, count, NULL),
    COLUMN(struct event, "last_ms", COLUMN_INTEGER, last_ms, NULL),
    COLUMN(struct event, "holder", COLUMN_TEXT, holder, NULL),
    COLUMN(struct event, "device", COLUMN_TEXT, device_id, NULL),
    COLUMN(struct event, "uuid", COLUMN_TEXT, uuid, NULL),
    COLUMN(struct event, "serial", COLUMN_TEXT, serial, NULL),
    COLUMN(struct event, "code", COLUMN_TEXT, code, NULL),
    COLUMN(struct event, "message", COLUMN_TEXT, message, NULL),
    COLUMN(struct event, "actor", COLUMN_TEXT, actor.name, NULL),
    COLUMN(struct event, "note", COLUMN_TEXT, actor.note, NULL),
    {0},
};

void events_write(struct database *database, const struct event *first)
{
    bool has_kind[EVENT_KIND_COUNT] = {0};
    for (const struct event *event = first; event; event = event->next) {
        sqlite3_stmt *statement = columns_prepare(
            database, event_columns,
            "INSERT INTO events (@) VALUES (#) ON CONFLICT DO UPDATE SET (@) = (#)");
        columns_bind(database, statement, event_columns, event);
        database_next(database, statement);
        has_kind[event->kind] = true;
    }
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++)
        if (has_kind[kind])
            database_run(database,
                         "DELETE FROM events WHERE kind = ?1 AND number <= (SELECT number"
                         "  FROM events WHERE kind = ?1 ORDER BY number DESC LIMIT 1 OFFSET ?2)",
                         "ti", event_kind_names[kind], (int64_t)MOST_EVENTS);
}

void events_answer_page(struct database *database, struct query *query)
{
    int64_t before = INT64_MAX;
    if (query->id[0])
        before = database_run(database, "SELECT number FROM events WHERE id = ?", "t", query->id);
    query->state = before ? QUERY_ANSWERED : QUERY_UNKNOWN_ID;
    if (!before)
        return;
    sqlite3_stmt *rows =
        columns_prepare(database, event_columns,
                        "SELECT @ FROM events WHERE number < ?1 AND ?3 IN ('', kind)"
                        "  AND (?2 IS NULL OR holder IN (SELECT value FROM json_each(?2)))"
                        "  AND last_ms >= ?4 AND (?5 = 0 OR time_ms <= ?5) ORDER BY number DESC");
    sqlite3_bind_int64(rows, 1, before);
    sqlite3_bind_text(rows, 2, query->holders, -1, SQLITE_STATIC);
    sqlite3_bind_text(rows, 3, query->state_name, -1, SQLITE_STATIC);
    sqlite3_bind_int64(rows, 4, query->since_ms);
    sqlite3_bind_int64(rows, 5, query->until_ms);
    query->answer = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(query->answer, "events");
    struct event event = {0};
    bool more = database_next(database, rows);
    for (int left = query->limit; more && left; left--) {
        columns_read(database, rows, event_columns, &event);
        cJSON_AddItemToArray(list, event_to_json(&event));
        more = database_next(database, rows);
    }
    sqlite3_reset(rows);
    json_add_text(query->answer, "next", more ? event.id : NULL);
}
