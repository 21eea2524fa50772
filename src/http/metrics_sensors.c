#include "http/metrics_sensors.h"

#include "base/text.h"
#include "model/xid.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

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

static void add_processes(struct exposition *out, const struct card *cards, bool memory)
{
    if (memory)
        prometheus_family(out, "clvitals_process_memory_bytes", "gauge",
                          "A process's memory on a card.");
    else
        prometheus_family(out, "clvitals_process_utilization_ratio", "gauge",
                          "Share of time that a process kept a card busy.");
    for (const struct card *card = cards; card; card = card->next) {
        for (size_t i = 0; i < card->process_count; i++) {
            const struct process *process = &card->processes[i];
            char pid[16];
            snprintf(pid, sizeof pid, "%u", process->pid);
            prometheus_series(out,
                              LABELS("device", id_of(card), "pid", pid, "name", process->name,
                                     "container_id", process->container, "slurm_job",
                                     process->slurm_job),
                              memory ? process->memory_bytes : process->utilization);
        }
    }
}

static const char *describe_xid(unsigned code)
{
    const struct xid_info *info = xid_find(code);
    if (info)
        return info->description;
    return code == 0 ? "No Error" : "Unknown Error";
}

static void add_dcgm_series(struct exposition *out, const struct card *card, const char *host,
                            enum metric metric, double value)
{
    char xid_code[16] = "";
    const char *xid_message = "";
    if (metric == METRIC_XID_LAST) {
        unsigned code = (unsigned)fmin(value, UINT_MAX);
        snprintf(xid_code, sizeof xid_code, "%u", code);
        xid_message = describe_xid(code);
    }
    char index[16];
    char node[24];
    char uuid[UUID_SIZE + 4];
    char bus[PCI_ADDRESS_SIZE + 8];
    snprintf(index, sizeof index, "%u", card->index);
    snprintf(node, sizeof node, "nvidia%u", card->minor);
    snprintf(uuid, sizeof uuid, "%s%s", card->own.uuid[0] ? "GPU-" : "", card->own.uuid);
    /* Upper case, with a domain of eight digits. */
    const char *address = card->own.pci_address;
    snprintf(bus, sizeof bus, "%.*s%s", 8 - (int)strcspn(address, ":"), "00000000", address);
    for (char *at = bus; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    /* dcgm-exporter's releases spell the host's label in two ways. */
    prometheus_series(out,
                      LABELS("gpu", index, "UUID", uuid, "pci_bus_id", bus, "device", node,
                             "modelName", card->own.name, "Hostname", host, "hostname", host,
                             "DCGM_FI_DRIVER_VERSION", card->own.driver_version, "err_code",
                             xid_code, "err_msg", xid_message),
                      value);
}

static void add_dcgm(struct exposition *out, const struct card *cards)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    text_copy(host, sizeof host, host);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        const struct metric_info *info = &metric_table[metric];
        for (const struct dcgm_alias *alias = info->dcgm; alias && alias->name; alias++) {
            char help[128];
            snprintf(help, sizeof help, "dcgm-exporter's name and unit for clvitals_device_%s.",
                     info->name);
            prometheus_family(out, alias->name, alias->counter ? "counter" : "gauge", help);
            for (const struct card *card = cards; card; card = card->next) {
                double value = reading_get(&card->reading, metric, alias->label) * alias->factor;
                if (card->source == SOURCE_NVML && !isnan(value))
                    /* What it scales is whole. */
                    add_dcgm_series(out, card, host, metric,
                                    alias->factor == 1 ? value : floor(value + 1e-6));
            }
        }
    }
}

void metrics_add_sensors(struct exposition *out, const struct monitor *monitor)
{
    add_sources(out, monitor);
    add_states(out, monitor->cards);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        add_metric(out, monitor->cards, metric);
    add_processes(out, monitor->cards, true);
    add_processes(out, monitor->cards, false);
    if (monitor->settings->dcgm_names)
        add_dcgm(out, monitor->cards);
}
