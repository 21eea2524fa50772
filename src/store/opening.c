/* Opening a history file, and seeing that it is ours and sound. */
#include "store/schema.h"

#include "base/file.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BUSY_LIMIT_MS = 5000,             /* for another program, such as a backup */
    LARGEST_CHECKED_BYTES = 16 << 20, /* in a larger file, damage shows when it is reached */
};

void database_read_format(struct database *database)
{
    sqlite3_stmt *rows =
        database_select(database,
                        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)"
                        "  FROM pragma_user_version, pragma_application_id",
                        "");
    if (!database_next(database, rows))
        return;
    database->format = sqlite3_column_int(rows, 0);
    bool ours = sqlite3_column_int(rows, 1) == APPLICATION_ID && database->format > 0;
    bool empty = !database->format && !sqlite3_column_int(rows, 2);
    sqlite3_reset(rows);
    char why[128];
    snprintf(why, sizeof why, "is from a newer clvitals: its format is %d, and ours is %d",
             database->format, CURRENT_FORMAT);
    if (database->format > CURRENT_FORMAT)
        database_give_up(database, TROUBLE_TOO_NEW, why);
    else if (!ours && !empty)
        database_give_up(database, TROUBLE_DAMAGED, "is not a history of clvitals");
}

static void prepare_for_writing(struct database *database, off_t bytes)
{
    if (bytes <= LARGEST_CHECKED_BYTES &&
        database_run(database, "SELECT quick_check != 'ok' FROM pragma_quick_check(1)", ""))
        database_give_up(database, TROUBLE_DAMAGED, "is damaged (it fails its integrity check)");
    database_execute(database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                               "PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 4194304");
    /* Debian's SQLite would write zeros over all that is dropped, which holds no secret. */
    database_execute(database, "PRAGMA secure_delete = OFF");
}

/* SQLite opens a file that it cannot write for reading, and does not look again. */
static bool has_become_writable(const struct database *database)
{
    return database->handle && sqlite3_db_readonly(database->handle, "main") == 1 &&
           access(database->path, W_OK) == 0;
}

static bool is_on_disk(const struct database *database)
{
    return database->path[0] == '/';
}

static bool is_same_file(const struct database *database)
{
    struct stat file;
    return !is_on_disk(database) ||
           (stat(database->path, &file) == 0 && file.st_ino == database->inode);
}

static void configure(struct database *database)
{
    if (!database_ok(database))
        return;
    sqlite3_busy_timeout(database->handle, BUSY_LIMIT_MS);
    /* Root opens files that the daemon's user can write. */
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    /* Users who cannot write the directory can read the file only while its log is there. */
    sqlite3_file_control(database->handle, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){1});
    database_execute(database, "PRAGMA cache_size = -256");
}

bool database_open(struct database *database, bool writable)
{
    database->trouble = database->lasting_trouble;
    if ((database->handle || database->trouble.kind != TROUBLE_NONE) && is_same_file(database) &&
        !(writable && has_become_writable(database)))
        return false;
    database_close(database);
    database->trouble = (struct trouble){0};
    database->lasting_trouble = database->trouble;
    /* SQLite gives the files beside it the same owner. */
    if (writable && is_on_disk(database))
        file_create_for_directory_owner(database->path, 0644);
    int mode = writable ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    database_note(database, sqlite3_open_v2(database->path, &database->handle,
                                            mode | SQLITE_OPEN_NOFOLLOW, NULL));
    struct stat file = {0};
    stat(database->path, &file);
    database->inode = file.st_ino;
    configure(database);
    database_read_format(database);
    if (writable)
        prepare_for_writing(database, file.st_size);
    if (database->trouble.kind == TROUBLE_UNWRITABLE)
        database_close(database);
    return database_ok(database);
}
