/* Moving structs to and from a table's rows, by a list of their members. For src/store alone. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"
#include "store/database.h"

enum column_type {
    COLUMN_TEXT,       /* an array of char */
    COLUMN_OWNED_TEXT, /* a char *, or NULL */
    COLUMN_TREE,       /* a cJSON *, or NULL; it is read back as raw text */
    COLUMN_REAL,       /* a double; NULL is NaN */
    COLUMN_INTEGER,    /* an int64_t */
    COLUMN_FLAG,       /* a bool */
    COLUMN_CHOICE,     /* an enum, stored by its name */
};

/* A list ends with a NULL name. */
struct column {
    const char *name;
    enum column_type type;
    size_t offset;
    size_t size;
    const char *const *choices;
};

#define COLUMN(owner, name_, type_, member, choices_)                                              \
    {                                                                                              \
        .name = (name_), .type = (type_), .offset = offsetof(owner, member),                       \
        .size = sizeof(__typeof__(((owner *)0)->member)), .choices = (choices_)                    \
    }

/* SQL in which each @ stands for the columns' names, and each # for a parameter for each. It is
 * compiled as by database_select(), with nothing bound. */
sqlite3_stmt *columns_prepare(struct database *database, const struct column *columns,
                              const char *sql);

/* Binds the members to the first parameters. Returns the number of the next. */
int columns_bind(struct database *database, sqlite3_stmt *statement, const struct column *columns,
                 const void *row);

/* Fills the members from the first columns of a result. Returns the index of the next. */
int columns_read(struct database *database, sqlite3_stmt *rows, const struct column *columns,
                 void *row);

/* The same through JSON, for a file that is no database; owned text and trees are left out. False
 * if a choice is none of ours. */
cJSON *columns_to_json(const struct column *columns, const void *row);
bool columns_from_json(const struct column *columns, const cJSON *object, void *row);
