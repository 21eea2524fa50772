#include "http/metrics_tenants.h"

#include "base/mem.h"

#include <stdio.h>

static void add_processes(struct exposition *out, const struct card *cards, bool memory)
{
    for (const struct card *card = cards; card; card = card->next) {
        for (size_t i = 0; i < card->process_count; i++) {
            const struct process *process = &card->processes[i];
            const struct tenant *tenant = &process->tenant;
            char pid[16];
            snprintf(pid, sizeof pid, "%u", process->pid);
            prometheus_series(out,
                              LABELS("device", device_card(card->device)->id, "pid", pid, "name",
                                     process->name, "container_id", tenant->container_id,
                                     "slurm_job", tenant->slurm_job, "pod", tenant->pod,
                                     "namespace", tenant->pod_namespace, "container",
                                     tenant->container_name, "user", tenant->user),
                              memory ? process->memory_bytes : process->utilization);
        }
    }
}

const char *metrics_user_label(const struct tenant *tenant)
{
    return tenant_kind(tenant) == TENANT_POD ? "" : tenant->user;
}

static double share_of(const struct tenancy *tenancy)
{
    return tenancy->share;
}

static double utilization_of(const struct tenancy *tenancy)
{
    return tenancy->utilization;
}

static double memory_of(const struct tenancy *tenancy)
{
    return tenancy->memory_bytes;
}

static void add_tenancy(struct exposition *out, const struct card *card,
                        const struct tenancy *tenancy, double value)
{
    const struct tenant *tenant = &tenancy->tenant;
    char name[TENANT_NAME_SIZE];
    char instance[16] = "";
    tenant_name(tenant, name);
    if (tenancy->mig_instance != NO_MIG_INSTANCE)
        snprintf(instance, sizeof instance, "%d", tenancy->mig_instance);
    /* A pod that is started again under its name differs from the last only in its UID. */
    prometheus_series(out,
                      LABELS("device", device_card(card->device)->id, "mig_instance", instance,
                             "tenant", name, "slurm_job", tenant->slurm_job, "pod", tenant->pod,
                             "namespace", tenant->pod_namespace, "pod_uid", tenant->pod_uid,
                             "container", tenant->container_name, "container_id",
                             tenant_kind(tenant) == TENANT_CONTAINER ? tenant->container_id : "",
                             "user", metrics_user_label(tenant)),
                      value);
}

void metrics_add_tenants(struct exposition *out, const struct card *cards)
{
    static const struct {
        const char *name;
        const char *help;
        double (*read)(const struct tenancy *tenancy);
    } families[] = {
        {"clvitals_tenant_share_ratio", "Share of a card's power that is charged to a tenant.",
         share_of},
        {"clvitals_tenant_utilization_ratio", "Share of time that a tenant kept a card busy.",
         utilization_of},
        {"clvitals_tenant_memory_bytes", "A tenant's memory on a card.", memory_of},
    };
    prometheus_family(out, "clvitals_process_memory_bytes", "gauge",
                      "A process's memory on a card.");
    add_processes(out, cards, true);
    prometheus_family(out, "clvitals_process_utilization_ratio", "gauge",
                      "Share of time that a process kept a card busy.");
    add_processes(out, cards, false);
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        prometheus_family(out, families[i].name, "gauge", families[i].help);
        for (const struct card *card = cards; card; card = card->next)
            for (size_t j = 0; j < card->tenancies.count; j++)
                add_tenancy(out, card, &card->tenancies.items[j],
                            families[i].read(&card->tenancies.items[j]));
    }
}
