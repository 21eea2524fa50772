/* The events that NVML and the kernel's log give, made into one queue. */
#include "service/monitor_parts.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "model/xid.h"

#include <string.h>

enum {
    LONGEST_LOG_PERIOD_MS = 1000
};

bool monitor_take_event(struct monitor *monitor, struct gpu_event *event)
{
    return gpu_event_queue_take(&monitor->events, event);
}

static void add_event(struct monitor *monitor, struct gpu_event *event, enum xid_origin origin)
{
    if (event->kind == GPU_EVENT_XID) {
        event->repeat = !xid_tally_add(&monitor->xids, event, origin, clock_now_ms());
        struct card *card = monitor_find_card(monitor, event->pci_address);
        if (card && !event->repeat && !ids_differ(event->uuid, card->unique_id))
            card_count_xid(card, event->code, 1);
    }
    gpu_event_queue_add(&monitor->events, event);
    monitor->events_added++;
}

static void on_log_event(void *context, struct gpu_event *event)
{
    add_event(context, event, XID_FROM_LOG);
}

/* The callbacks wait for the timer, since whoever asks for a fresh look may be inside one. */
void monitor_read_log(struct monitor *monitor)
{
    if (!monitor->log.is_open)
        return;
    bool more = kernel_log_read(&monitor->log);
    if (more || !monitor->log.is_open || monitor->events_announced != monitor->events_added)
        loop_start_timer(monitor->loop, &monitor->log_timer, 0);
}

static void on_log_due(void *context)
{
    struct monitor *monitor = context;
    int64_t period_ms = (int64_t)(monitor->settings->sensor_interval_s * 1000);
    bool more = kernel_log_read(&monitor->log);
    if (monitor->log.is_open)
        loop_start_timer(monitor->loop, &monitor->log_timer,
                         more ? 0 : MIN(period_ms, LONGEST_LOG_PERIOD_MS));

    enum log_state state = LOG_UNREADABLE;
    if (monitor->log.is_open)
        state = monitor->log.caught_up ? LOG_FOLLOWED : LOG_CATCHING_UP;
    bool state_changed = state != monitor->log_state;
    bool has_news = monitor->events_announced != monitor->events_added;
    monitor->log_state = state;
    monitor->events_announced = monitor->events_added;
    if (state_changed)
        monitor->on_inventory_change(monitor->context);
    if (state_changed || has_news)
        monitor->on_reading(monitor->context);
}

void monitor_follow_log(struct monitor *monitor)
{
    const char *path = monitor->settings->kernel_log;
    if (!path[0] || monitor->log.is_open)
        return;
    if (monitor->log_state == LOG_UNUSED) {
        monitor->log_state = LOG_CATCHING_UP;
        monitor->log_timer = (struct loop_timer){.on_due = on_log_due, .context = monitor};
        monitor->log = (struct kernel_log){.path = path,
                                           .show_processes = monitor->settings->processes,
                                           .on_event = on_log_event,
                                           .context = monitor};
    }
    kernel_log_open(&monitor->log);
    loop_start_timer(monitor->loop, &monitor->log_timer, 0);
}

void monitor_take_nvml_xid(struct monitor *monitor, const struct xid_notice *xid)
{
    const struct card *card = monitor_find_card(monitor, xid->key);
    if (!card)
        return;
    /* The log's line says more than NVML does, so it is to be the first copy. */
    monitor_read_log(monitor);
    struct gpu_event event = {
        .kind = GPU_EVENT_XID, .code = xid->code, .wall_ms = clock_wall_ms(), .count = 1};
    const struct xid_info *info = xid_find(xid->code);
    memcpy(event.pci_address, card->own.pci_address, PCI_ADDRESS_SIZE);
    text_format(event.text, sizeof event.text, "Xid %u%s%s", xid->code, info ? ": " : "",
                info ? info->description : "");
    add_event(monitor, &event, XID_FROM_NVML);
    monitor->on_reading(monitor->context);
}
