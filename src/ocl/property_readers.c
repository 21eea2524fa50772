#include "ocl/property.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Drivers disagree on the width of some integers, so the size that came back decides. */
static bool get_integer(const struct raw_value *raw, uint64_t *value)
{
    uint32_t narrow = 0;
    if (raw->size == sizeof *value) {
        memcpy(value, raw->bytes, sizeof *value);
        return true;
    }
    if (raw->size != sizeof narrow)
        return false;
    memcpy(&narrow, raw->bytes, sizeof narrow);
    *value = narrow;
    return true;
}

static struct raw_value part_of(const struct raw_value *raw, size_t offset, size_t size)
{
    return (struct raw_value){raw->bytes + offset, size, raw->names};
}

static cJSON *read_each(const struct raw_value *raw, size_t item_size, property_reader *read)
{
    if (raw->size % item_size)
        return NULL;
    cJSON *list = cJSON_CreateArray();
    for (size_t offset = 0; offset < raw->size; offset += item_size) {
        struct raw_value item = part_of(raw, offset, item_size);
        cJSON_AddItemToArray(list, read(&item));
    }
    return list;
}

static void add_part(cJSON *object, const char *key, struct raw_value part, property_reader *read)
{
    cJSON_AddItemToObject(object, key, read(&part));
}

static cJSON *name_of(const struct constant *names, uint64_t value)
{
    for (; names && names->name; names++)
        if (names->value == value)
            return cJSON_CreateString(names->name);
    char text[24];
    snprintf(text, sizeof text, "0x%" PRIx64, value);
    return cJSON_CreateString(text);
}

cJSON *read_text(const struct raw_value *raw)
{
    char *text = text_clean((const char *)raw->bytes, raw->size);
    cJSON *item = cJSON_CreateString(text);
    free(text);
    return item;
}

cJSON *read_number(const struct raw_value *raw)
{
    uint64_t value = 0;
    return get_integer(raw, &value) ? json_integer(value) : NULL;
}

cJSON *read_flag(const struct raw_value *raw)
{
    uint64_t value = 0;
    return get_integer(raw, &value) ? cJSON_CreateBool(value != 0) : NULL;
}

cJSON *read_enum(const struct raw_value *raw)
{
    uint64_t value = 0;
    return get_integer(raw, &value) ? name_of(raw->names, value) : NULL;
}

cJSON *read_bits(const struct raw_value *raw)
{
    uint64_t value = 0;
    if (!get_integer(raw, &value))
        return NULL;
    cJSON *list = cJSON_CreateArray();
    for (uint64_t bit = 1; bit; bit <<= 1)
        if (value & bit)
            cJSON_AddItemToArray(list, name_of(raw->names, bit));
    return list;
}

/* For doubles and halves. Some drivers set the bit for division, which is defined for floats alone.
 */
cJSON *read_fp_bits(const struct raw_value *raw)
{
    uint64_t value = 0;
    if (!get_integer(raw, &value))
        return NULL;
    value &= ~(uint64_t)CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    return read_bits(&(struct raw_value){(const unsigned char *)&value, sizeof value, raw->names});
}

cJSON *read_version(const struct raw_value *raw)
{
    uint64_t value = 0;
    if (!get_integer(raw, &value))
        return NULL;
    cl_version version = (cl_version)value;
    char text[24];
    snprintf(text, sizeof text, "%u.%u.%u", CL_VERSION_MAJOR(version), CL_VERSION_MINOR(version),
             CL_VERSION_PATCH(version));
    return cJSON_CreateString(text);
}

/* A LUID is written like the ends of a UUID. */
cJSON *read_uuid(const struct raw_value *raw)
{
    if (raw->size != CL_UUID_SIZE_KHR && raw->size != CL_LUID_SIZE_KHR)
        return NULL;
    char text[40];
    char *at = text;
    for (size_t i = 0; i < raw->size; i++) {
        bool hyphen = raw->size == CL_LUID_SIZE_KHR ? i == 2 : i >= 4 && i <= 10 && i % 2 == 0;
        at += snprintf(at, 4, "%s%02x", hyphen ? "-" : "", raw->bytes[i]);
    }
    return cJSON_CreateString(text);
}

cJSON *read_sizes(const struct raw_value *raw)
{
    return read_each(raw, sizeof(size_t), read_number);
}

cJSON *read_uints(const struct raw_value *raw)
{
    return read_each(raw, sizeof(cl_uint), read_number);
}

cJSON *read_enums(const struct raw_value *raw)
{
    return read_each(raw, sizeof(cl_uint), read_enum);
}

cJSON *read_partitions(const struct raw_value *raw)
{
    return read_each(raw, sizeof(cl_device_partition_property), read_enum);
}

static cJSON *read_named_version(const struct raw_value *raw)
{
    cJSON *entry = cJSON_CreateObject();
    add_part(entry, "name",
             part_of(raw, offsetof(cl_name_version, name), CL_NAME_VERSION_MAX_NAME_SIZE),
             read_text);
    add_part(entry, "version", part_of(raw, 0, sizeof(cl_version)), read_version);
    return entry;
}

cJSON *read_named_versions(const struct raw_value *raw)
{
    return read_each(raw, sizeof(cl_name_version), read_named_version);
}

static cJSON *pci_address(unsigned domain, unsigned bus, unsigned device, unsigned function)
{
    char text[40];
    snprintf(text, sizeof text, "%04x:%02x:%02x.%x", domain, bus, device, function);
    return cJSON_CreateString(text);
}

cJSON *read_pci_khr(const struct raw_value *raw)
{
    cl_device_pci_bus_info_khr info;
    if (raw->size != sizeof info)
        return NULL;
    memcpy(&info, raw->bytes, sizeof info);
    return pci_address(info.pci_domain, info.pci_bus, info.pci_device, info.pci_function);
}

/* Six words: the type (1 for PCIe), and in the last three bytes the bus, device and function. */
cJSON *read_pci_amd(const struct raw_value *raw)
{
    cl_uint type = 0;
    if (raw->size != 6 * sizeof type)
        return NULL;
    memcpy(&type, raw->bytes, sizeof type);
    return type == 1 ? pci_address(0, raw->bytes[21], raw->bytes[22], raw->bytes[23])
                     : cJSON_CreateNull();
}

cJSON *read_dot_acceleration(const struct raw_value *raw)
{
    static const char *const keys[] = {"signed_accelerated",
                                       "unsigned_accelerated",
                                       "mixed_signedness_accelerated",
                                       "accumulating_saturating_signed_accelerated",
                                       "accumulating_saturating_unsigned_accelerated",
                                       "accumulating_saturating_mixed_signedness_accelerated"};
    if (raw->size != 6 * sizeof(cl_bool))
        return NULL;
    cJSON *entry = cJSON_CreateObject();
    for (size_t i = 0; i < 6; i++)
        add_part(entry, keys[i], part_of(raw, i * sizeof(cl_bool), sizeof(cl_bool)), read_flag);
    return entry;
}

static cJSON *read_queue_family(const struct raw_value *raw)
{
    typedef cl_queue_family_properties_intel family;
    cJSON *entry = cJSON_CreateObject();
    add_part(entry, "name",
             part_of(raw, offsetof(family, name), CL_QUEUE_FAMILY_MAX_NAME_SIZE_INTEL), read_text);
    add_part(entry, "count", part_of(raw, offsetof(family, count), sizeof(cl_uint)), read_number);
    add_part(entry, "properties", part_of(raw, 0, sizeof(cl_bitfield)), read_bits);
    /* The row's names are two lists, one after the other. */
    struct raw_value capabilities =
        part_of(raw, offsetof(family, capabilities), sizeof(cl_bitfield));
    while (capabilities.names++->name)
        ;
    add_part(entry, "capabilities", capabilities, read_bits);
    return entry;
}

cJSON *read_queue_families(const struct raw_value *raw)
{
    return read_each(raw, sizeof(cl_queue_family_properties_intel), read_queue_family);
}

/* A handle means nothing outside this process, so it is shown as its object's name. */
static cJSON *read_handle(const struct raw_value *raw, bool is_platform)
{
    void *handle = NULL;
    if (raw->size != sizeof handle)
        return NULL;
    memcpy(&handle, raw->bytes, sizeof handle);
    unsigned char name[1024] = {0};
    if (!handle ||
        (is_platform ? clGetPlatformInfo(handle, CL_PLATFORM_NAME, sizeof name, name, NULL)
                     : clGetDeviceInfo(handle, CL_DEVICE_NAME, sizeof name, name, NULL)))
        return cJSON_CreateNull();
    return read_text(&(struct raw_value){.bytes = name, .size = sizeof name});
}

cJSON *read_platform_name(const struct raw_value *raw)
{
    return read_handle(raw, true);
}

cJSON *read_device_name(const struct raw_value *raw)
{
    return read_handle(raw, false);
}

cJSON *read_device_names(const struct raw_value *raw)
{
    return read_each(raw, sizeof(cl_device_id), read_device_name);
}
