#include "service/store_sync.h"

#include "base/clock.h"
#include "base/mem.h"
#include "health/findings.h"
#include "service/fault_copy.h"
#include "service/samples.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

enum {
    TICK_MS = 1000,
    TICKS_BETWEEN_TRIMS = 10,
    SAMPLES_PERIOD_MS = 10000,
    READINGS_AGE_IN_MEMORY_S = 3600,
    MAX_QUERIES = 2, /* in a batch, as each answer may take megabytes until it is sent */
};

static bool is_in_trouble(const struct store_sync *sync)
{
    return sync->trouble.kind != TROUBLE_NONE;
}

/* While the store fails, what has failed once is tried again only at each tick. */
static bool has_news(const struct store_sync *sync)
{
    bool news = sync->ledger.changes != sync->sent_ledger_changes ||
                sync->events.changes != sync->sent_event_changes;
    for (const struct job *job = sync->queue->first; job; job = job->next)
        news |= job->version != job->stored_version && (job->held || !is_in_trouble(sync));
    return news;
}

static void add_writes(struct store_sync *sync, struct batch *batch)
{
    struct job_snapshot **end = &batch->jobs;
    for (const struct job *job = sync->queue->first; job; job = job->next) {
        if (job->version == job->stored_version)
            continue;
        *end = job_snapshot_take(job, job->stored_version);
        end = &(*end)->next;
    }
    batch->events = event_log_copy_changes(&sync->events);
    /* What was begun in ignorance of the stored ledger must not replace it. */
    if (sync->state == SYNC_READ)
        batch->records = ledger_copy_changes(&sync->ledger);
    sync->sent_ledger_changes = sync->ledger.changes;
    sync->sent_event_changes = sync->events.changes;
}

static void add_faults(struct store_sync *sync, struct batch *batch)
{
    if (sync->copied_changes == sync->ledger.changes)
        return;
    batch->fault_line = sync->describe_faults(sync->context);
    if (!batch->fault_line)
        return;
    sync->copied_changes = sync->ledger.changes;
    fault_copy_make(&sync->ledger, &batch->faults);
}

static struct query *take_queries(struct store_sync *sync)
{
    struct query *first = sync->asked;
    struct query **rest = &first;
    for (int i = 0; *rest && i < MAX_QUERIES; i++)
        rest = &(*rest)->next;
    sync->asked = *rest;
    *rest = NULL;
    return first;
}

/* Each write takes whole pages, so samples wait unless somebody needs them on disk. */
static bool are_samples_due(const struct store_sync *sync, const struct batch *batch)
{
    bool is_due = batch->events || batch->is_awaited ||
                  clock_now_ms() - sync->samples_sent_ms >= SAMPLES_PERIOD_MS;
    for (const struct query *query = batch->queries; query; query = query->next)
        is_due |= query->kind == QUERY_READINGS;
    return is_due && sync->state == SYNC_READ && !is_in_trouble(sync);
}

static bool has_work(const struct store_sync *sync)
{
    return sync->is_wanted || sync->tick_due || sync->asked || has_news(sync);
}

static void send_batch(void *context)
{
    struct store_sync *sync = context;
    if (sync->batches_sent != sync->batches_done || !has_work(sync))
        return;
    struct batch *batch = mem_alloc(sizeof *batch);
    bool is_first = sync->state == SYNC_STARTING;
    batch->load = sync->state != SYNC_READ && sync->tick_due;
    batch->tidy = sync->tick_due;
    batch->test_write =
        sync->tick_due &&
        (is_in_trouble(sync) || (is_first && sync->settings->owner_kind == OWNER_DAEMON));
    if (!is_first && (sync->tick_due || sync->is_wanted || has_news(sync)))
        add_writes(sync, batch);
    if (!is_first) {
        add_faults(sync, batch);
        batch->queries = take_queries(sync);
    }
    batch->is_awaited = sync->is_wanted;
    if (are_samples_due(sync, batch)) {
        samples_collect(sync->subjects, batch);
        sync->samples_sent_ms = clock_now_ms();
    }
    sync->tick_due = false;
    sync->is_wanted = is_first;
    sync->batches_sent++;
    store_submit(sync->store, batch);
}

void store_sync_send(struct store_sync *sync)
{
    if (sync->store && !sync->soon.running)
        loop_start_timer(sync->loop, &sync->soon, 0);
}

static void tick(void *context)
{
    struct store_sync *sync = context;
    /* The C library would keep the memory of a large answer for good. */
    if (++sync->ticks % TICKS_BETWEEN_TRIMS == 0)
        malloc_trim(0);
    sync->tick_due = true;
    store_sync_send(sync);
}

uint64_t store_sync_flush(struct store_sync *sync)
{
    if (!sync->store)
        return 0;
    sync->is_wanted = true;
    store_sync_send(sync);
    return sync->batches_sent + 1;
}

/* The store has a running job as of its last result. While it fails, it may be further behind. */
static cJSON *bring_up_to_date(const struct store_sync *sync, cJSON *stored,
                               struct result_choice choice)
{
    const struct job *job = queue_find(sync->queue, json_text(stored, "id"));
    if (job && is_in_trouble(sync))
        return job_to_json(job, choice);
    if (job && strcmp(json_text(stored, "state"), job_state_names[JOB_RUNNING]) == 0) {
        cJSON_SetNumberValue(json_member(stored, "progress"), job_progress(job));
        job_add_live_json(job, stored);
    }
    return NULL;
}

static void amend_answer(const struct store_sync *sync, struct query *query)
{
    cJSON *list = json_member(query->answer, "jobs");
    for (cJSON *listed = list ? list->child : NULL, *next = NULL; listed; listed = next) {
        next = listed->next;
        cJSON *current = bring_up_to_date(sync, listed, query->results);
        if (current)
            cJSON_ReplaceItemViaPointer(list, listed, current);
    }
    const struct job *job = query->kind == QUERY_JOB ? queue_find(sync->queue, query->id) : NULL;
    if (!job || job->held)
        return;
    cJSON *current = query->answer ? bring_up_to_date(sync, query->answer, query->results)
                                   : job_to_json(job, query->results);
    if (current) {
        cJSON_Delete(query->answer);
        query->answer = current;
        query->state = QUERY_ANSWERED;
    }
}

static void deliver(const struct store_sync *sync, struct query *queries)
{
    for (struct query *query = queries, *next = NULL; query; query = next) {
        next = query->next;
        amend_answer(sync, query);
        query->delivered = true;
        if (query->abandoned)
            store_sync_forget(query);
    }
}

/* A job from the API that could not be stored has been promised to nobody, and is dropped. */
static void settle_jobs(struct store_sync *sync, const struct batch *batch)
{
    for (const struct job_snapshot *sent = batch->jobs; sent; sent = sent->next) {
        struct job *job = queue_find(sync->queue, sent->id);
        if (job && batch->written) {
            job->stored_version = sent->version;
            job->held = false;
        } else if (job && job->held && !job->users) {
            queue_remove(sync->queue, job);
            job_free(job);
        }
    }
}

static void adopt_ledger(struct store_sync *sync, struct loaded *loaded)
{
    struct ledger ledger = loaded->history;
    loaded->history = (struct ledger){0};
    if (sync->state == SYNC_STARTING)
        fault_copy_merge(&ledger, &loaded->faults);
    /* Their events were lost with them, when the disk was full. */
    LEDGER_EACH (record, &ledger, NULL, RECORD_FINDING) {
        struct occasion at = {.ledger = &ledger,
                              .events = &sync->events,
                              .holder = record->holder,
                              .wall_ms = record->finding.since_ms};
        if (record->change)
            findings_announce(&at, EVENT_RAISED, &record->finding);
    }
    known_cards_merge(&ledger, &sync->ledger, false);
    known_cards_merge(&ledger, &loaded->system, true);
    ledger_free(&sync->ledger);
    sync->ledger = ledger;
    sync->sent_ledger_changes = ledger.stored_changes;
    sync->copied_changes = UINT64_MAX;
    sync->system_trouble = loaded->system_trouble;
    sync->state = loaded->has_history ? SYNC_READ : SYNC_UNREAD;
}

/* A file that takes the place of another starts with all that we still know. */
static void send_all_again(struct store_sync *sync)
{
    ledger_mark_all_changed(&sync->ledger);
    for (struct job *job = sync->queue->first; job; job = job->next)
        job->stored_version = 0;
}

static void take_batch(void *context, struct batch *batch)
{
    struct store_sync *sync = context;
    sync->batches_done++;
    if (batch->tidy) /* counted from here, or a slow disk would never be left idle */
        loop_start_timer(sync->loop, &sync->tick, TICK_MS);
    /* Reads work on a full disk, so only a write shows that it has room again. */
    enum trouble_kind old_trouble = sync->trouble.kind;
    if (batch->trouble.kind != TROUBLE_NONE || batch_has_writes(batch) || batch->test_write)
        sync->trouble = batch->trouble;
    settle_jobs(sync, batch);
    if (batch->written && batch->events)
        event_log_mark_stored(&sync->events, sync->sent_event_changes, clock_wall_ms());
    if (batch->written && batch->records.changes)
        ledger_mark_stored(&sync->ledger, batch->records.changes);
    if (batch->reopened && sync->state == SYNC_READ)
        send_all_again(sync);
    bool is_loaded = batch->load && (batch->loaded.has_history || sync->state == SYNC_STARTING);
    if (is_loaded)
        adopt_ledger(sync, &batch->loaded);
    deliver(sync, batch->queries);
    bool is_news = batch->queries || batch_has_writes(batch) || batch->is_awaited ||
                   old_trouble != sync->trouble.kind;
    batch_free(batch);
    if (is_loaded)
        sync->on_load(sync->context);
    else if (is_news)
        sync->on_change(sync->context);
    store_sync_send(sync);
}

void store_sync_start(struct store_sync *sync)
{
    const struct settings *settings = sync->settings;
    sync->tick = (struct loop_timer){.on_due = tick, .context = sync};
    sync->soon = (struct loop_timer){.on_due = send_batch, .context = sync};
    if (settings->owner_kind == OWNER_INVENTORY)
        return;
    struct store_options options = {.stem = settings->state_stem,
                                    .system_stem = settings->system_stem,
                                    .is_daemon = settings->owner_kind == OWNER_DAEMON,
                                    .max_jobs = (int64_t)settings->history_size,
                                    .max_age_ms = (int64_t)(settings->history_age_s * 1000),
                                    .readings_age_s = settings->state_stem[0]
                                                          ? (int64_t)settings->readings_age_s
                                                          : READINGS_AGE_IN_MEMORY_S};
    sync->store = store_start(sync->loop, &options, take_batch, sync);
    tick(sync);
}

bool store_sync_is_idle(const struct store_sync *sync)
{
    return !sync->store || (sync->batches_sent == sync->batches_done && !has_work(sync));
}

struct query *store_sync_ask(struct store_sync *sync, const struct query *question)
{
    struct query *query = mem_alloc(sizeof *query);
    *query = *question;
    query->device_ids = mem_strdup(question->device_ids);
    query->holders = mem_strdup(question->holders);
    /* One job is a small answer that a 202 may hang on, so it goes before the pages. */
    struct query **place = &sync->asked;
    while (*place && (query->kind != QUERY_JOB || (*place)->kind == QUERY_JOB))
        place = &(*place)->next;
    query->next = *place;
    *place = query;
    store_sync_send(sync);
    return query;
}

void store_sync_forget(struct query *query)
{
    if (query && query->delivered) {
        cJSON_Delete(query->answer);
        free(query->device_ids);
        free(query->holders);
        free(query);
    } else if (query) {
        query->abandoned = true;
    }
}

void store_sync_report(const struct store_sync *sync, struct problems *problems)
{
    static const struct {
        const char *code;
        const char *hint;
    } troubles[] = {
        [TROUBLE_UNWRITABLE] = {"history_unwritable",
                                "Make room on its disk, or mend its owner and mode. Until then the "
                                "API takes no jobs. It is tried again by itself."},
        [TROUBLE_DAMAGED] = {"history_damaged",
                             "It is left as it is. Move it and its -wal and -shm files elsewhere, "
                             "and a new history starts by itself; or restore a backup."},
        [TROUBLE_TOO_NEW] = {"history_too_new",
                             "It is left as it is. Run the newer clvitals, or move the file and "
                             "its -wal and -shm files elsewhere to start a new history."},
    };
    if (is_in_trouble(sync))
        problems_add(problems, troubles[sync->trouble.kind].code, troubles[sync->trouble.kind].hint,
                     "%s", sync->trouble.message);
    if (sync->store && !sync->settings->state_dir[0])
        problems_add(problems, "no_state_dir", "Give --state-dir a directory that can be written.",
                     "there is no state directory, so jobs and verdicts end with this process");
}

void store_sync_free(struct store_sync *sync)
{
    loop_stop_timer(sync->loop, &sync->tick);
    loop_stop_timer(sync->loop, &sync->soon);
    if (sync->store)
        store_stop(sync->store);
    deliver(sync, sync->asked);
    ledger_free(&sync->ledger);
    event_list_free(sync->events.first);
}
