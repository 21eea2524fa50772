#include "service/service_parts.h"

#include "base/clock.h"
#include "base/mem.h"

#include <stdlib.h>

enum {
    PATIENCE_MS = 5000,
    STOP_LIMIT_MS = 1500,
};

static void tell_listener(void *context)
{
    const struct service *service = context;
    if (service->on_change)
        service->on_change(service->listener);
}

void service_announce(struct service *service)
{
    jobs_retire(service);
    if (service->ready && service->sync.loaded) {
        struct health_inputs inputs = service_health_inputs(service);
        rules_judge_readings(&inputs, clock_wall_ms());
    }
    store_sync_send(&service->sync);
    service->version++;
    tell_listener(service);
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
    service->ready |= !service->patience.running ||
                      (listed && monitor_settled(&service->monitor) && service->sync.loaded);
    cards_join(service->monitor.cards, inventory, listed);
    monitor_report(&service->monitor, &inventory->problems);
    scheduler_report(&service->scheduler, &inventory->problems);
    store_sync_report(&service->sync, &inventory->problems);
    inventory_finish(inventory, service->settings->default_device);
    service->inventory_version++;
    service_announce(service);
}

void service_update(void *context)
{
    struct service *service = context;
    scheduler_dispatch(&service->scheduler);
    size_t wedged_count = scheduler_wedged_count(&service->scheduler);
    bool problems_changed = wedged_count != service->wedged_count ||
                            service->sync.trouble.code != service->store_trouble;
    service->wedged_count = wedged_count;
    service->store_trouble = service->sync.trouble.code;
    if (problems_changed || !service->ready)
        rebuild_inventory(service);
    else
        service_announce(service);
}

void service_update_soon(void *context)
{
    struct service *service = context;
    loop_start_timer(service->loop, &service->update, 0);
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
        .sync = {loop, settings, service_update_soon, tell_listener, jobs_on_refused, service},
        .monitor = {loop, settings, rebuild_inventory, service_update_soon, service},
        .probes = {loop, settings, rebuild_inventory, service},
        .scheduler = {.owner = {loop, settings, jobs_on_result, jobs_on_load, service_update_soon,
                                service},
                      .inventory = &service->inventory,
                      .queue = &service->queue,
                      .monitor = &service->monitor},
        .patience = {.on_due = rebuild_inventory, .context = service},
        .update = {.on_due = service_update, .context = service},
        .periodic_check = {.on_due = jobs_run_periodic_check, .context = service},
    };
    loop_start_timer(loop, &service->patience, PATIENCE_MS);
    probes_start(&service->probes);
    store_sync_start(&service->sync);
    monitor_start(&service->monitor);
    rebuild_inventory(service);
    if (settings->is_daemon && settings->schedule_s > 0)
        jobs_run_periodic_check(service);
    return service;
}

void service_pause(struct service *service, int64_t duration_ms)
{
    monitor_pause(&service->monitor, duration_ms);
    if (duration_ms)
        scheduler_stop(&service->scheduler, true);
    service_update(service);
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
        jobs_cut_off(service, job, JOB_FAILED, "clvitals was stopped");
    probes_stop(&service->probes);
    monitor_stop(&service->monitor);
    scheduler_stop(&service->scheduler, false);
    service_update(service);

    struct loop_timer limit = {.on_due = give_up};
    loop_start_timer(service->loop, &limit, STOP_LIMIT_MS);
    while (limit.running &&
           (service_holds_drivers(service) || scheduler_has_children(&service->scheduler, false) ||
            !store_sync_is_idle(&service->sync)))
        loop_turn(service->loop);
    loop_stop_timer(service->loop, &limit);
}

void service_free(struct service *service)
{
    loop_stop_timer(service->loop, &service->patience);
    loop_stop_timer(service->loop, &service->update);
    loop_stop_timer(service->loop, &service->periodic_check);
    scheduler_free(&service->scheduler);
    inventory_clear(&service->inventory);
    monitor_free(&service->monitor);
    probes_free(&service->probes);
    store_sync_free(&service->sync);
    free(service);
}
