#include "store/store.h"

#include "base/mem.h"
#include "base/text.h"
#include "model/known_card.h"
#include "store/events.h"
#include "store/fault_file.h"
#include "store/jobs.h"
#include "store/readings.h"
#include "store/records.h"
#include "store/schema.h"
#include "store/tidying.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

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
    struct fault_file fault_file;
    struct trusted_clock clock;
    bool has_recovered;
};

static void load_system(const char *stem, struct loaded *loaded)
{
    struct database database = {.path = text_join(stem, ".db")};
    if (access(database.path, F_OK) == 0 || errno != ENOENT)
        database_open(&database, false);
    schema_read_ledger(&database, &loaded->system);
    loaded->system_trouble = database.trouble;
    database_close(&database);
    free(database.path);

    char *path = text_join(stem, ".faults");
    struct ledger faults = {0};
    fault_file_read(path, &faults);
    known_cards_merge(&loaded->system, &faults, false);
    ledger_free(&faults);
    free(path);
}

static void load(struct store *store, struct loaded *loaded)
{
    schema_read_ledger(&store->database, &loaded->history);
    ledger_mark_stored(&loaded->history, loaded->history.changes);
    loaded->has_history = database_ok(&store->database);
    if (store->fault_file.path)
        fault_file_read(store->fault_file.path, &loaded->faults);
    if (store->options.system_stem[0])
        load_system(store->options.system_stem, loaded);
}

bool batch_has_writes(const struct batch *batch)
{
    return batch->jobs || batch->events || batch->records.count;
}

static void write_batch(struct store *store, const struct batch *batch)
{
    struct database *database = &store->database;
    schema_upgrade(database);
    if (!store->has_recovered)
        jobs_recover(database);
    store->has_recovered |= database_ok(database);
    if (batch_has_writes(batch)) {
        database_run(database, "BEGIN IMMEDIATE", "");
        for (const struct job_snapshot *job = batch->jobs; job; job = job->next)
            jobs_write(database, job);
        events_write(database, batch->events);
        records_write(database, &batch->records);
        database_finish(database);
    } else if (batch->test_write) {
        database_run(database, "INSERT INTO write_test VALUES (randomblob(200000))", "");
        database_run(database, "DELETE FROM write_test", "");
    }
}

static void answer(struct store *store, struct query *query, const struct trouble *earlier)
{
    struct database *database = &store->database;
    static void (*const answerers[])(struct database *,
                                     struct query *) = {[QUERY_JOB] = jobs_answer_one,
                                                        [QUERY_JOBS] = jobs_answer_page,
                                                        [QUERY_RESULTS] = jobs_answer_results,
                                                        [QUERY_EVENTS] = events_answer_page};
    bool is_current = database->format == CURRENT_FORMAT;
    if (is_current && query->kind == QUERY_READINGS)
        readings_answer(database, query, store->options.readings_age_s);
    else if (is_current)
        answerers[query->kind](database, query);
    if (is_current && database_ok(database))
        return;
    cJSON_Delete(query->answer);
    query->answer = NULL;
    query->state = QUERY_FAILED;
    query->trouble = database->trouble.kind == TROUBLE_NONE ? *earlier : database->trouble;
}

/* Keeps the first trouble, and lets what follows try all the same if the file is sound. */
static void move_on(struct database *database, struct trouble *first)
{
    if (first->kind == TROUBLE_NONE || database->lasting_trouble.kind != TROUBLE_NONE)
        *first = database->trouble;
    if (database->handle)
        database->trouble = database->lasting_trouble;
}

static void perform(struct store *store, struct batch *batch)
{
    struct database *database = &store->database;
    /* The copy goes first, so that it is never older than the history. */
    if (store->fault_file.path) {
        if (batch->fault_line)
            fault_file_set(&store->fault_file, batch->fault_line, &batch->faults);
        fault_file_flush(&store->fault_file);
    }
    batch->reopened = database_open(database, true);
    if (batch->load)
        load(store, &batch->loaded);
    /* Migrating a long history takes a while, and the verdicts in it are wanted at once. */
    if (batch->loaded.has_history && database->format == 1 && !batch_has_writes(batch) &&
        !batch->queries)
        return;
    write_batch(store, batch);
    move_on(database, &batch->trouble);
    batch->written = batch->trouble.kind == TROUBLE_NONE;
    if (batch->written)
        readings_write(database, batch, store->options.readings_age_s);
    if (batch->tidy && batch->written)
        tidying_drop_old_jobs(database, &store->options, &store->clock);
    move_on(database, &batch->trouble);
    for (struct query *query = batch->queries; query; query = query->next)
        answer(store, query, &batch->trouble);
    move_on(database, &batch->trouble);
}

static void *run_thread(void *context)
{
    struct store *store = context;
    const char *stem = store->options.stem;
    store->database.path = stem[0] ? text_join(stem, ".db") : mem_strdup(":memory:");
    store->fault_file.path = stem[0] ? text_join(stem, ".faults") : NULL;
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
    free(store->fault_file.path);
    buffer_free(&store->fault_file.text);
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
        .loop = loop,
        .on_done = on_done,
        .context = context,
        .done = {.fd = eventfd(0, EFD_CLOEXEC),
                 .events = POLLIN,
                 .on_ready = on_thread_done,
                 .context = store},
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
    for (struct job_snapshot *job = batch->jobs, *next = NULL; job; job = next) {
        next = job->next;
        job_snapshot_free(job);
    }
    event_list_free(batch->events);
    ledger_free(&batch->records);
    free(batch->samples);
    free(batch->fault_line);
    ledger_free(&batch->faults);
    ledger_free(&batch->loaded.history);
    ledger_free(&batch->loaded.faults);
    ledger_free(&batch->loaded.system);
    free(batch);
}
