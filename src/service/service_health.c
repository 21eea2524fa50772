/* What the health rules see of the service, and the operator's corrections. */
#include "service/service_state.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "health/judge.h"
#include "sensors/pci.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double least_evidence_age_s = 86400;
static const double evidence_age_in_schedules = 3;

static struct slot_view view_slot(const char *sysfs_root, const char *pci_address)
{
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%s/bus/pci/devices/%s", sysfs_root, pci_address);
    struct slot_view view = {.state = SLOT_EMPTY};
    char vendor[16];
    char device[16];
    char driver[ID_SIZE];
    if (!file_read(directory, "vendor", vendor, sizeof vendor))
        return view;
    file_read(directory, "device", device, sizeof device);
    pci_read_driver(directory, driver);
    view.state = strstr(driver, "vfio") || strcmp(driver, "pci-stub") == 0 ? SLOT_PASSED_THROUGH
                                                                           : SLOT_OCCUPIED;
    text_format(view.pci_model, sizeof view.pci_model, "%s:%s", text_trim(vendor),
                text_trim(device));
    return view;
}

static const char *explain_unreadable(const struct store_sync *sync)
{
    if (sync->state == SYNC_STARTING)
        return "the history has not been read yet";
    if (sync->state == SYNC_UNREAD)
        return sync->trouble.message;
    return sync->system_trouble.kind != TROUBLE_NONE ? sync->system_trouble.message : NULL;
}

/* A daemon remembers what it finds for as long as it runs; a command would forget it at once. */
static const char *explain_unwritable(const struct service *service)
{
    const struct settings *settings = service->view.settings;
    if (service->sync.state == SYNC_READ && service->sync.trouble.kind != TROUBLE_NONE)
        return service->sync.trouble.message;
    if (settings->owner_kind == OWNER_PRIVATE && !settings->state_dir[0])
        return "there is no state directory, so what a check finds cannot be stored";
    return NULL;
}

struct health_inputs service_health_inputs(struct service *service)
{
    const struct settings *settings = service->view.settings;
    bool is_daemon = settings->owner_kind == OWNER_DAEMON;
    return (struct health_inputs){
        .ledger = &service->sync.ledger,
        .events = &service->sync.events,
        .subjects = &service->subjects,
        .inventory = &service->inventory,
        .cards = service->monitor.cards,
        .view_slot = view_slot,
        .sysfs_root = settings->sysfs_root,
        .wall_ms = clock_wall_ms(),
        .reference = &service->reference,
        .tolerance = settings->tolerance,
        /* A command may lack the daemon's setting, and must not clear what that has raised. */
        .expected_gpus = is_daemon || settings->expected_gpus > 0 ? settings->expected_gpus : NAN,
        .evidence_age_ms =
            (int64_t)(fmax(least_evidence_age_s, evidence_age_in_schedules * settings->schedule_s) *
                      1000),
        .boot_id = monitor_boot_id(&service->monitor),
        .unopened_count = monitor_unopened_count(&service->monitor),
        .settled = service->view.settled && !service->view.stopping,
        .confined =
            !is_daemon && (service->is_confined || monitor_refused_count(&service->monitor)),
        .driver_trouble = service->hidden_text[0] ? service->hidden_text : NULL,
        .unreadable = explain_unreadable(&service->sync),
        .unwritable = explain_unwritable(service),
        .pause = service->pause_text[0] ? service->pause_text : NULL,
        .state_dir = settings->names_state_dir ? settings->state_dir : "",
    };
}

static bool can_judge(const struct service *service)
{
    return service->view.ready && service->sync.state != SYNC_STARTING;
}

void health_read_reference(struct service *service)
{
    reference_read(&service->reference, service->view.settings->reference_file);
    if (service->reference.trouble[0] && service->view.settings->owner_kind == OWNER_DAEMON)
        log_line("%s", service->reference.trouble);
}

void health_step(struct service *service)
{
    if (!can_judge(service))
        return;
    struct health_inputs inputs = service_health_inputs(service);
    /* First the resets, so that one is never taken to have cured an error that came after it. */
    judge_recoveries(&inputs);
    judge_readings(&inputs);
    struct gpu_event event;
    bool knows_cards = monitor_settled(&service->monitor) || inputs.pause || service->view.stopping;
    while (knows_cards && monitor_take_event(&service->monitor, &event))
        judge_event(&inputs, &event);
}

char *health_describe_faults(void *context)
{
    struct service *service = context;
    if (!can_judge(service))
        return NULL;
    struct health_inputs inputs = service_health_inputs(service);
    struct verdict verdict = verdict_reach(&inputs, (struct verdict_scope){0});
    struct buffer line = {0};
    char *why = verdict_explain(&verdict);
    if (verdict.status == HEALTH_FAULTY)
        buffer_printf(&line, "%s: %s", health_names[verdict.status], why);
    else
        buffer_add(&line, "no fault");
    free(why);
    verdict_free(&verdict);
    return buffer_take(&line);
}

void health_log_event(const struct event *event)
{
    struct buffer line = {0};
    buffer_add(&line, event->device_id[0] ? event->device_id : "machine");
    if (event->serial[0])
        buffer_printf(&line, " (serial %s)", event->serial);
    buffer_printf(&line, ": %s%s%s", event_kind_names[event->kind], event->code[0] ? " " : "",
                  event->code);
    if (event->actor.name[0])
        buffer_printf(&line, " by %s", event->actor.name);
    buffer_printf(&line, ": %s", event->message);
    if (event->actor.note[0])
        buffer_printf(&line, " (note: %s)", event->actor.note);
    log_line("%s", line.data);
    buffer_free(&line);
}

void health_log_fault(const struct event *event)
{
    int reason = text_find(reason_codes, event->code);
    if (event->kind == EVENT_RAISED && reason >= 0 && reason_table[reason].status == HEALTH_FAULTY)
        health_log_event(event);
}

size_t service_dismiss_reasons(struct service *service, const struct dismissal *dismissal)
{
    struct health_inputs inputs = service_health_inputs(service);
    size_t count = corrections_dismiss(&inputs, dismissal);
    service_update(service);
    return count;
}

bool service_mark(struct service *service, const char *device_id, const struct actor *actor)
{
    struct health_inputs inputs = service_health_inputs(service);
    bool is_marked = corrections_mark(&inputs, device_id, actor);
    service_update(service);
    return is_marked;
}

size_t service_reset_baselines(struct service *service, struct baseline_filter filter,
                               const struct actor *actor)
{
    struct health_inputs inputs = service_health_inputs(service);
    size_t count = baselines_reset(&inputs, filter, actor);
    service_update(service);
    return count;
}

bool service_has_borrowed(struct service *service, enum record_kind kind)
{
    LEDGER_EACH (record, &service->sync.ledger, NULL, kind)
        if (record->borrowed)
            return true;
    return false;
}
