#include "store/store.h"

#include "base/buffer.h"
#include "base/mem.h"
#include "store/claims.h"
#include "store/tables.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

const char history_file_name[] = "history.db";

struct store {
    struct loop *loop;
    void (*on_done)(void *context, struct batch *batch);
    void *context;
    struct loop_watch done;
    bool busy;

    pthread_t thread;
    sem_t submitted;
    struct batch *_Atomic batch; /* NULL ends the thread */

    /* The thread's. */
    struct store_options options;
    struct database database;
    int claims;
    int64_t owner;
    int64_t seen_version; /* SQLite's count of other processes' commits; 0 before the first look */
};

static char *join(const char *directory, const char *name)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/%s", directory, name);
    return buffer_take(&path);
}

static void heed_unstored_fault(int claims, const char *directory, struct batch *batch)
{
    if (claim_is_held_by_others(claims, CLAIM_UNSTORED_FAULT))
        error_set(&batch->unreadable, "unstored",
                  "the daemon has found a fault that it cannot store in %s; see its /health",
                  directory);
}

static void read_system(const struct store *store, struct batch *batch)
{
    const char *directory = store->options.system_directory;
    struct database database = {join(directory, history_file_name)};
    int claims = claims_open(directory);
    heed_unstored_fault(claims, directory, batch);
    if (access(database.path, F_OK) == 0 || errno != ENOENT)
        database_open(&database, false);
    read_records(&database, &batch->system);
    if (database.error.code)
        batch->unreadable = database.error;
    database_close(&database);
    free(database.path);
    if (claims >= 0)
        close(claims);
}

static void write_batch(struct store *store, const struct batch *batch)
{
    struct database *database = &store->database;
    if (!batch->jobs && !batch->records.count) {
        if (batch->probe) {
            database_check_version(database);
            write_probe(database);
        }
        return;
    }
    database_run(database, "BEGIN IMMEDIATE", "");
    database_check_version(database);
    for (const struct job_row *row = batch->jobs; row; row = row->next)
        write_job(database, row, store->owner);
    write_records(database, &batch->records);
    database_finish(database);
}

static void notice_others(struct store *store, struct batch *batch, bool recovered)
{
    struct database *database = &store->database;
    int64_t version = database_run(database, "PRAGMA data_version", "");
    if (version != store->seen_version || recovered) {
        database_check_version(database);
        read_records(database, &batch->stored);
        batch->reloaded = database_ok(database);
    }
    batch->readable = database_ok(database);
    store->seen_version = batch->readable ? version : 0;
}

/* Keeps the first failure, and lets what follows try all the same if the file is sound. */
static void move_on(struct database *database, struct error *first)
{
    if (!first->code || database->condemned)
        *first = database->error;
    if (database->handle && !database->condemned)
        database->error.code = NULL;
}

static void perform(struct store *store, struct batch *batch)
{
    struct database *database = &store->database;
    batch->fresh = database_open(database, true);
    if (batch->fresh)
        store->seen_version = 0;
    write_batch(store, batch);
    move_on(database, &batch->error);
    batch->written = !batch->error.code;
    if (store->options.is_daemon &&
        (batch->holds_fault || (batch->written && batch->records.count)))
        claim_set(store->claims, CLAIM_UNSTORED_FAULT, !batch->written);

    bool recovered = false;
    if (batch->tidy && batch->written) {
        database_check_version(database);
        recovered = tidy_orphans(database, store->claims, store->owner);
        tidy_old_jobs(database, &store->options);
        move_on(database, &batch->error);
    }
    notice_others(store, batch, recovered);
    for (struct query *query = batch->queries; query; query = query->next)
        read_answer(database, query);
    move_on(database, &batch->error);

    if (store->options.is_daemon)
        return;
    batch->daemon_runs = claim_is_held_by_others(store->claims, CLAIM_DAEMON);
    heed_unstored_fault(store->claims, store->options.directory, batch);
    if (store->options.system_directory[0])
        read_system(store, batch);
}

static void *run_thread(void *context)
{
    struct store *store = context;
    const struct store_options *options = &store->options;
    store->database.path = options->directory[0] ? join(options->directory, options->file_name)
                                                 : mem_strdup(":memory:");
    store->claims = claims_open(options->directory);
    arc4random_buf(&store->owner, sizeof store->owner);
    store->owner = (store->owner & INT64_MAX / 2) + CLAIM_FIRST_OWNER;
    claim_set(store->claims, store->owner, true);
    claim_set(store->claims, CLAIM_DAEMON, options->is_daemon);
    for (;;) {
        while (sem_wait(&store->submitted) != 0)
            ;
        struct batch *batch = store->batch;
        if (!batch)
            break;
        perform(store, batch);
        store->batch = batch; /* hands what was written to it over to the loop's thread */
        eventfd_write(store->done.fd, 1);
    }
    database_close(&store->database);
    free(store->database.path);
    if (store->claims >= 0)
        close(store->claims);
    return NULL;
}

static void on_thread_done(void *context)
{
    struct store *store = context;
    eventfd_read(store->done.fd, &(eventfd_t){0});
    store->busy = false;
    store->on_done(store->context, store->batch);
}

struct store *store_start(struct loop *loop, const struct store_options *options,
                          void (*on_done)(void *context, struct batch *batch), void *context)
{
    struct store *store = mem_alloc(sizeof *store);
    *store = (struct store){
        loop,
        on_done,
        context,
        .done = {eventfd(0, EFD_CLOEXEC), POLLIN, on_thread_done, store},
        .options = *options,
    };
    sem_init(&store->submitted, 0, 0);
    if (store->done.fd < 0 || pthread_create(&store->thread, NULL, run_thread, store) != 0)
        abort(); /* as for memory: there is no going on without these */
    loop_watch(loop, &store->done);
    return store;
}

void store_submit(struct store *store, struct batch *batch)
{
    store->busy = true;
    store->batch = batch;
    sem_post(&store->submitted);
}

void store_stop(struct store *store)
{
    loop_unwatch(store->loop, &store->done);
    if (store->busy)
        return;
    store_submit(store, NULL);
    pthread_join(store->thread, NULL);
    close(store->done.fd);
    free(store);
}

void batch_free(struct batch *batch)
{
    for (struct job_row *row = batch->jobs, *next = NULL; row; row = next) {
        next = row->next;
        for (size_t i = 0; i < row->run_count; i++)
            free(row->runs[i].text);
        free(row->runs);
        free(row->head);
        free(row);
    }
    ledger_free(&batch->records);
    ledger_free(&batch->stored);
    ledger_free(&batch->system);
    free(batch);
}
