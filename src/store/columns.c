#include "store/columns.h"

#include "base/mem.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

sqlite3_stmt *columns_prepare(struct database *database, const struct column *columns,
                              const char *sql)
{
    struct buffer text = {0};
    while (*sql) {
        size_t plain = strcspn(sql, "@#");
        buffer_append(&text, sql, plain);
        sql += plain;
        for (size_t i = 0; *sql && columns[i].name; i++) {
            buffer_add(&text, i ? ", " : "");
            if (*sql == '@')
                buffer_add(&text, columns[i].name);
            else
                buffer_printf(&text, "?%zu", i + 1);
        }
        sql += *sql != '\0';
    }
    sqlite3_stmt *statement = database_select(database, text.data, "");
    buffer_free(&text);
    return statement;
}

static int bind_one(sqlite3_stmt *statement, int at, const struct column *column, const void *place)
{
    switch (column->type) {
    case COLUMN_TEXT:
        return sqlite3_bind_text(statement, at, place, -1, SQLITE_STATIC);
    case COLUMN_OWNED_TEXT:
        return sqlite3_bind_text(statement, at, *(char *const *)place, -1, SQLITE_STATIC);
    case COLUMN_TREE:
        return sqlite3_bind_text(statement, at, cJSON_PrintUnformatted(*(cJSON *const *)place), -1,
                                 free);
    case COLUMN_REAL:
        return sqlite3_bind_double(statement, at, *(const double *)place);
    case COLUMN_INTEGER:
        return sqlite3_bind_int64(statement, at, *(const int64_t *)place);
    case COLUMN_FLAG:
        return sqlite3_bind_int(statement, at, *(const bool *)place);
    default:
        return sqlite3_bind_text(statement, at, column->choices[*(const unsigned *)place], -1,
                                 SQLITE_STATIC);
    }
}

int columns_bind(struct database *database, sqlite3_stmt *statement, const struct column *columns,
                 const void *row)
{
    int at = 1;
    for (; columns->name; columns++, at++)
        if (database_ok(database))
            database_note(database,
                          bind_one(statement, at, columns, (const char *)row + columns->offset));
    return at;
}

static bool set_choice(const struct column *column, const char *name, void *place)
{
    int choice = text_find(column->choices, name);
    *(unsigned *)place = (unsigned)MAX(choice, 0);
    return choice >= 0;
}

static void read_one(struct database *database, sqlite3_stmt *rows, int at,
                     const struct column *column, void *place)
{
    bool is_null = sqlite3_column_type(rows, at) == SQLITE_NULL;
    switch (column->type) {
    case COLUMN_TEXT:
        text_copy(place, column->size, database_text(rows, at));
        break;
    case COLUMN_OWNED_TEXT:
        *(char **)place = is_null ? NULL : text_clean(database_text(rows, at), SIZE_MAX / 2);
        break;
    case COLUMN_TREE:
        *(cJSON **)place = is_null ? NULL : cJSON_CreateRaw(database_text(rows, at));
        break;
    case COLUMN_REAL:
        *(double *)place = is_null ? NAN : sqlite3_column_double(rows, at);
        break;
    case COLUMN_INTEGER:
        *(int64_t *)place = sqlite3_column_int64(rows, at);
        break;
    case COLUMN_FLAG:
        *(bool *)place = sqlite3_column_int(rows, at);
        break;
    default:
        if (!set_choice(column, database_text(rows, at), place))
            database_give_up(database, TROUBLE_DAMAGED, "is damaged (a row has an unknown name)");
    }
}

int columns_read(struct database *database, sqlite3_stmt *rows, const struct column *columns,
                 void *row)
{
    int at = 0;
    for (; columns->name; columns++, at++)
        read_one(database, rows, at, columns, (char *)row + columns->offset);
    return at;
}

cJSON *columns_to_json(const struct column *columns, const void *row)
{
    cJSON *object = cJSON_CreateObject();
    for (; columns->name; columns++) {
        const void *place = (const char *)row + columns->offset;
        if (columns->type == COLUMN_TEXT)
            json_add_text(object, columns->name, place);
        else if (columns->type == COLUMN_REAL)
            json_add_number(object, columns->name, *(const double *)place);
        else if (columns->type == COLUMN_INTEGER)
            json_add_number(object, columns->name, (double)*(const int64_t *)place);
        else if (columns->type == COLUMN_FLAG)
            cJSON_AddBoolToObject(object, columns->name, *(const bool *)place);
        else if (columns->type == COLUMN_CHOICE)
            json_add_text(object, columns->name, columns->choices[*(const unsigned *)place]);
    }
    return object;
}

bool columns_from_json(const struct column *columns, const cJSON *object, void *row)
{
    bool valid = true;
    for (; columns->name; columns++) {
        void *place = (char *)row + columns->offset;
        if (columns->type == COLUMN_TEXT)
            json_copy_text(object, columns->name, place, columns->size);
        else if (columns->type == COLUMN_REAL)
            *(double *)place = json_number(object, columns->name);
        else if (columns->type == COLUMN_INTEGER)
            *(int64_t *)place = (int64_t)json_count(object, columns->name);
        else if (columns->type == COLUMN_FLAG)
            *(bool *)place = cJSON_IsTrue(json_member(object, columns->name));
        else if (columns->type == COLUMN_CHOICE)
            valid &= set_choice(columns, json_text(object, columns->name), place);
    }
    return valid;
}
