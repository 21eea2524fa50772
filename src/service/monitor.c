#include "service/monitor.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "service/sampler_link.h"
#include "service/source_detect.h"

#include <math.h>

static void expire(void *context)
{
    struct monitor *monitor = context;
    int64_t oldest_ms = clock_now_ms() - sampler_link_lifetime_ms(monitor);
    bool changed = false;
    for (struct card *card = monitor->cards; card && !monitor->pause.running; card = card->next) {
        if (card->state != CARD_DOWN && card->heard_ms < oldest_ms) {
            card_set_state(card, CARD_DOWN);
            changed = true;
        }
    }
    for (struct sampler_link *link = monitor->links; link < monitor->links + SOURCE_COUNT; link++) {
        changed |= link->succeeded && link->round_ms < oldest_ms;
        link->succeeded &= link->round_ms >= oldest_ms;
    }
    loop_start_timer(monitor->loop, &monitor->expiry, 1000);
    if (changed)
        monitor->on_reading(monitor->context);
}

static void resume(void *context)
{
    struct monitor *monitor = context;
    for (struct card *card = monitor->cards; card; card = card->next)
        card->heard_ms = clock_now_ms(); /* it has one lifetime to answer */
    for (struct sampler_link *link = monitor->links; link < monitor->links + SOURCE_COUNT; link++) {
        link->failures = 0;
        link->settled = false;
        sampler_link_start(link);
    }
    monitor->on_reading(monitor->context);
}

void monitor_want(struct monitor *monitor, enum source_id source)
{
    struct sampler_link *link = &monitor->links[source];
    if (link->wanted)
        return;
    link->wanted = true;
    loop_start_timer(monitor->loop, &link->retry, 0);
    loop_start_timer(monitor->loop, &monitor->expiry, 1000);
}

void monitor_start(struct monitor *monitor)
{
    monitor->expiry = (struct loop_timer){.on_due = expire, .context = monitor};
    monitor->pause = (struct loop_timer){.on_due = resume, .context = monitor};
    for (enum source_id source = 0; source < SOURCE_COUNT; source++)
        monitor->links[source] = (struct sampler_link){
            monitor, source, .duration_s = NAN,
            .retry = {.on_due = sampler_link_start, .context = &monitor->links[source]}};
    char boot_id[ID_SIZE];
    file_read(monitor->settings->proc_root, "sys/kernel/random/boot_id", boot_id, sizeof boot_id);
    text_copy(monitor->boot_id, sizeof monitor->boot_id, boot_id);
    unsigned present = source_detect(monitor->settings->sysfs_root);
    for (enum source_id source = 0; source < SOURCE_COUNT; source++)
        if (present >> source & 1)
            monitor_want(monitor, source);
}

bool monitor_settled(const struct monitor *monitor)
{
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        if (monitor->links[i].wanted && !monitor->links[i].settled)
            return false;
    return true;
}

void monitor_report(const struct monitor *monitor, struct problems *problems)
{
    static const char *const hints[] = {
        "Install NVIDIA's driver with its libnvidia-ml; after an upgrade, reload the kernel module "
        "or restart the machine. It is tried again by itself.",
        "The kernel's log (dmesg) may say more. It is tried again by itself."};
    for (size_t i = 0; i < SOURCE_COUNT; i++) {
        const struct sampler_link *link = &monitor->links[i];
        if (link->trouble[0])
            problems_add(problems, "sensors_failed", hints[i], "%s: %s", source_names[i],
                         link->trouble);
        if (link->sampler && child_is_wedged(link->sampler))
            problems_add(problems, "wedged", wedged_hint,
                         "%s: process %d, which read the sensors, cannot be killed",
                         source_names[i], child_pid(link->sampler));
    }
}

bool monitor_take_event(struct monitor *monitor, struct gpu_event *event)
{
    return gpu_event_queue_take(&monitor->events, event);
}

unsigned monitor_unopened_count(const struct monitor *monitor)
{
    return monitor->links[SOURCE_NVML].unopened_count;
}

unsigned monitor_refused_count(const struct monitor *monitor)
{
    return monitor->links[SOURCE_NVML].refused_count;
}

const char *monitor_boot_id(const struct monitor *monitor)
{
    return monitor->boot_id;
}

void monitor_guard(struct monitor *monitor, struct card *card, bool on)
{
    (void)monitor;
    card->guarded = on;
}

static bool tell(struct monitor *monitor, const struct card *card, cJSON *message)
{
    struct child *sampler = monitor->links[card->source].sampler;
    json_add_text(message, "key", card->key);
    if (sampler && !child_is_ending(sampler)) {
        child_send(sampler, message);
        return true;
    }
    cJSON_Delete(message);
    return false;
}

uint64_t monitor_check(struct monitor *monitor, const struct card *card)
{
    cJSON *message = message_new("check");
    json_add_number(message, "check", (double)++monitor->checks_asked);
    return tell(monitor, card, message) ? monitor->checks_asked : 0;
}

void monitor_record(struct monitor *monitor, struct card *card, bool on)
{
    if (card->conditions.recording == on)
        return;
    if (on)
        conditions_clear(&card->conditions);
    card->conditions.recording = on;
    cJSON *message = message_new("watch");
    cJSON_AddBoolToObject(message, "on", on);
    tell(monitor, card, message);
}

static void stop_samplers(struct monitor *monitor)
{
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        if (monitor->links[i].sampler)
            child_stop(monitor->links[i].sampler);
}

void monitor_pause(struct monitor *monitor, int64_t duration_ms)
{
    if (!duration_ms) {
        if (monitor->pause.running) {
            loop_stop_timer(monitor->loop, &monitor->pause);
            resume(monitor);
        }
        return;
    }
    loop_start_timer(monitor->loop, &monitor->pause, duration_ms);
    stop_samplers(monitor);
    for (struct card *card = monitor->cards; card; card = card->next)
        card_set_state(card, CARD_PAUSED);
}

void monitor_stop(struct monitor *monitor)
{
    monitor->stopped = true;
    stop_samplers(monitor);
}

bool monitor_has_children(const struct monitor *monitor)
{
    return monitor->links[SOURCE_NVML].sampler || monitor->links[SOURCE_SYSFS].sampler;
}

void monitor_free(struct monitor *monitor)
{
    for (struct sampler_link *link = monitor->links; link < monitor->links + SOURCE_COUNT; link++) {
        loop_stop_timer(monitor->loop, &link->retry);
        if (link->sampler)
            child_abandon(link->sampler);
    }
    gpu_event_queue_free(&monitor->events);
    loop_stop_timer(monitor->loop, &monitor->expiry);
    loop_stop_timer(monitor->loop, &monitor->pause);
    for (struct card *card = monitor->cards, *next = NULL; card; card = next) {
        next = card->next;
        card_free(card);
    }
}
