#include "http/metrics_sensors.h"

#include "http/metrics_dcgm.h"
#include "http/metrics_tenants.h"

#include <stdio.h>

static const char *id_of(const struct card *card)
{
    return device_card(card->device)->id;
}

static void add_sources(struct exposition *out, const struct monitor *monitor)
{
    prometheus_family(out, "clvitals_sensors_paused", "gauge", "1 while the sensors are paused.");
    prometheus_series(out, NULL, monitor->pause.running);
    prometheus_family(out, "clvitals_source_success", "gauge",
                      "1 if a sensor source's latest round worked and is not stale.");
    for (enum source_id i = 0; i < SOURCE_COUNT && !monitor->pause.running; i++)
        if (monitor->links[i].settled)
            prometheus_series(out, LABELS("source", monitor_source_name(i)),
                              monitor->links[i].succeeded);
    if (monitor->log_state != LOG_UNUSED)
        prometheus_series(out, LABELS("source", kernel_log_name), monitor->log.is_open);
    prometheus_family(out, "clvitals_source_duration_seconds", "gauge",
                      "How long a sensor source's latest round took.");
    for (enum source_id i = 0; i < SOURCE_COUNT; i++)
        prometheus_series(out, LABELS("source", monitor_source_name(i)),
                          monitor->links[i].duration_s);
}

static void add_states(struct exposition *out, const struct card *cards)
{
    prometheus_family(
        out, "clvitals_device_up", "gauge",
        "1 if the card answers or sleeps; 0 if it has failed or its readings expired.");
    for (const struct card *card = cards; card; card = card->next)
        prometheus_series(out, LABELS("device", id_of(card)), card_up(card));
    prometheus_family(out, "clvitals_device_asleep", "gauge",
                      "1 if the card is runtime-suspended, and so left alone.");
    for (const struct card *card = cards; card; card = card->next)
        if (card_up(card) > 0)
            prometheus_series(out, LABELS("device", id_of(card)), card->state == CARD_ASLEEP);
}

static void add_metric(struct exposition *out, const struct card *cards, enum metric metric)
{
    const struct metric_info *info = &metric_table[metric];
    char name[96];
    snprintf(name, sizeof name, "clvitals_device_%s", info->name);
    prometheus_family(out, name, metric_type(metric), info->help);
    for (const struct card *card = cards; card; card = card->next) {
        const struct reading *reading = &card->reading;
        for (size_t at = reading_start(reading, metric);
             at < reading->count && reading->values[at].metric == metric; at++)
            prometheus_series(out,
                              LABELS("device", id_of(card), info->label, reading->values[at].label),
                              reading->values[at].number);
    }
}

void metrics_add_sensors(struct exposition *out, const struct monitor *monitor)
{
    add_sources(out, monitor);
    add_states(out, monitor->cards);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        add_metric(out, monitor->cards, metric);
    metrics_add_tenants(out, monitor->cards);
    if (monitor->settings->dcgm_names)
        metrics_add_dcgm(out, monitor->cards);
}
