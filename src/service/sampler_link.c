#include "service/sampler_link.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "service/monitor_parts.h"

#include <math.h>
#include <string.h>

enum {
    XID_PAIRING_MS = 10000, /* how long one origin may lag behind the other */
    HUNG_AFTER_MS = 10000,  /* beyond the readings' expiry */
    FIRST_ROUND_MS = 60000, /* a driver may take seconds to bring up each card */
    FIRST_RETRY_MS = 250,
    LONGEST_RETRY_MS = 30000,
};

static int64_t interval_ms(const struct monitor *monitor)
{
    return (int64_t)(monitor->settings->sensor_interval_s * 1000);
}

int64_t sampler_link_lifetime_ms(const struct monitor *monitor)
{
    return 2 * interval_ms(monitor) + 2000;
}

static void set_trouble(struct sampler_link *link, const char *trouble)
{
    bool changed = !link->settled || strcmp(link->trouble, trouble) != 0;
    link->settled = true;
    text_copy(link->trouble, sizeof link->trouble, trouble);
    if (changed)
        link->monitor->on_inventory_change(link->monitor->context);
}

static void set_computing(struct monitor *monitor, struct card *card, double count)
{
    bool same = count == card->computing_now || (isnan(count) && isnan(card->computing_now));
    card->computing_now = count;
    if (!same)
        monitor->on_reading(monitor->context);
}

static void on_card(void *context, const cJSON *message)
{
    struct sampler_link *link = context;
    struct monitor *monitor = link->monitor;
    struct card_report report = protocol_decode_card(message);
    if (report.look)
        monitor_read_log(monitor);
    if (monitor_take_report(link, &report))
        monitor->on_inventory_change(monitor->context);
    if (report.look)
        monitor->on_reading(monitor->context);
    card_report_free(&report);
}

static void on_conditions(void *context, const cJSON *message)
{
    struct sampler_link *link = context;
    struct card_report report = protocol_decode_conditions(message);
    struct card *card = monitor_find_card(link->monitor, report.key);
    if (card)
        conditions_add(&card->conditions, &report.reading, clock_now_s());
    card_report_free(&report);
}

static void on_computing(void *context, const cJSON *message)
{
    struct sampler_link *link = context;
    struct computing_count computing = protocol_decode_computing(message);
    struct card *card = monitor_find_card(link->monitor, computing.key);
    if (card && card->guarded)
        set_computing(link->monitor, card, computing.count);
}

static void on_xid(void *context, const cJSON *message)
{
    struct sampler_link *link = context;
    struct xid_notice xid = protocol_decode_xid(message);
    link->xid_ms = clock_now_ms();
    monitor_take_nvml_xid(link->monitor, &xid);
}

static void on_round(void *context, const cJSON *message)
{
    struct sampler_link *link = context;
    struct monitor *monitor = link->monitor;
    struct round_summary summary = protocol_decode_round(message);
    bool changed = monitor_mark_unheard(link) || link->unopened_count != summary.unopened_count ||
                   link->refused_count != summary.refused_count ||
                   strcmp(link->tenant_trouble, summary.tenant_trouble) != 0;
    /* NVML had no Xid left in this round, so it will not give those from before the last one. */
    if (link->source == SOURCE_NVML && link->xid_ms < link->round_ms)
        xid_tally_stop_pairing(&monitor->xids, link->round_ms - XID_PAIRING_MS);
    link->rounds++;
    link->succeeded = true;
    link->failures = 0;
    link->unopened_count = summary.unopened_count;
    link->refused_count = summary.refused_count;
    memcpy(link->tenant_trouble, summary.tenant_trouble, sizeof link->tenant_trouble);
    link->round_ms = clock_now_ms();
    link->duration_s = summary.duration_s;
    set_trouble(link, summary.trouble);
    if (changed)
        monitor->on_inventory_change(monitor->context);
    monitor->on_reading(monitor->context);
}

static void on_failed(void *context, const cJSON *message)
{
    struct sampler_link *link = context;
    child_stop(link->sampler);
    set_trouble(link, protocol_decode_failure(message));
}

static bool on_message(void *context, const cJSON *message)
{
    static message_handler *const handlers[SAMPLER_REPLY_COUNT] = {
        [SAMPLER_CARD] = on_card,           [SAMPLER_CONDITIONS] = on_conditions,
        [SAMPLER_COMPUTING] = on_computing, [SAMPLER_XID] = on_xid,
        [SAMPLER_ROUND] = on_round,         [SAMPLER_FAILED] = on_failed,
    };
    struct sampler_link *link = context;
    child_set_deadline(link->sampler, sampler_link_lifetime_ms(link->monitor) + HUNG_AFTER_MS);
    return message_dispatch(sampler_reply_names, handlers, link, message);
}

static void on_wedged(void *context, const struct child_end *end)
{
    struct sampler_link *link = context;
    link->succeeded = false;
    for (struct card *card = link->monitor->cards; card; card = card->next)
        if (card->source == link->source)
            card->computing_now = NAN;
    if (!end->asked) {
        char trouble[MESSAGE_SIZE];
        text_format(trouble, sizeof trouble, "the sampler process %s", end->reason);
        set_trouble(link, trouble);
    }
    link->monitor->on_inventory_change(link->monitor->context);
    link->monitor->on_reading(link->monitor->context);
}

static void retry_later(struct sampler_link *link)
{
    int64_t delay_ms = (int64_t)FIRST_RETRY_MS << MIN(link->failures, 16);
    link->failures++;
    loop_start_timer(link->monitor->loop, &link->retry, MIN(delay_ms, LONGEST_RETRY_MS));
}

static void on_exit_of_sampler(void *context, const struct child_end *end)
{
    struct sampler_link *link = context;
    link->sampler = NULL;
    retry_later(link);
    on_wedged(link, end);
}

bool sampler_link_send(struct sampler_link *link, enum sampler_order type, const struct card *card,
                       struct card_order order)
{
    if (!link->sampler || child_is_ending(link->sampler))
        return false;
    memcpy(order.key, card->key, sizeof order.key);
    child_send(link->sampler, protocol_encode_order(type, &order));
    return true;
}

static void repeat_standing_orders(struct sampler_link *link)
{
    for (const struct card *card = link->monitor->cards; card; card = card->next) {
        if (card->source == link->source && card->conditions.recording)
            sampler_link_send(link, SAMPLER_WATCH, card, (struct card_order){.on = true});
        if (card->source == link->source && card->guarded)
            sampler_link_send(link, SAMPLER_GUARD, card, (struct card_order){.on = true});
    }
}

void sampler_link_start(void *context)
{
    static const struct child_handlers handlers = {
        .on_message = on_message, .on_wedged = on_wedged, .on_exit = on_exit_of_sampler};
    struct sampler_link *link = context;
    struct monitor *monitor = link->monitor;
    if (!link->wanted || link->sampler || monitor->stopped || monitor->pause.running)
        return;
    struct error error;
    link->sampler = child_spawn(monitor->loop, "sampler", NULL, &handlers, link, &error);
    if (!link->sampler) {
        retry_later(link);
        set_trouble(link, error.message);
        return;
    }
    struct sampler_options options = {
        .source = link->source,
        .interval_ms = interval_ms(monitor),
        .sysfs_root = monitor->settings->sysfs_root,
        .proc_root = monitor->settings->proc_root,
        .pod_logs_root = monitor->settings->pod_logs_root,
        .kubelet_checkpoint = monitor->settings->kubelet_checkpoint,
        .hpc_job_dir = monitor->settings->hpc_job_dir,
        .processes = monitor->settings->processes,
        /* What a card lacks is logged by the daemon's first sampler that gets as far as a round. */
        .log = monitor->settings->owner_kind == OWNER_DAEMON && !link->round_ms,
    };
    child_send(link->sampler, protocol_encode_start(&options));
    child_set_deadline(link->sampler, FIRST_ROUND_MS);
    link->rounds++; /* what the last sampler said in an unfinished round is not this one's word */
    repeat_standing_orders(link);
    if (link->source == SOURCE_NVML) {
        /* NVML tells a new process nothing of earlier Xids. */
        monitor_read_log(monitor);
        xid_tally_stop_pairing(&monitor->xids, clock_now_ms());
    }
}
