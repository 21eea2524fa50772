#include "service/store_sync.h"

#include "base/mem.h"
#include "health/reason.h"
#include "service/entry.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    TICK_MS = 1000,
    MAX_QUERIES = 2, /* in a batch, as each answer may take megabytes until it is sent */
};

static struct entry *find_entry(const struct store_sync *sync, const char *id)
{
    struct entry *entry = sync->entries;
    while (entry && strcasecmp(entry->job->id, id) != 0)
        entry = entry->next;
    return entry;
}

struct job *store_sync_find(const struct store_sync *sync, const char *id)
{
    const struct entry *entry = find_entry(sync, id);
    return entry ? entry->job : NULL;
}

static bool has_fault(const struct ledger *changes)
{
    LEDGER_EACH (finding, changes, NULL, RECORD_FINDING)
        if (reason_is_fault(finding))
            return true;
    return false;
}

/* While the store fails, writes of jobs are tried again at each tick, or for a new one. */
static bool has_writes(const struct store_sync *sync)
{
    bool changed = sync->has_read && sync->ledger.changes != sync->ledger.stored_changes;
    bool urgent = sync->tick_due || !sync->trouble.code;
    for (const struct entry *entry = sync->entries; entry; entry = entry->next) {
        changed |= entry_has_news(entry);
        urgent |= entry->job->held;
    }
    return changed && (urgent || (sync->has_read && sync->ledger.changes != sync->tried_changes));
}

static void send_batch(void *context)
{
    struct store_sync *sync = context;
    bool writes = has_writes(sync);
    if (sync->batch || !(writes || sync->asked || sync->tick_due))
        return;
    struct batch *batch = sync->batch = mem_alloc(sizeof *batch);
    batch->tidy = sync->tick_due;
    batch->probe =
        sync->tick_due && (sync->trouble.code || (!sync->loaded && sync->settings->is_daemon));
    sync->tick_due = false;
    batch->queries = sync->asked;
    struct query **rest = &batch->queries;
    for (int i = 0; *rest && i < MAX_QUERIES; i++)
        rest = &(*rest)->next;
    sync->asked = *rest;
    *rest = NULL;
    struct job_row **last = &batch->jobs;
    for (struct entry *entry = sync->entries; writes && entry; entry = entry->next)
        if ((*last = entry_take_news(entry)))
            last = &(*last)->next;
    if (writes && sync->has_read) {
        batch->records = ledger_copy_changes(&sync->ledger);
        batch->holds_fault = has_fault(&batch->records);
        sync->tried_changes = sync->ledger.changes;
    }
    store_submit(sync->store, batch);
}

static void send_soon(struct store_sync *sync)
{
    if (sync->store && !sync->soon.running)
        loop_start_timer(sync->loop, &sync->soon, 0);
}

void store_sync_refresh(struct store_sync *sync)
{
    sync->tick_due = true;
    send_soon(sync);
}

static void tick(void *context)
{
    store_sync_refresh(context);
}

/* The store has a running job as of its last result. If it has failed, it has even less. */
static void bring_up_to_date(const struct store_sync *sync, cJSON *stored)
{
    const struct job *job = store_sync_find(sync, json_text(stored, "id"));
    if (job && sync->trouble.code) {
        cJSON *current = json_member(stored, "results") ? job_to_json(job) : job_head_to_json(job);
        cJSON *members = stored->child;
        stored->child = current->child;
        current->child = members;
        cJSON_Delete(current);
    } else if (job && strcmp(json_text(stored, "state"), job_state_names[JOB_RUNNING]) == 0) {
        cJSON_SetNumberValue(json_member(stored, "progress"), job_progress(job));
    }
}

static void deliver(struct store_sync *sync, struct query *queries)
{
    for (struct query *query = queries, *next = NULL; query; query = next) {
        next = query->next;
        const struct job *job = query->kind == QUERY_JOB ? store_sync_find(sync, query->id) : NULL;
        if (job && !job->held && !query->answer) /* the store has failed */
            query->answer = job_to_json(job);
        cJSON *listed = NULL;
        cJSON *list = json_member(query->answer, "jobs");
        cJSON_ArrayForEach (listed, list)
            bring_up_to_date(sync, listed);
        bring_up_to_date(sync, query->answer);
        query->answered = true;
        if (query->abandoned)
            store_sync_forget(query);
    }
}

/* True if the service has something to act on. */
static bool settle_jobs(struct store_sync *sync, const struct batch *batch)
{
    for (struct entry **link = &sync->entries; *link;) {
        struct entry *entry = *link;
        bool refused = entry->on_its_way && entry->job->held && !batch->written;
        entry->job->held &= !entry->on_its_way;
        entry_settle(entry, batch->written && !(batch->fresh && sync->loaded));
        if (!refused) {
            link = &entry->next;
            continue;
        }
        *link = entry->next;
        sync->on_refused(sync->context, entry->job);
        entry_free(entry);
    }
    return batch->jobs;
}

static bool settle_ledger(struct store_sync *sync, struct batch *batch)
{
    if (batch->written && batch->records.count)
        ledger_mark_stored(&sync->ledger, batch->records.changes);
    /* A file that takes the place of a bad one starts with the verdicts that stand. */
    if (batch->fresh && sync->has_read)
        ledger_mark_all_changed(&sync->ledger);
    if (batch->reloaded) {
        /* Baselines that were begun in ignorance of the stored ones must not replace them. */
        for (size_t i = 0; !sync->has_read && i < sync->ledger.count; i++)
            if (sync->ledger.records[i]->kind != RECORD_FINDING)
                sync->ledger.records[i]->change = 0;
        sync->has_read = true;
        ledger_adopt(&sync->ledger, &batch->stored);
        sync->foreign_changes++;
    }
    ledger_adopt(&sync->system, &batch->system);
    sync->daemon_runs = batch->daemon_runs;
    return batch->reloaded;
}

static bool replace_error(struct error *error, const struct error *with)
{
    bool changed = error->code != with->code;
    *error = *with;
    return changed;
}

static void take_batch(void *context, struct batch *batch)
{
    struct store_sync *sync = context;
    sync->batch = NULL;
    if (batch->tidy) /* counted from here, or a slow disk would never be left idle */
        loop_start_timer(sync->loop, &sync->tick, TICK_MS);
    /* Reads work on a full disk, so only a write shows that it has room again. */
    bool proves_nothing = !batch->error.code && !batch->jobs && !batch->records.count &&
                          !batch->fresh && !batch->probe;
    bool changed = !proves_nothing && replace_error(&sync->trouble, &batch->error);
    changed |=
        replace_error(&sync->unreadable, batch->readable ? &batch->unreadable : &batch->error);
    changed |= settle_jobs(sync, batch);
    changed |= settle_ledger(sync, batch);
    changed |= !sync->loaded;
    sync->loaded = true;
    deliver(sync, batch->queries);
    batch_free(batch);
    (changed ? sync->on_change : sync->on_answer)(sync->context);
    send_soon(sync);
}

void store_sync_start(struct store_sync *sync)
{
    const struct settings *settings = sync->settings;
    sync->tick = (struct loop_timer){.on_due = tick, .context = sync};
    sync->soon = (struct loop_timer){.on_due = send_batch, .context = sync};
    sync->loaded = !settings->uses_history;
    if (sync->loaded)
        return;
    sync->store =
        store_start(sync->loop,
                    &(struct store_options){settings->state_dir, settings->history_name,
                                            settings->daemon_state_dir, settings->is_daemon,
                                            settings->history_size, settings->history_age_s},
                    take_batch, sync);
    store_sync_refresh(sync);
}

void store_sync_add(struct store_sync *sync, struct job *job)
{
    struct entry **link = &sync->entries;
    while (*link)
        link = &(*link)->next;
    *link = entry_new(job);
}

void store_sync_send(struct store_sync *sync)
{
    for (struct entry **link = &sync->entries; *link;) {
        struct entry *entry = *link;
        enum origin origin = entry->job->request.origin;
        /* Nobody was promised a scheduled job, and they would pile up while the store fails. */
        bool done_with =
            entry_is_stored(entry) || (origin == ORIGIN_SCHEDULE && sync->trouble.code &&
                                       !entry->on_its_way && !entry->ever_stored);
        if (job_has_ended(entry->job) && origin != ORIGIN_COMMAND && done_with) {
            *link = entry->next;
            entry_free(entry);
        } else {
            link = &entry->next;
        }
    }
    send_soon(sync);
}

bool store_sync_is_idle(const struct store_sync *sync)
{
    return !sync->store || !(sync->batch || sync->asked || sync->tick_due || has_writes(sync));
}

struct query *store_sync_ask(struct store_sync *sync, const struct query *question)
{
    struct query *query = mem_alloc(sizeof *query);
    *query = *question;
    /* One job is a small answer that a 202 may hang on, so it goes before the pages. */
    struct query **link = &sync->asked;
    while (*link && (query->kind != QUERY_JOB || (*link)->kind == QUERY_JOB))
        link = &(*link)->next;
    query->next = *link;
    *link = query;
    send_soon(sync);
    return query;
}

void store_sync_forget(struct query *query)
{
    if (query && query->answered) {
        cJSON_Delete(query->answer);
        free(query);
    } else if (query) {
        query->abandoned = true;
    }
}

void store_sync_report(const struct store_sync *sync, struct problems *problems)
{
    static const char *const hints[][2] = {
        {"history_unwritable", "Make room on its disk, or mend its owner and mode. Until then the "
                               "API takes no jobs. It is tried again by itself."},
        {"history_damaged", "It is left as it is. Move it and its -wal file elsewhere, and a new "
                            "history starts by itself; sqlite3's .recover may save the old one."},
        {"history_too_new", "It is left as it is. Run the newer clvitals, or move the file and its "
                            "-wal file elsewhere to start a new history."},
    };
    for (size_t i = 0; sync->trouble.code && i < COUNT_OF(hints); i++)
        if (strcmp(sync->trouble.code, hints[i][0]) == 0)
            problems_add(problems, hints[i][0], hints[i][1], "%s", sync->trouble.message);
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
    for (struct entry *entry = sync->entries, *next = NULL; entry; entry = next) {
        next = entry->next;
        entry_free(entry);
    }
    ledger_free(&sync->ledger);
    ledger_free(&sync->system);
}
