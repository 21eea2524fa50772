#include "model/mig.h"

#include "base/mem.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

struct mig_instance *mig_list_find(const struct mig_list *list, int id)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].id == id)
            return &list->items[i];
    return NULL;
}

struct mig_instance *mig_list_add(struct mig_list *list, int id)
{
    struct mig_instance *found = mig_list_find(list, id);
    if (found || id < 0 || list->count == MAX_MIG_INSTANCES)
        return found;
    list->items = mem_resize(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count] = (struct mig_instance){.id = id};
    return &list->items[list->count++];
}

void mig_list_free(struct mig_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        reading_free(&list->items[i].reading);
    free(list->items);
    *list = (struct mig_list){0};
}

double mig_slice_count(const struct mig_instance *instance)
{
    unsigned long count = instance ? strtoul(instance->profile, NULL, 10) : 0;
    return count ? (double)count : NAN;
}

bool mig_has_own(enum metric metric)
{
    return metric == METRIC_MEMORY_TOTAL || metric == METRIC_MEMORY_USED ||
           metric == METRIC_MEMORY_FREE || metric == METRIC_MEMORY_RESERVED ||
           metric == METRIC_ACTIVITY || metric == METRIC_PCIE_TRAFFIC;
}

cJSON *mig_list_to_json(const struct mig_list *list)
{
    cJSON *array = cJSON_CreateArray();
    for (size_t i = 0; i < list->count; i++) {
        cJSON *entry = json_append_object(array);
        mig_id_add_json(entry, "id", list->items[i].id);
        json_add_text(entry, "profile", list->items[i].profile);
        reading_to_json(&list->items[i].reading, entry, false);
    }
    return array;
}

void mig_list_from_json(struct mig_list *list, const cJSON *array)
{
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, array) {
        struct mig_instance *instance = mig_list_add(list, mig_id_from_json(entry, "id"));
        if (!instance)
            continue;
        json_copy_text(entry, "profile", instance->profile, sizeof instance->profile);
        reading_from_json(&instance->reading, entry);
    }
}

void mig_id_add_json(cJSON *object, const char *key, int id)
{
    json_add_number(object, key, id == NO_MIG_INSTANCE ? NAN : (double)id);
}

int mig_id_from_json(const cJSON *object, const char *key)
{
    double id = json_number(object, key);
    return id >= 0 && id <= INT_MAX ? (int)id : NO_MIG_INSTANCE;
}
