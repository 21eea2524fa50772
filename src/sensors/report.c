#include "sensors/report.h"

#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    CONTAINER_ID_DIGITS = 64
};

struct card_report report_new(const struct look *look, const char *key)
{
    struct card_report report = {
        .state = CARD_DOWN, .look = look->number, .users = {.computing = NAN, .drawing = NAN}};
    text_copy(report.key, sizeof report.key, key);
    return report;
}

/* Docker, containerd, CRI-O and Podman all put the id in the path. The last is innermost. */
static void find_container(struct process *process, const char *groups)
{
    for (const char *at = groups; *at;) {
        size_t length = strspn(at, "0123456789abcdef");
        if (length == CONTAINER_ID_DIGITS)
            text_copy(process->container, CONTAINER_ID_DIGITS + 1, at);
        at += length ? length : 1;
    }
}

static void find_slurm_job(struct process *process, const char *groups)
{
    const char *slurm = strstr(groups, "slurm");
    const char *job = slurm ? strstr(slurm, "/job_") : NULL;
    if (!job)
        return;
    job += strlen("/job_");
    text_format(process->slurm_job, ID_SIZE, "%.*s", (int)strspn(job, "0123456789"), job);
}

void report_add_process(struct card_report *report, const char *proc_root, unsigned pid,
                        double memory_bytes, double utilization)
{
    struct process process = {.pid = pid, .memory_bytes = memory_bytes, .utilization = utilization};
    char directory[PATH_MAX];
    char text[4096];
    snprintf(directory, sizeof directory, "%s/%u", proc_root, pid);
    file_read(directory, "comm", text, ID_SIZE);
    text_copy(process.name, sizeof process.name, text);
    file_read(directory, "cgroup", text, sizeof text);
    find_container(&process, text);
    find_slurm_job(&process, text);
    process_list_add(&report->processes, &process);
}

void report_send(struct card_report *report, const struct look *look)
{
    if (report->state != CARD_UP)
        reading_free(&report->reading);
    if (look->kind == LOOK_GUARD) {
        struct computing_count computing = {.count = report->users.computing};
        memcpy(computing.key, report->key, ID_SIZE);
        parent_send(protocol_encode_computing(&computing));
    } else if (look->kind == LOOK_WATCH) {
        parent_send(protocol_encode_conditions(report));
    } else {
        parent_send(protocol_encode_card(report));
    }
    card_report_free(report);
}

_Noreturn void report_failure(const struct error *error)
{
    parent_send(protocol_encode_failure(error->message));
    parent_leave();
}

int64_t report_period_ms(const struct sampler_options *options, int64_t period_ms)
{
    return period_ms * MIN(options->interval_ms, 1000) / 1000;
}
