#include "model/card_report.h"

#include "base/mem.h"

#include <stdlib.h>

const char *const card_state_names[] = {"down", "up", "asleep", "paused", NULL};
const char *const card_failure_names[] = {"none", "lost", "reset_required", "unreadable", NULL};

void process_list_add(struct process_list *list, const struct process *process)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].pid == process->pid)
            return;
    if (list->count == MAX_PROCESSES)
        return;
    list->items = mem_resize(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count++] = *process;
}

void process_list_free(struct process_list *list)
{
    free(list->items);
    *list = (struct process_list){0};
}

cJSON *process_list_to_json(const struct process_list *list)
{
    if (!list->known)
        return cJSON_CreateNull();
    cJSON *array = cJSON_CreateArray();
    for (size_t i = 0; i < list->count; i++) {
        const struct process *process = &list->items[i];
        cJSON *entry = json_append_object(array);
        json_add_number(entry, "pid", process->pid);
        json_add_text(entry, "name", process->name);
        json_add_number(entry, "memory_bytes", process->memory_bytes);
        json_add_measure(entry, "utilization_ratio", process->utilization);
        mig_id_add_json(entry, "mig_instance", process->mig_instance);
        tenant_add_json(&process->tenant, entry);
    }
    return array;
}

void process_list_from_json(struct process_list *list, const cJSON *array)
{
    list->known = cJSON_IsArray(array);
    if (!list->known)
        return;
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, array) {
        struct process process = {.pid = (unsigned)json_count(entry, "pid"),
                                  .tenant = tenant_from_json(entry),
                                  .mig_instance = mig_id_from_json(entry, "mig_instance"),
                                  .memory_bytes = json_number(entry, "memory_bytes"),
                                  .utilization = json_number(entry, "utilization_ratio")};
        json_copy_text(entry, "name", process.name, sizeof process.name);
        process_list_add(list, &process);
    }
}

void card_report_free(struct card_report *report)
{
    reading_free(&report->reading);
    process_list_free(&report->processes);
    tenancy_list_free(&report->tenancies);
    mig_list_free(&report->mig_instances);
}
