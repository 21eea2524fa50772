#include "service/service_state.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "service/confinement.h"

#include <stdlib.h>

enum {
    PATIENCE_MS = 5000,
    STOP_LIMIT_MS = 1500,
};

const char *const owner_kind_names[] = {"daemon", "private", "inventory", NULL};

static void add_machine_event(struct service *service, enum event_kind kind, const char *message,
                              const struct actor *actor)
{
    struct health_inputs inputs = service_health_inputs(service);
    struct occasion at = health_occasion(&inputs, "");
    at.actor = actor;
    findings_add_event(&at, kind, "", 1, "%s", message);
}

static void end_pause(struct service *service, const struct actor *actor)
{
    service->view.paused_until_ms = 0;
    service->pause_text[0] = '\0';
    service->relisting.is_due = true;
    add_machine_event(service, EVENT_RESUMED, "the pause has ended", actor);
}

void service_update(void *context)
{
    struct service *service = context;
    struct service_view *view = &service->view;
    if (view->paused_until_ms && !service->monitor.pause.running)
        end_pause(service, NULL);
    inventory_relist_if_due(service);
    jobs_step(service);
    scheduler_dispatch(&service->scheduler);
    if (!view->ready || scheduler_wedged_count(&service->scheduler) != service->wedged_count ||
        service->sync.trouble.kind != service->store_trouble)
        inventory_rebuild(service);
    health_step(service);
    checks_step(service);
    notifier_step(&service->notifier);
    store_sync_send(&service->sync);
    view->queue_length = queue_length(&service->queue);
    view->version++;
    if (service->on_change)
        service->on_change(service->listener);
}

void service_update_soon(void *context)
{
    struct service *service = context;
    loop_start_timer(service->view.loop, &service->update, 0);
}

static void connect_parts(struct service *service)
{
    struct loop *loop = service->view.loop;
    const struct settings *settings = service->view.settings;
    service->sync = (struct store_sync){.loop = loop,
                                        .settings = settings,
                                        .queue = &service->queue,
                                        .subjects = &service->subjects,
                                        .on_change = service_update_soon,
                                        .on_load = inventory_on_change,
                                        .describe_faults = health_describe_faults,
                                        .context = service};
    service->sync.events.on_new =
        settings->owner_kind == OWNER_DAEMON ? health_log_event : health_log_fault;
    service->notifier =
        (struct notifier){.loop = loop, .settings = settings, .events = &service->sync.events};
    service->monitor = (struct monitor){.loop = loop,
                                        .settings = settings,
                                        .on_inventory_change = inventory_on_change,
                                        .on_reading = service_update_soon,
                                        .context = service};
    service->probes = (struct probes){
        .loop = loop, .settings = settings, .on_change = inventory_on_change, .context = service};
    service->scheduler = (struct scheduler){.owner = {.loop = loop,
                                                      .settings = settings,
                                                      .probes = &service->probes,
                                                      .on_result = jobs_on_result,
                                                      .on_late_result = jobs_on_late_result,
                                                      .on_load = jobs_on_load,
                                                      .on_change = service_update_soon,
                                                      .context = service},
                                            .inventory = &service->inventory,
                                            .queue = &service->queue,
                                            .monitor = &service->monitor};
    service->patience = (struct loop_timer){.on_due = service_update, .context = service};
    service->update = service->patience;
    service->relisting.retry = (struct loop_timer){.on_due = inventory_retry, .context = service};
    service->periodic_check.timer =
        (struct loop_timer){.on_due = schedule_step, .context = service};
}

static void restart_schedule(struct service *service)
{
    const struct settings *settings = service->view.settings;
    loop_stop_timer(service->view.loop, &service->periodic_check.timer);
    service->periodic_check.first_look = 0;
    if (settings->owner_kind == OWNER_DAEMON && settings->schedule_s > 0)
        schedule_step(service);
}

struct service *service_start(struct loop *loop, const struct settings *settings,
                              catalogue_entry *catalogue)
{
    struct service *service = mem_alloc(sizeof *service);
    service->view = (struct service_view){.loop = loop,
                                          .settings = settings,
                                          .catalogue = catalogue,
                                          .inventory = &service->inventory,
                                          .monitor = &service->monitor,
                                          .store_trouble = &service->sync.trouble,
                                          .started_ms = clock_wall_ms()};
    service->queue.capacity = (size_t)settings->queue_size;
    char *confinement = confinement_describe(settings->sysfs_root);
    service->is_confined = confinement[0];
    free(confinement);
    connect_parts(service);
    loop_start_timer(loop, &service->patience, PATIENCE_MS);
    health_read_reference(service);
    probes_start(&service->probes);
    store_sync_start(&service->sync);
    monitor_start(&service->monitor);
    service_update(service);
    restart_schedule(service);
    return service;
}

void service_apply_settings(struct service *service)
{
    service->queue.capacity = (size_t)service->view.settings->queue_size;
    health_read_reference(service);
    inventory_rebuild(service);
    service_update(service);
    restart_schedule(service);
}

const struct service_view *service_view(const struct service *service)
{
    return &service->view;
}

void service_listen(struct service *service, loop_callback *on_change, void *listener)
{
    service->on_change = on_change;
    service->listener = listener;
}

void service_pause(struct service *service, int64_t duration_ms, const struct actor *actor)
{
    if (duration_ms) {
        char until[RFC3339_SIZE];
        service->view.paused_until_ms = clock_wall_ms() + duration_ms;
        clock_format(service->view.paused_until_ms, until);
        text_format(service->pause_text, sizeof service->pause_text,
                    "the sensors are paused until %s", until);
        add_machine_event(service, EVENT_PAUSED, service->pause_text, actor);
        precedence_leave_cards(service);
        scheduler_stop_engines(&service->scheduler, true);
        probes_stop_asking_again(&service->probes);
    } else if (service->view.paused_until_ms) {
        end_pause(service, actor);
    }
    monitor_pause(&service->monitor, duration_ms);
    service_update(service);
}

bool service_holds_drivers(const struct service *service)
{
    return probes_have_children(&service->probes) || monitor_has_children(&service->monitor) ||
           scheduler_has_children(&service->scheduler, true);
}

uint64_t service_flush(struct service *service)
{
    return store_sync_flush(&service->sync);
}

bool service_is_stored(const struct service *service, uint64_t ticket)
{
    return service->sync.batches_done >= ticket;
}

void service_report_history(const struct service *service, struct problems *problems)
{
    store_sync_report(&service->sync, problems);
}

struct query *service_ask(struct service *service, const struct query *question)
{
    return store_sync_ask(&service->sync, question);
}

void service_forget(struct query *query)
{
    store_sync_forget(query);
}

void service_stop(struct service *service)
{
    struct loop *loop = service->view.loop;
    service->view.stopping = true;
    for (struct job *job = service->queue.first; job; job = job->next)
        jobs_cut_off(service, job, JOB_FAILED, "clvitals was stopped");
    probes_stop(&service->probes);
    monitor_stop(&service->monitor);
    scheduler_stop_engines(&service->scheduler, false);
    service_update(service);
    service_flush(service); /* for the latest readings */

    struct loop_timer limit = {0};
    loop_start_timer(loop, &limit, STOP_LIMIT_MS);
    while (limit.running &&
           (service_holds_drivers(service) || scheduler_has_children(&service->scheduler, false) ||
            service->update.running || !store_sync_is_idle(&service->sync)))
        loop_turn(loop);
    loop_stop_timer(loop, &limit);
}

void service_free(struct service *service)
{
    struct loop *loop = service->view.loop;
    loop_stop_timer(loop, &service->patience);
    loop_stop_timer(loop, &service->update);
    loop_stop_timer(loop, &service->relisting.retry);
    loop_stop_timer(loop, &service->periodic_check.timer);
    scheduler_free(&service->scheduler);
    reference_free(&service->reference);
    subjects_clear(&service->subjects);
    inventory_clear(&service->inventory);
    monitor_free(&service->monitor);
    probes_free(&service->probes);
    notifier_free(&service->notifier);
    store_sync_free(&service->sync);
    for (struct job *job = service->queue.first, *next = NULL; job; job = next) {
        next = job->next;
        job_free(job);
    }
    free(service);
}
