/* A connection to one history file. After a failure every call does nothing, until the trouble is
 * set back to none. For src/store alone. */
#pragma once

#include "store/trouble.h"

#include <sqlite3.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    MAX_STATEMENTS = 96
};

/* Zeroed, with a path, is closed. */
struct database {
    char *path;
    sqlite3 *handle;
    ino_t inode;
    int format; /* 0 while the file has no tables */
    struct trouble trouble;
    /* A damaged or newer file is not touched again, unless another file takes its place. */
    struct trouble lasting_trouble;
    sqlite3_stmt *statements[MAX_STATEMENTS];
};

/* opening.c: opens the file unless it is open and still in its place. True if it was opened now. */
bool database_open(struct database *database, bool writable);
/* Sets database->format, and fails if the file is not ours or is from a newer clvitals. */
void database_read_format(struct database *database);
void database_close(struct database *database);

bool database_ok(const struct database *database);
/* Turns SQLite's code into the trouble, unless it is no failure or there is one already. */
void database_note(struct database *database, int code);
void database_give_up(struct database *database, enum trouble_kind kind, const char *why);

/* Runs statements that take no arguments. */
void database_execute(struct database *database, const char *script);

/* In these, each distinct `sql` is compiled once. Each letter of `types` binds an argument: t for
 * text, which must last until the last row, and i for an int64_t. */
sqlite3_stmt *database_select(struct database *database, const char *sql, const char *types, ...);
/* Steps to the next row. A caller that stops early calls sqlite3_reset(). */
bool database_next(struct database *database, sqlite3_stmt *rows);
/* Runs a statement to its end. Returns the first column of its last row, or 0. */
int64_t database_run(struct database *database, const char *sql, const char *types, ...);

/* A column, never NULL. */
const char *database_text(sqlite3_stmt *rows, int column);

/* Whether commits wait for the disk. Those that do not outlast a crash of ours, but maybe not one
 * of the machine. This works after a failure too. */
void database_set_durable(struct database *database, bool is_durable);

/* Commits, or after a failure rolls back. */
void database_finish(struct database *database);
