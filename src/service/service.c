#include "service/service.h"

#include "base/clock.h"
#include "base/mem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PATIENCE_MS = 5000,
    STOP_LIMIT_MS = 1500,
};

static void announce(struct service *service)
{
    service->version++;
    if (service->on_change)
        service->on_change(service->listener);
}

static void rebuild_inventory(void *context)
{
    struct service *service = context;
    struct inventory *inventory = &service->inventory;
    inventory_clear(inventory);
    probes_report(&service->probes, inventory);
    /* Some machines, such as WSL's, have NVIDIA's driver but no card in sysfs. */
    for (size_t i = 0; i < inventory->device_count; i++)
        if (inventory->devices[i]->vendor_id == VENDOR_NVIDIA)
            monitor_want(&service->monitor, SOURCE_NVML);
    bool listed = probes_settled(&service->probes);
    service->ready |= !service->patience.running || (listed && monitor_settled(&service->monitor));
    cards_join(service->monitor.cards, inventory, listed);
    monitor_report(&service->monitor, &inventory->problems);
    scheduler_report(&service->scheduler, &inventory->problems);
    inventory_finish(inventory, service->settings->default_device);
    service->inventory_version++;
    announce(service);
}

static void retire_ended_jobs(struct service *service)
{
    for (struct job *job = service->queue.first, *next = NULL; job; job = next) {
        next = job->next;
        if (job_has_ended(job)) {
            queue_remove(&service->queue, job);
            service->jobs_ended[job->state]++;
        }
    }
}

static void update(void *context)
{
    struct service *service = context;
    scheduler_dispatch(&service->scheduler);
    retire_ended_jobs(service);
    size_t wedged_count = scheduler_wedged_count(&service->scheduler);
    bool problems_changed = wedged_count != service->wedged_count;
    service->wedged_count = wedged_count;
    if (problems_changed)
        rebuild_inventory(service);
    else
        announce(service);
}

/* Children call back in the middle of their own changes, so the consequences wait for the loop. */
static void update_soon(void *context)
{
    struct service *service = context;
    loop_start_timer(service->loop, &service->update, 0);
}

static struct card *card_of(const struct service *service, const struct run *run)
{
    const struct device *device = inventory_device(&service->inventory, run->device_id);
    return device ? monitor_card(&service->monitor, device) : NULL;
}

static void on_load(void *context, const struct run *run, bool loaded)
{
    struct service *service = context;
    struct card *card = card_of(service, run);
    if (card)
        monitor_record(&service->monitor, card, loaded);
}

static void on_result(void *context, struct run *run, struct result *result)
{
    struct service *service = context;
    struct card *card = card_of(service, run);
    if (card) {
        bool is_rate = result->status == RESULT_OK && strcmp(run->params.workload->unit, "s") != 0;
        monitor_record(&service->monitor, card, false);
        /* Without a build, the run never reached the card, and what was recorded is another's. */
        if (!isnan(result->build_s))
            result->conditions =
                conditions_to_json(&card->conditions, is_rate ? result->value : NAN);
        conditions_clear(&card->conditions);
    }
    job_end_run(run, result, clock_wall_ms());
    service->results[run->result.status]++;
    scores_record(&service->scores, run, clock_wall_ms());
    update_soon(service);
}

struct service *service_start(struct loop *loop, const struct settings *settings,
                              catalogue_entry *catalogue)
{
    struct service *service = mem_alloc(sizeof *service);
    *service = (struct service){
        .loop = loop,
        .settings = settings,
        .catalogue = catalogue,
        .queue = {.capacity = (size_t)settings->queue_size},
        .history = {.capacity = (size_t)settings->history_size},
        .monitor = {loop, settings, rebuild_inventory, update_soon, service},
        .probes = {loop, settings, rebuild_inventory, service},
        .scheduler = {.owner = {loop, settings, on_result, on_load, update_soon, service},
                      .inventory = &service->inventory,
                      .queue = &service->queue,
                      .monitor = &service->monitor},
        .patience = {.on_due = rebuild_inventory, .context = service},
        .update = {.on_due = update, .context = service},
    };
    loop_start_timer(loop, &service->patience, PATIENCE_MS);
    probes_start(&service->probes);
    monitor_start(&service->monitor);
    rebuild_inventory(service);
    return service;
}

static bool has_room(struct service *service, struct error *error)
{
    retire_ended_jobs(service);
    if (service->stopping)
        return FAIL(error, "stopping", "the daemon is stopping");
    if (queue_is_full(&service->queue))
        return FAIL(error, "queue_full",
                    "%zu jobs are waiting, which is the limit (bench.queue_size)",
                    service->queue.capacity);
    return true;
}

const struct job *service_submit(struct service *service, const struct request *request,
                                 struct error *error)
{
    const struct device **devices = inventory_select(&service->inventory, request->selector, error);
    struct job *job = NULL;
    if (devices && has_room(service, error)) {
        uint64_t entropy = 0;
        arc4random_buf(&entropy, sizeof entropy);
        job = job_new(request, service->catalogue, devices, clock_wall_ms(), entropy);
        history_add(&service->history, job);
        queue_push(&service->queue, job);
        update(service);
    }
    free(devices);
    return job;
}

static void cut_off(struct service *service, struct job *job, enum job_state state,
                    const char *reason)
{
    scheduler_drop_job(&service->scheduler, job);
    size_t ended_before = job->ended_count;
    job_cut_off(job, state, reason, clock_wall_ms());
    service->results[RESULT_INTERRUPTED] += job->ended_count - ended_before;
}

bool service_cancel(struct service *service, const char *job_id)
{
    struct job *job = history_find(&service->history, job_id);
    if (!job || job_has_ended(job))
        return false;
    cut_off(service, job, JOB_CANCELLED, "the job was cancelled");
    update(service);
    return true;
}

void service_pause(struct service *service, int64_t duration_ms)
{
    monitor_pause(&service->monitor, duration_ms);
    if (duration_ms)
        scheduler_stop(&service->scheduler, true);
    update(service);
}

bool service_holds_drivers(const struct service *service)
{
    return probes_have_children(&service->probes) || monitor_has_children(&service->monitor) ||
           scheduler_has_children(&service->scheduler, true);
}

static void give_up(void *context)
{
    (void)context; /* the timer is only there to end the loop's wait */
}

void service_stop(struct service *service)
{
    service->stopping = true;
    for (struct job *job = service->queue.first; job; job = job->next)
        cut_off(service, job, JOB_FAILED, "clvitals was stopped");
    probes_stop(&service->probes);
    monitor_stop(&service->monitor);
    scheduler_stop(&service->scheduler, false);
    update(service);

    struct loop_timer limit = {.on_due = give_up};
    loop_start_timer(service->loop, &limit, STOP_LIMIT_MS);
    while (limit.running &&
           (service_holds_drivers(service) || scheduler_has_children(&service->scheduler, false)))
        loop_turn(service->loop);
    loop_stop_timer(service->loop, &limit);
}

void service_free(struct service *service)
{
    loop_stop_timer(service->loop, &service->patience);
    loop_stop_timer(service->loop, &service->update);
    scheduler_free(&service->scheduler);
    inventory_clear(&service->inventory);
    monitor_free(&service->monitor);
    probes_free(&service->probes);
    history_free(&service->history);
    scores_free(&service->scores);
    free(service);
}
