#include "http/metrics_dcgm.h"

#include "base/mem.h"
#include "base/text.h"
#include "http/metrics_tenants.h"
#include "model/xid.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What one series of each name is about. As in dcgm-exporter, that is a card or else each of its
 * MIG instances, and once for each tenant. */
struct target {
    const struct card *card;
    const struct mig_instance *instance; /* or NULL */
    const struct tenant *tenant;
    char index[16];
    char node[24];
    char uuid[UUID_SIZE + 4];
    char bus[PCI_ADDRESS_SIZE + 8];
    char instance_id[16];
};

struct targets {
    struct target *items;
    size_t count;
    char host[HOST_NAME_MAX + 1];
};

static struct target describe(const struct card *card, const struct mig_instance *instance)
{
    struct target target = {.card = card, .instance = instance};
    snprintf(target.index, sizeof target.index, "%u", card->index);
    snprintf(target.node, sizeof target.node, "nvidia%u", card->minor);
    snprintf(target.uuid, sizeof target.uuid, "%s%s", card->own.uuid[0] ? "GPU-" : "",
             card->own.uuid);
    /* Upper case, with a domain of eight digits. */
    const char *address = card->own.pci_address;
    snprintf(target.bus, sizeof target.bus, "%.*s%s", 8 - (int)strcspn(address, ":"), "00000000",
             address);
    for (char *at = target.bus; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    if (instance)
        snprintf(target.instance_id, sizeof target.instance_id, "%d", instance->id);
    return target;
}

static bool have_same_labels(const struct tenant *first, const struct tenant *second)
{
    return strcmp(first->pod, second->pod) == 0 &&
           strcmp(first->pod_namespace, second->pod_namespace) == 0 &&
           strcmp(first->container_name, second->container_name) == 0 &&
           strcmp(first->slurm_job, second->slurm_job) == 0 &&
           strcmp(metrics_user_label(first), metrics_user_label(second)) == 0;
}

/* Unless one from position `first` on has its labels, since no series may appear twice. */
static void add_once(struct targets *targets, size_t first, struct target target,
                     const struct tenant *tenant)
{
    for (size_t i = first; i < targets->count; i++)
        if (have_same_labels(targets->items[i].tenant, tenant))
            return;
    target.tenant = tenant;
    targets->items = mem_resize(targets->items, targets->count + 1, sizeof target);
    targets->items[targets->count++] = target;
}

static void add_targets(struct targets *targets, const struct card *card,
                        const struct mig_instance *instance)
{
    static const struct tenant nobody;
    struct target target = describe(card, instance);
    size_t first = targets->count;
    for (size_t i = 0; i < card->tenancies.count; i++) {
        const struct tenancy *tenancy = &card->tenancies.items[i];
        if (!instance || tenancy->mig_instance == instance->id)
            add_once(targets, first, target, &tenancy->tenant);
    }
    if (targets->count == first)
        add_once(targets, first, target, &nobody);
}

static const char *describe_xid(unsigned code)
{
    const struct xid_info *info = xid_find(code);
    if (info)
        return info->description;
    return code == 0 ? "No Error" : "Unknown Error";
}

static void add_series(struct exposition *out, const struct target *target, const char *host,
                       enum metric metric, const struct dcgm_alias *alias)
{
    const struct card *card = target->card;
    const struct tenant *tenant = target->tenant;
    const struct reading *reading =
        target->instance && mig_has_own(metric) ? &target->instance->reading : &card->reading;
    double value = reading_get(reading, metric, alias->label) * alias->factor;
    if (isnan(value))
        return;
    char xid_code[16] = "";
    const char *xid_message = "";
    if (metric == METRIC_XID_LAST) {
        unsigned code = (unsigned)fmin(value, UINT_MAX);
        snprintf(xid_code, sizeof xid_code, "%u", code);
        xid_message = describe_xid(code);
    }
    /* dcgm-exporter's releases spell the host's label in two ways. What it scales is whole. */
    prometheus_series(out,
                      LABELS("gpu", target->index, "UUID", target->uuid, "pci_bus_id", target->bus,
                             "device", target->node, "modelName", card->own.name, "GPU_I_PROFILE",
                             target->instance ? target->instance->profile : "", "GPU_I_ID",
                             target->instance_id, "Hostname", host, "hostname", host,
                             "DCGM_FI_DRIVER_VERSION", card->own.driver_version, "container",
                             tenant->container_name, "namespace", tenant->pod_namespace, "pod",
                             tenant->pod, "hpc_job", tenant->slurm_job, "slurm_job",
                             tenant->slurm_job, "user", metrics_user_label(tenant), "err_code",
                             xid_code, "err_msg", xid_message),
                      alias->factor == 1 ? value : floor(value + 1e-6));
}

void metrics_add_dcgm(struct exposition *out, const struct card *cards)
{
    struct targets targets = {0};
    gethostname(targets.host, sizeof targets.host - 1);
    text_copy(targets.host, sizeof targets.host, targets.host);
    for (const struct card *card = cards; card; card = card->next) {
        if (card->source == SOURCE_NVML && !card->mig_instances.count)
            add_targets(&targets, card, NULL);
        for (size_t i = 0; i < card->mig_instances.count; i++)
            add_targets(&targets, card, &card->mig_instances.items[i]);
    }
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        const struct metric_info *info = &metric_table[metric];
        for (const struct dcgm_alias *alias = info->dcgm; alias && alias->name; alias++) {
            char help[128];
            snprintf(help, sizeof help, "dcgm-exporter's name and unit for clvitals_device_%s.",
                     info->name);
            prometheus_family(out, alias->name, alias->counter ? "counter" : "gauge", help);
            for (size_t i = 0; i < targets.count; i++)
                add_series(out, &targets.items[i], targets.host, metric, alias);
        }
    }
    free(targets.items);
}
