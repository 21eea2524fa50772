#include "service/monitor.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "sensors/pci.h"
#include "sensors/sources.h"
#include "service/monitor_parts.h"
#include "service/sampler_link.h"

#include <math.h>
#include <string.h>

enum {
    EXPIRY_PERIOD_MS = 1000,
    DETECTION_PERIOD_MS = 30000, /* like the slow readings', it shrinks with a short interval */
};

static const char tenants_hint[] =
    "Correct the path under [sensors], or let clvitals read it: the kubelet's files take root or "
    "CAP_DAC_READ_SEARCH. To do without one, set it to nothing.";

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
    loop_start_timer(monitor->loop, &monitor->expiry, EXPIRY_PERIOD_MS);
    if (changed)
        monitor->on_reading(monitor->context);
}

void monitor_want(struct monitor *monitor, enum source_id source)
{
    struct sampler_link *link = &monitor->links[source];
    if (link->wanted)
        return;
    link->wanted = true;
    monitor_follow_log(monitor);
    loop_start_timer(monitor->loop, &link->retry, 0);
    loop_start_timer(monitor->loop, &monitor->expiry, EXPIRY_PERIOD_MS);
}

/* Starts what the machine's cards need. Returns whether the problems have changed. */
static bool detect(struct monitor *monitor)
{
    const char *sysfs_root = monitor->settings->sysfs_root;
    for (enum source_id source = 0; source < SOURCE_COUNT; source++)
        if (!monitor->links[source].wanted && sources[source]->detect(sysfs_root))
            monitor_want(monitor, source);
    if (monitor->log_state == LOG_UNREADABLE)
        monitor_follow_log(monitor);

    struct problems found = {0};
    pci_report_unsupported(sysfs_root, &found);
    bool changed = found.count != monitor->unsupported_cards.count;
    for (size_t i = 0; i < found.count; i++)
        changed |= !problems_contain(&monitor->unsupported_cards, &found.items[i]);
    problems_clear(&monitor->unsupported_cards);
    monitor->unsupported_cards = found;

    int64_t period_ms =
        (int64_t)(fmin(monitor->settings->sensor_interval_s, 1) * DETECTION_PERIOD_MS);
    loop_start_timer(monitor->loop, &monitor->detection, period_ms);
    return changed;
}

static void detect_again(void *context)
{
    struct monitor *monitor = context;
    if (detect(monitor))
        monitor->on_inventory_change(monitor->context);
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
    detect_again(monitor); /* cards are bound to other drivers during a pause */
    monitor->on_reading(monitor->context);
}

void monitor_start(struct monitor *monitor)
{
    monitor->expiry = (struct loop_timer){.on_due = expire, .context = monitor};
    monitor->pause = (struct loop_timer){.on_due = resume, .context = monitor};
    monitor->detection = (struct loop_timer){.on_due = detect_again, .context = monitor};
    for (enum source_id source = 0; source < SOURCE_COUNT; source++)
        monitor->links[source] = (struct sampler_link){
            .monitor = monitor,
            .source = source,
            .duration_s = NAN,
            .retry = {.on_due = sampler_link_start, .context = &monitor->links[source]}};
    char boot_id[ID_SIZE];
    file_read(monitor->settings->proc_root, "sys/kernel/random/boot_id", boot_id, sizeof boot_id);
    text_copy(monitor->boot_id, sizeof monitor->boot_id, boot_id);
    detect(monitor);
}

bool monitor_settled(const struct monitor *monitor)
{
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        if (monitor->links[i].wanted && !monitor->links[i].settled)
            return false;
    return monitor->log_state != LOG_CATCHING_UP;
}

const char *monitor_source_name(enum source_id source)
{
    return sources[source]->name;
}

void monitor_report(const struct monitor *monitor, struct problems *problems)
{
    const char *tenant_trouble = "";
    for (size_t i = 0; i < SOURCE_COUNT; i++) {
        const struct sampler_link *link = &monitor->links[i];
        if (link->trouble[0])
            problems_add(problems, "sensors_failed", sources[i]->hint, "%s: %s", sources[i]->name,
                         link->trouble);
        /* Each sampler reads the same files. */
        if (link->tenant_trouble[0] && strcmp(link->tenant_trouble, tenant_trouble) != 0) {
            tenant_trouble = link->tenant_trouble;
            problems_add(problems, "tenants_unreadable", tenants_hint, "%s", tenant_trouble);
        }
        if (link->sampler && child_is_wedged(link->sampler))
            problems_add(problems, "wedged", wedged_hint,
                         "%s: process %d, which read the sensors, cannot be killed",
                         sources[i]->name, child_pid(link->sampler));
    }
    if (monitor->log.trouble[0])
        problems_add(problems, "kernel_log_unreadable", kernel_log_hint, "%s",
                     monitor->log.trouble);
    problems_add_all(problems, &monitor->unsupported_cards);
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

static uint64_t ask_for_look(struct monitor *monitor, const struct card *card, bool is_thorough)
{
    monitor_read_log(monitor);
    struct card_order order = {.look = ++monitor->checks_asked, .on = is_thorough};
    return sampler_link_send(&monitor->links[card->source], SAMPLER_LOOK, card, order) ? order.look
                                                                                       : 0;
}

uint64_t monitor_check(struct monitor *monitor, const struct card *card)
{
    return ask_for_look(monitor, card, false);
}

uint64_t monitor_check_thoroughly(struct monitor *monitor, const struct card *card)
{
    return ask_for_look(monitor, card, true);
}

void monitor_guard(struct monitor *monitor, struct card *card, bool on)
{
    if (card->guarded == on)
        return;
    card->guarded = on;
    card->computing_now = NAN;
    sampler_link_send(&monitor->links[card->source], SAMPLER_GUARD, card,
                      (struct card_order){.on = on});
}

void monitor_record(struct monitor *monitor, struct card *card, bool on)
{
    if (card->conditions.recording == on)
        return;
    conditions_record(&card->conditions, on);
    sampler_link_send(&monitor->links[card->source], SAMPLER_WATCH, card,
                      (struct card_order){.on = on});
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
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        if (monitor->links[i].sampler)
            return true;
    return false;
}

static void free_cards(struct card *cards)
{
    for (struct card *card = cards, *next = NULL; card; card = next) {
        next = card->next;
        card_free(card);
    }
}

void monitor_free(struct monitor *monitor)
{
    for (struct sampler_link *link = monitor->links; link < monitor->links + SOURCE_COUNT; link++) {
        loop_stop_timer(monitor->loop, &link->retry);
        if (link->sampler)
            child_abandon(link->sampler);
    }
    loop_stop_timer(monitor->loop, &monitor->expiry);
    loop_stop_timer(monitor->loop, &monitor->pause);
    loop_stop_timer(monitor->loop, &monitor->detection);
    loop_stop_timer(monitor->loop, &monitor->log_timer);
    kernel_log_close(&monitor->log);
    gpu_event_queue_free(&monitor->events);
    xid_tally_free(&monitor->xids);
    problems_clear(&monitor->unsupported_cards);
    usage_free(&monitor->usage);
    free_cards(monitor->cards);
    free_cards(monitor->vacated);
}
