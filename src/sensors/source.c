#include "sensors/source.h"

#include "base/file.h"
#include "base/text.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

cJSON *report_new(const struct order *order, const char *key, enum card_state state,
                  const struct reading *reading)
{
    cJSON *report = message_new("card");
    json_add_clean_text(report, "key", key);
    json_add_text(report, "state", card_state_names[state]);
    if (order->look == LOOK_CHECK)
        json_add_number(report, "check", order->check);
    cJSON_AddBoolToObject(report, "watch", order->look == LOOK_WATCH);
    if (state == CARD_UP)
        reading_to_json(reading, cJSON_AddObjectToObject(report, "values"), false);
    return report;
}

void report_describe(cJSON *report, const cJSON *description)
{
    for (const cJSON *item = description->child; item; item = item->next)
        cJSON_AddItemToObject(report, item->string, cJSON_Duplicate(item, false));
}

_Noreturn void source_fail(const struct error *error)
{
    cJSON *message = message_new("failed");
    json_add_text(message, "message", error->message);
    parent_send(message);
    parent_leave();
}

/* Docker, containerd, CRI-O and Podman all put 64 hex digits in the path. The last is innermost. */
static void add_container(cJSON *entry, const char *groups)
{
    char id[65] = "";
    for (const char *at = groups; *at;) {
        size_t length = strspn(at, "0123456789abcdef");
        if (length == 64)
            text_copy(id, sizeof id, at);
        at += length ? length : 1;
    }
    json_add_text(entry, "container", id);
}

static void add_slurm_job(cJSON *entry, const char *groups)
{
    char id[ID_SIZE] = "";
    const char *slurm = strstr(groups, "slurm");
    const char *job = slurm ? strstr(slurm, "/job_") : NULL;
    if (job)
        text_format(id, sizeof id, "%.*s", (int)strspn(job + 5, "0123456789"), job + 5);
    json_add_text(entry, "slurm_job", id);
}

void report_process(cJSON *list, const char *proc_root, unsigned pid, double memory_bytes,
                    double utilization)
{
    char directory[PATH_MAX];
    char text[4096];
    snprintf(directory, sizeof directory, "%s/%u", proc_root, pid);
    cJSON *entry = json_append_object(list);
    json_add_number(entry, "pid", pid);
    json_add_number(entry, "memory_bytes", memory_bytes);
    json_add_number(entry, "utilization_ratio", utilization);
    file_read(directory, "comm", text, ID_SIZE);
    json_add_clean_text(entry, "name", text);
    file_read(directory, "cgroup", text, sizeof text);
    add_container(entry, text);
    add_slurm_job(entry, text);
}

bool source_is_asleep(const char *directory)
{
    char status[32];
    return file_read(directory, "power/runtime_status", status, sizeof status) &&
           text_starts_with(status, "suspend");
}
