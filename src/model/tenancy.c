#include "model/tenancy.h"

#include "base/mem.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const division_names[] = {"whole", "utilization", "mig_size", "memory", "equal", NULL};

static bool may_be_one_container(const struct tenant *first, const struct tenant *second)
{
    return !first->container_name[0] || !second->container_name[0] ||
           strcmp(first->container_name, second->container_name) == 0;
}

struct tenancy *tenancy_list_add(struct tenancy_list *list, const struct tenant *tenant,
                                 int mig_instance)
{
    for (size_t i = 0; i < list->count; i++) {
        struct tenancy *tenancy = &list->items[i];
        if (tenancy->mig_instance == mig_instance && tenant_is_same(&tenancy->tenant, tenant) &&
            may_be_one_container(&tenancy->tenant, tenant)) {
            tenant_update(&tenancy->tenant, tenant);
            return tenancy;
        }
    }
    if (list->count == MAX_TENANCIES)
        return NULL;
    list->items = mem_resize(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count] = (struct tenancy){.tenant = *tenant, .mig_instance = mig_instance};
    return &list->items[list->count++];
}

void tenancy_list_free(struct tenancy_list *list)
{
    free(list->items);
    *list = (struct tenancy_list){0};
}

void tenancy_list_add_json(const struct tenancy_list *list, cJSON *card)
{
    cJSON *array = list->known ? cJSON_CreateArray() : cJSON_CreateNull();
    cJSON_AddItemToObject(card, "tenants", array);
    for (size_t i = 0; i < list->count; i++) {
        const struct tenancy *tenancy = &list->items[i];
        cJSON *entry = json_append_object(array);
        tenant_add_json(&tenancy->tenant, entry);
        mig_id_add_json(entry, "mig_instance", tenancy->mig_instance);
        cJSON_AddBoolToObject(entry, "allotted", tenancy->allotted);
        json_add_number(entry, "processes", tenancy->process_count);
        json_add_number(entry, "memory_bytes", tenancy->memory_bytes);
        json_add_measure(entry, "utilization_ratio", tenancy->utilization);
        json_add_measure(entry, "share_ratio", tenancy->share);
    }
    json_add_text(card, "divided_by", list->count ? division_names[list->division] : NULL);
}

void tenancy_list_from_json(struct tenancy_list *list, const cJSON *card)
{
    const cJSON *array = json_member(card, "tenants");
    list->known = cJSON_IsArray(array);
    if (!list->known)
        return;
    int division = text_find(division_names, json_text(card, "divided_by"));
    list->division = division < 0 ? DIVISION_WHOLE : (enum division)division;
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, array) {
        struct tenant tenant = tenant_from_json(entry);
        struct tenancy *tenancy =
            tenancy_list_add(list, &tenant, mig_id_from_json(entry, "mig_instance"));
        if (!tenancy)
            return;
        tenancy->allotted = cJSON_IsTrue(json_member(entry, "allotted"));
        tenancy->process_count = (unsigned)json_count(entry, "processes");
        tenancy->memory_bytes = json_number(entry, "memory_bytes");
        tenancy->utilization = json_number(entry, "utilization_ratio");
        tenancy->share = fmin(fmax(json_number(entry, "share_ratio"), 0), 1);
    }
}
