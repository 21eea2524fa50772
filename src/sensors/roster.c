#include "sensors/roster.h"

#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"
#include "model/division.h"
#include "sensors/cgroup.h"
#include "sensors/job_files.h"
#include "sensors/kubelet.h"
#include "sensors/pod_logs.h"
#include "sensors/report.h"
#include "sensors/user_names.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    REFRESH_PERIOD_MS = 5000
};

/* A process keeps the tenant that it was first seen with. A driver goes on listing one that is
 * exiting, when procfs no longer says whose it was. */
struct known_process {
    unsigned pid;
    struct tenant tenant;
    bool is_seen;     /* since the latest round began */
    int64_t retry_ms; /* for names that are missing */
    struct known_process *next;
};

struct roster {
    const struct sampler_options *options;
    struct known_process *processes;
    struct user_names user_names;
    struct kubelet kubelet;
    int64_t kubelet_due_ms;
};

struct roster *roster_new(const struct sampler_options *options)
{
    struct roster *roster = mem_alloc(sizeof *roster);
    roster->options = options;
    return roster;
}

static void forget_unseen(struct roster *roster)
{
    for (struct known_process **link = &roster->processes; *link;) {
        struct known_process *process = *link;
        if (process->is_seen) {
            process->is_seen = false;
            link = &process->next;
        } else {
            *link = process->next;
            free(process);
        }
    }
}

static void describe_trouble(const struct roster *roster, char out[MESSAGE_SIZE])
{
    const char *directory = roster->options->hpc_job_dir;
    if (roster->kubelet.trouble[0])
        memcpy(out, roster->kubelet.trouble, MESSAGE_SIZE);
    else if (directory[0] && !roster->options->processes)
        text_copy(out, MESSAGE_SIZE, "sensors.hpc_job_dir is not read: sensors.processes is off");
    else if (directory[0] && access(directory, X_OK) != 0)
        text_format(out, MESSAGE_SIZE, "the job files in %s cannot be read: %s", directory,
                    strerror(errno));
}

void roster_refresh(struct roster *roster, const struct look *look, struct round_summary *summary)
{
    if (look->kind == LOOK_FRESH ||
        (look->kind == LOOK_ROUND && look->now_ms >= roster->kubelet_due_ms)) {
        kubelet_refresh(&roster->kubelet, roster->options);
        roster->kubelet_due_ms =
            look->now_ms + report_period_ms(roster->options, REFRESH_PERIOD_MS);
    }
    if (look->kind == LOOK_ROUND) {
        forget_unseen(roster);
        describe_trouble(roster, summary->tenant_trouble);
    }
}

static void read_process(const struct sampler_options *options, unsigned pid, struct tenant *tenant)
{
    static const char uid_key[] = "\nUid:";
    char directory[PATH_MAX];
    char text[16384]; /* cgroup v1 has a dozen lines, each with a pod's long path */
    snprintf(directory, sizeof directory, "%s/%u", options->proc_root, pid);
    file_read(directory, "cgroup", text, sizeof text);
    cgroup_read_tenant(text, options->sysfs_root, options->proc_root, tenant);
    file_read(directory, "status", text, sizeof text);
    const char *uids = strstr(text, uid_key);
    if (uids) {
        tenant->has_uid = true;
        tenant->uid = (unsigned)strtoul(uids + strlen(uid_key), NULL, 10);
    }
}

static struct known_process *find_or_add(struct roster *roster, unsigned pid)
{
    for (struct known_process *process = roster->processes; process; process = process->next)
        if (process->pid == pid)
            return process;
    struct known_process *process = mem_alloc(sizeof *process);
    *process = (struct known_process){.pid = pid, .next = roster->processes};
    roster->processes = process;
    return process;
}

static void find_tenant(struct roster *roster, int64_t now_ms, struct process *process)
{
    struct known_process *known = find_or_add(roster, process->pid);
    struct tenant *tenant = &known->tenant;
    known->is_seen = true;
    if (now_ms >= known->retry_ms) {
        known->retry_ms = now_ms + report_period_ms(roster->options, REFRESH_PERIOD_MS);
        if (tenant_kind(tenant) == TENANT_UNKNOWN)
            read_process(roster->options, process->pid, tenant);
        if (!tenant->container_name[0])
            pod_logs_name_process(roster->options->pod_logs_root, tenant);
    }
    if (tenant->has_uid)
        user_names_find(&roster->user_names, tenant->uid, tenant->user);
    process->tenant = *tenant;
}

static void add_pods(const struct roster *roster, struct card_report *report)
{
    report->users.allotted = 0;
    for (size_t i = 0; i < roster->kubelet.device_count; i++) {
        const struct pod_device *device = &roster->kubelet.devices[i];
        int mig_instance = NO_MIG_INSTANCE;
        if (!device->is_current ||
            !kubelet_names_card(device->device_id, roster->options, report, &mig_instance))
            continue;
        report->users.allotted++;
        struct tenancy *tenancy =
            roster->options->processes
                ? tenancy_list_add(&report->tenancies, &device->tenant, mig_instance)
                : NULL;
        if (tenancy)
            tenancy->allotted = true;
    }
    if (!report->users.allotted && roster->kubelet.is_unknown)
        report->users.allotted = NAN;
}

void roster_complete(struct roster *roster, const struct look *look, struct card_report *report)
{
    const struct sampler_options *options = roster->options;
    if (look->kind == LOOK_WATCH)
        return;
    add_pods(roster, report);
    if (!options->processes || look->kind == LOOK_GUARD)
        return;
    /* The files go by NVML's index, which other cards do not have. */
    if (options->hpc_job_dir[0] && options->source == SOURCE_NVML)
        job_files_read(options->hpc_job_dir, report);
    for (size_t i = 0; i < report->processes.count; i++)
        find_tenant(roster, look->now_ms, &report->processes.items[i]);
    division_apply(report);
}
