#include "model/division.h"

#include <math.h>

/* A card and its processes are not measured at one moment, so a smaller difference is noise. */
static const double least_unexplained_utilization = 0.1;

/* NULL if there is none, or there are several. */
static struct tenancy *find_sole_allotment(const struct tenancy_list *list, int mig_instance)
{
    struct tenancy *found = NULL;
    for (size_t i = 0; i < list->count; i++) {
        if (!list->items[i].allotted || list->items[i].mig_instance != mig_instance)
            continue;
        if (found)
            return NULL;
        found = &list->items[i];
    }
    return found;
}

static struct tenancy *find_tenancy(struct tenancy_list *list, const struct process *process)
{
    enum tenant_kind kind = tenant_kind(&process->tenant);
    struct tenancy *allotment = find_sole_allotment(list, process->mig_instance);
    if (allotment && kind == TENANT_UNKNOWN)
        return allotment;
    /* Other schedulers, and Slurm without cgroups, leave no job in a process's cgroup. */
    if (allotment && allotment->tenant.slurm_job[0] &&
        (kind == TENANT_USER || kind == TENANT_CONTAINER)) {
        tenant_update(&allotment->tenant, &process->tenant);
        return allotment;
    }
    return tenancy_list_add(list, &process->tenant, process->mig_instance);
}

/* Returns the utilisation that the processes account for. */
static double add_processes(struct card_report *report)
{
    struct tenancy_list *list = &report->tenancies;
    for (size_t i = 0; i < list->count && !report->processes.known; i++) {
        list->items[i].memory_bytes = NAN;
        list->items[i].utilization = NAN;
    }
    double listed = 0;
    for (size_t i = 0; i < report->processes.count; i++) {
        const struct process *process = &report->processes.items[i];
        struct tenancy *tenancy = find_tenancy(list, process);
        if (!tenancy)
            continue;
        tenancy->process_count++;
        tenancy->memory_bytes += process->memory_bytes;
        tenancy->utilization += process->utilization;
        listed += fmax(process->utilization, 0);
    }
    return listed;
}

/* Otherwise the processes that we may see would be charged for the work of those that we may not.
 */
static void add_hidden_work(struct tenancy_list *list, double utilization)
{
    struct tenancy *tenancy =
        find_tenancy(list, &(struct process){.mig_instance = NO_MIG_INSTANCE});
    if (tenancy)
        tenancy->utilization += utilization;
}

static bool has_one_tenant(const struct tenancy_list *list)
{
    for (size_t i = 1; i < list->count; i++)
        if (!tenant_is_same(&list->items[i].tenant, &list->items[0].tenant))
            return false;
    return true;
}

static size_t count_in_instance(const struct tenancy_list *list, int mig_instance)
{
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        count += list->items[i].mig_instance == mig_instance;
    return count;
}

static double read_utilization(const struct card_report *report, int mig_instance)
{
    if (report->state == CARD_ASLEEP)
        return 0;
    const struct mig_instance *instance = mig_list_find(&report->mig_instances, mig_instance);
    return instance ? reading_get(&instance->reading, METRIC_ACTIVITY, "graphics")
                    : reading_get(&report->reading, METRIC_UTILIZATION, NULL);
}

/* The card's own figure is the better one, where there is only one tenancy to give it to. */
static void correct_utilization(struct card_report *report, double listed)
{
    struct tenancy_list *list = &report->tenancies;
    for (size_t i = 0; i < list->count; i++) {
        struct tenancy *tenancy = &list->items[i];
        double whole = read_utilization(report, tenancy->mig_instance);
        if (whole == 0 || (whole > 0 && count_in_instance(list, tenancy->mig_instance) == 1))
            tenancy->utilization = whole;
        else if (listed == 0 && whole >= least_unexplained_utilization)
            tenancy->utilization = NAN;
        else if (tenancy->utilization > 1)
            tenancy->utilization = 1;
    }
}

static double weigh(const struct card_report *report, const struct tenancy *tenancy,
                    enum division division)
{
    double slices = mig_slice_count(mig_list_find(&report->mig_instances, tenancy->mig_instance));
    switch (division) {
    case DIVISION_UTILIZATION:
        return tenancy->utilization * (tenancy->mig_instance == NO_MIG_INSTANCE ? 1 : slices);
    case DIVISION_MIG_SIZE:
        return slices / (double)count_in_instance(&report->tenancies, tenancy->mig_instance);
    case DIVISION_MEMORY:
        return tenancy->memory_bytes;
    default:
        return 1;
    }
}

/* False if the rule lacks a figure for any tenancy, or gives nothing to all of them. */
static bool divide_by(struct card_report *report, enum division division)
{
    struct tenancy_list *list = &report->tenancies;
    double total = 0;
    for (size_t i = 0; i < list->count; i++) {
        list->items[i].share = weigh(report, &list->items[i], division);
        total += list->items[i].share;
    }
    if (!(total > 0))
        return false;
    for (size_t i = 0; i < list->count; i++)
        list->items[i].share /= total;
    list->division = division;
    return true;
}

void division_apply(struct card_report *report)
{
    struct tenancy_list *list = &report->tenancies;
    list->known = report->processes.known || report->state == CARD_ASLEEP || list->count;
    double listed = add_processes(report);
    double unexplained = read_utilization(report, NO_MIG_INSTANCE) - listed;
    if (report->processes.is_partial && unexplained >= least_unexplained_utilization) {
        add_hidden_work(list, unexplained);
        listed += unexplained;
    }
    correct_utilization(report, listed);
    for (enum division division = DIVISION_UTILIZATION; division < DIVISION_COUNT; division++)
        if (divide_by(report, division))
            break;
    if (has_one_tenant(list))
        list->division = DIVISION_WHOLE;
}
