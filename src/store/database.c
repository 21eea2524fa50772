#include "store/database.h"

#include "base/text.h"

#include <assert.h>
#include <stdarg.h>
#include <string.h>

bool database_ok(const struct database *database)
{
    return database->handle && database->trouble.kind == TROUBLE_NONE;
}

void database_give_up(struct database *database, enum trouble_kind kind, const char *why)
{
    database->trouble.kind = kind;
    text_format(database->trouble.message, MESSAGE_SIZE, "%s %s", database->path, why);
    database->lasting_trouble = database->trouble;
    /* Closing would otherwise copy the log into the file. */
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
}

void database_note(struct database *database, int code)
{
    if (database->trouble.kind != TROUBLE_NONE || code == SQLITE_OK || code == SQLITE_ROW ||
        code == SQLITE_DONE)
        return;
    const char *message = sqlite3_errmsg(database->handle);
    int system = code == SQLITE_IOERR || code == SQLITE_CANTOPEN
                     ? sqlite3_system_errno(database->handle)
                     : 0;
    /* Our statements are sound, so a plain error means that the tables are not ours. */
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR) {
        char why[MESSAGE_SIZE];
        text_format(why, sizeof why, "is damaged (%s)", message);
        database_give_up(database, TROUBLE_DAMAGED, why);
    } else {
        database->trouble.kind = TROUBLE_UNWRITABLE;
        text_format(database->trouble.message, MESSAGE_SIZE, "%s cannot be used (%s%s%s)",
                    database->path, message, system ? ": " : "", system ? strerror(system) : "");
    }
}

void database_execute(struct database *database, const char *script)
{
    if (database_ok(database))
        database_note(database, sqlite3_exec(database->handle, script, NULL, NULL, NULL));
}

static sqlite3_stmt *prepare(struct database *database, const char *sql, const char *types,
                             va_list args)
{
    if (!database_ok(database))
        return NULL;
    sqlite3_stmt **statement = database->statements;
    while (*statement && strcmp(sqlite3_sql(*statement), sql) != 0)
        statement++;
    assert(statement + 1 < database->statements + MAX_STATEMENTS);
    if (!*statement)
        database_note(database, sqlite3_prepare_v2(database->handle, sql, -1, statement, NULL));
    for (int i = 0; *statement && types[i]; i++)
        database_note(database,
                      types[i] == 't'
                          ? sqlite3_bind_text(*statement, i + 1, va_arg(args, const char *), -1,
                                              SQLITE_STATIC)
                          : sqlite3_bind_int64(*statement, i + 1, va_arg(args, int64_t)));
    return *statement;
}

sqlite3_stmt *database_select(struct database *database, const char *sql, const char *types, ...)
{
    va_list args;
    va_start(args, types);
    sqlite3_stmt *rows = prepare(database, sql, types, args);
    va_end(args);
    return rows;
}

bool database_next(struct database *database, sqlite3_stmt *rows)
{
    int code = database_ok(database) ? sqlite3_step(rows) : SQLITE_DONE;
    database_note(database, code);
    if (code != SQLITE_ROW)
        sqlite3_reset(rows);
    return code == SQLITE_ROW;
}

int64_t database_run(struct database *database, const char *sql, const char *types, ...)
{
    va_list args;
    va_start(args, types);
    sqlite3_stmt *rows = prepare(database, sql, types, args);
    va_end(args);
    int64_t value = 0;
    while (database_next(database, rows))
        value = sqlite3_column_int64(rows, 0);
    return value;
}

const char *database_text(sqlite3_stmt *rows, int column)
{
    const unsigned char *text = sqlite3_column_text(rows, column);
    return text ? (const char *)text : "";
}

void database_set_durable(struct database *database, bool is_durable)
{
    const char *sql = is_durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL";
    if (database->handle)
        database_note(database, sqlite3_exec(database->handle, sql, NULL, NULL, NULL));
}

void database_finish(struct database *database)
{
    database_run(database, "COMMIT", "");
    if (database->handle && !sqlite3_get_autocommit(database->handle))
        sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
}

void database_close(struct database *database)
{
    for (size_t i = 0; i < MAX_STATEMENTS; i++)
        sqlite3_finalize(database->statements[i]);
    memset(database->statements, 0, sizeof database->statements);
    sqlite3_close(database->handle);
    database->handle = NULL;
}
