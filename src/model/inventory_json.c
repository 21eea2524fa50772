#include "model/inventory_json.h"

#include "base/mem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void add_properties(cJSON *entry, const struct properties *properties)
{
    cJSON_AddRawToObject(entry, "properties", properties->values ? properties->values : "{}");
    cJSON_AddRawToObject(entry, "property_errors", properties->errors ? properties->errors : "{}");
}

static cJSON *list_extensions(const struct platform *platform)
{
    cJSON *properties = cJSON_Parse(platform->properties.values);
    char *words = mem_strdup(json_text(properties, "CL_PLATFORM_EXTENSIONS"));
    cJSON *list = cJSON_CreateArray();
    char *rest = NULL;
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        cJSON_AddItemToArray(list, cJSON_CreateString(word));
    free(words);
    cJSON_Delete(properties);
    return list;
}

/* The ids of a platform's devices: those listed under a type, or with `indices`, those in it. */
static cJSON *list_ids(const struct inventory *inventory, const struct platform *platform,
                       enum device_type type, const cJSON *indices)
{
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; i < inventory->device_count; i++) {
        const struct device *device = inventory->devices[i];
        bool listed = !indices && device->listed_as >> type & 1;
        const cJSON *index = NULL;
        cJSON_ArrayForEach (index, indices)
            listed |= cJSON_GetNumberValue(index) == device->index;
        if (device->platform == platform && listed)
            cJSON_AddItemToArray(list, cJSON_CreateString(device->id));
    }
    return list;
}

static void add_contexts(cJSON *entry, const struct inventory *inventory,
                         const struct platform *platform)
{
    cJSON *contexts = cJSON_AddObjectToObject(entry, "contexts");
    for (enum device_type type = 0; type < DEVICE_TYPE_COUNT; type++) {
        const cJSON *tried = json_member(platform->contexts, device_type_names[type]);
        const cJSON *indices = json_member(tried, "devices");
        cJSON *context = cJSON_AddObjectToObject(contexts, device_type_names[type]);
        cJSON_AddItemToObject(context, "devices",
                              indices ? list_ids(inventory, platform, type, indices)
                                      : cJSON_CreateArray());
        json_add_text(context, "error", json_text(tried, "error"));
    }
}

cJSON *platform_to_json(const struct inventory *inventory, const struct platform *platform,
                        bool full)
{
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "id", platform->id);
    json_add_text(entry, "name", platform->name);
    json_add_text(entry, "vendor", platform->vendor);
    json_add_text(entry, "version", platform->version);
    json_add_text(entry, "profile", platform->profile);
    cJSON_AddItemToObject(entry, "extensions", list_extensions(platform));
    cJSON_AddBoolToObject(entry, "default", platform->is_default);
    cJSON_AddItemToObject(entry, "devices", list_ids(inventory, platform, DEVICE_ALL, NULL));
    cJSON *by_type = cJSON_AddObjectToObject(entry, "devices_by_type");
    for (enum device_type type = 0; type < DEVICE_TYPE_COUNT; type++)
        cJSON_AddItemToObject(by_type, device_type_names[type],
                              list_ids(inventory, platform, type, NULL));
    if (platform->contexts)
        add_contexts(entry, inventory, platform);
    if (full)
        add_properties(entry, &platform->properties);
    return entry;
}

static void add_support(cJSON *entry, const char *key, const struct device *device, bool supported)
{
    cJSON_AddItemToObject(entry, key,
                          device->platform ? cJSON_CreateBool(supported) : cJSON_CreateNull());
}

cJSON *device_to_json(const struct device *device, bool full)
{
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "id", device->id);
    json_add_text(entry, "platform_id", device->platform ? device->platform->id : NULL);
    json_add_text(entry, "name", device->name);
    json_add_text(entry, "vendor", device->vendor);
    json_add_text(entry, "type", device_type_names[device->type]);
    cJSON_AddBoolToObject(entry, "default", device->is_default);
    json_add_text(entry, "version", device->version);
    json_add_text(entry, "driver_version", device->driver_version);
    json_add_number(entry, "compute_units", device->compute_units);
    json_add_number(entry, "max_clock_mhz", device->max_clock_mhz);
    json_add_number(entry, "global_memory_bytes", device->global_memory_bytes);
    json_add_number(entry, "local_memory_bytes", device->local_memory_bytes);
    json_add_number(entry, "constant_memory_bytes", device->constant_memory_bytes);
    json_add_number(entry, "max_alloc_bytes", device->max_alloc_bytes);
    json_add_number(entry, "max_work_group_size", device->max_work_group_size);
    cJSON_AddItemToObject(entry, "max_work_item_sizes",
                          device->dimensions ? cJSON_CreateDoubleArray(device->max_work_item_sizes,
                                                                       (int)device->dimensions)
                                             : cJSON_CreateNull());
    add_support(entry, "fp16", device, device->fp16);
    add_support(entry, "fp64", device, device->fp64);
    json_add_text(entry, "pci_address", device->pci_address);
    json_add_text(entry, "uuid", device->uuid);
    json_add_text(entry, "serial", device->card_names.serial);
    json_add_number(entry, "index", device->card_index < 0 ? NAN : (double)device->card_index);
    json_add_text(entry, "same_as", device->same_as ? device->same_as->id : NULL);
    if (full)
        add_properties(entry, &device->properties);
    return entry;
}

void inventory_add_platforms_json(const struct inventory *inventory, cJSON *page, bool full)
{
    cJSON *list = cJSON_AddArrayToObject(page, "platforms");
    for (size_t i = 0; i < inventory->platform_count; i++)
        cJSON_AddItemToArray(list, platform_to_json(inventory, inventory->platforms[i], full));
}

void inventory_add_devices_json(const struct inventory *inventory, cJSON *page, bool full)
{
    cJSON *list = cJSON_AddArrayToObject(page, "devices");
    for (size_t i = 0; i < inventory->device_count; i++)
        cJSON_AddItemToArray(list, device_to_json(inventory->devices[i], full));
}

void inventory_add_problems_json(const struct inventory *inventory, cJSON *page)
{
    cJSON_AddItemToObject(page, "problems", problems_to_json(&inventory->problems));
}
