#include "model/device.h"

#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const device_type_names[] = {"gpu",     "cpu", "accelerator", "custom",
                                         "default", "all", NULL};

void pci_address_parse(const char *text, char out[PCI_ADDRESS_SIZE])
{
    static const char separators[] = "::.";
    static const unsigned long limits[] = {0xffffffff, 0xff, 0x1f, 7};
    unsigned long parts[4];
    out[0] = '\0';
    for (size_t i = 0; i < 4; i++) {
        char *end = NULL;
        parts[i] = strtoul(text, &end, 16);
        if (!isxdigit((unsigned char)*text) || *end != separators[i] || parts[i] > limits[i])
            return;
        text = end + 1;
    }
    text_format(out, PCI_ADDRESS_SIZE, "%04lx:%02lx:%02lx.%lx", parts[0], parts[1], parts[2],
                parts[3]);
}

void uuid_parse(const char *text, char out[UUID_SIZE])
{
    static const char shape[UUID_SIZE] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    if (text_starts_with(text, "GPU-") || text_starts_with(text, "MIG-"))
        text += 4;
    for (size_t i = 0; i < UUID_SIZE; i++) {
        if (shape[i] == 'x' ? !isxdigit((unsigned char)text[i]) : text[i] != shape[i]) {
            out[0] = '\0';
            return;
        }
        out[i] = (char)tolower((unsigned char)text[i]);
    }
}

bool ids_differ(const char *a, const char *b)
{
    return a[0] && b[0] && strcmp(a, b) != 0;
}

void platform_describe(struct platform *platform, const cJSON *properties)
{
    json_copy_text(properties, "CL_PLATFORM_NAME", platform->name, NAME_SIZE);
    json_copy_text(properties, "CL_PLATFORM_VENDOR", platform->vendor, NAME_SIZE);
    json_copy_text(properties, "CL_PLATFORM_VERSION", platform->version, NAME_SIZE);
    json_copy_text(properties, "CL_PLATFORM_PROFILE", platform->profile, ID_SIZE);
}

static enum device_type read_type(const cJSON *properties)
{
    static const char *const bits[] = {"CL_DEVICE_TYPE_GPU", "CL_DEVICE_TYPE_CPU",
                                       "CL_DEVICE_TYPE_ACCELERATOR"};
    for (enum device_type type = DEVICE_GPU; type < DEVICE_CUSTOM; type++)
        if (json_has_text(json_member(properties, "CL_DEVICE_TYPE"), bits[type]))
            return type;
    return DEVICE_CUSTOM;
}

static void read_pci_address(struct device *device, const cJSON *properties)
{
    char *out = device->listed_pci_address;
    pci_address_parse(json_text(properties, "CL_DEVICE_PCI_BUS_INFO_KHR"), out);
    device->lacks_pci_domain = false;
    if (!out[0]) {
        pci_address_parse(json_text(properties, "CL_DEVICE_TOPOLOGY_AMD"), out);
        device->lacks_pci_domain = out[0] != '\0';
    }
    if (out[0] || isnan(json_number(properties, "CL_DEVICE_PCI_BUS_ID_NV")))
        return;
    /* NVIDIA's slot is the PCI device number, and a GPU is function 0. */
    char text[64];
    snprintf(text, sizeof text, "%x:%x:%x.0",
             (unsigned)json_count(properties, "CL_DEVICE_PCI_DOMAIN_ID_NV"),
             (unsigned)json_count(properties, "CL_DEVICE_PCI_BUS_ID_NV"),
             (unsigned)json_count(properties, "CL_DEVICE_PCI_SLOT_ID_NV"));
    pci_address_parse(text, out);
}

/* OpenCL has no query for this. Where a vendor's is unclear, this is the lesser reading. */
static double count_fp32_lanes(const cJSON *properties)
{
    double major = json_number(properties, "CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV");
    double minor = json_number(properties, "CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV");
    if (major >= 5)
        return major == 7 || (minor == 0 && (major == 6 || major == 8)) ? 64 : 128;
    return json_number(properties, "CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD") *
           json_number(properties, "CL_DEVICE_SIMD_WIDTH_AMD");
}

void device_describe(struct device *device, const cJSON *properties)
{
    device->type = read_type(properties);
    /* AMD's own name for a device is its instruction set, such as gfx1010. */
    json_copy_text(properties, "CL_DEVICE_BOARD_NAME_AMD", device->name, NAME_SIZE);
    if (!device->name[0])
        json_copy_text(properties, "CL_DEVICE_NAME", device->name, NAME_SIZE);
    json_copy_text(properties, "CL_DEVICE_VENDOR", device->vendor, NAME_SIZE);
    json_copy_text(properties, "CL_DEVICE_VERSION", device->version, NAME_SIZE);
    json_copy_text(properties, "CL_DRIVER_VERSION", device->driver_version, NAME_SIZE);
    read_pci_address(device, properties);
    memcpy(device->pci_address, device->listed_pci_address, PCI_ADDRESS_SIZE);
    uuid_parse(json_text(properties, "CL_DEVICE_UUID_KHR"), device->uuid);
    device->vendor_id = json_count(properties, "CL_DEVICE_VENDOR_ID");
    device->compute_units = json_number(properties, "CL_DEVICE_MAX_COMPUTE_UNITS");
    device->fp32_lanes = count_fp32_lanes(properties);
    device->max_clock_mhz = json_number(properties, "CL_DEVICE_MAX_CLOCK_FREQUENCY");
    device->global_memory_bytes = json_number(properties, "CL_DEVICE_GLOBAL_MEM_SIZE");
    device->local_memory_bytes = json_number(properties, "CL_DEVICE_LOCAL_MEM_SIZE");
    device->constant_memory_bytes = json_number(properties, "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE");
    device->max_alloc_bytes = json_number(properties, "CL_DEVICE_MAX_MEM_ALLOC_SIZE");
    device->max_work_group_size = json_number(properties, "CL_DEVICE_MAX_WORK_GROUP_SIZE");

    device->dimensions = 0;
    const cJSON *sizes = json_member(properties, "CL_DEVICE_MAX_WORK_ITEM_SIZES");
    const cJSON *size = NULL;
    cJSON_ArrayForEach (size, sizes)
        if (device->dimensions < MAX_DIMENSIONS)
            device->max_work_item_sizes[device->dimensions++] = cJSON_GetNumberValue(size);

    const char *extensions = json_text(properties, "CL_DEVICE_EXTENSIONS");
    device->fp16 = text_has_word(extensions, "cl_khr_fp16");
    device->fp64 = text_has_word(extensions, "cl_khr_fp64") ||
                   cJSON_GetArraySize(json_member(properties, "CL_DEVICE_DOUBLE_FP_CONFIG")) > 0;
}

const struct device *device_card(const struct device *device)
{
    return device->same_as ? device->same_as : device;
}

bool device_is_runnable_gpu(const struct device *device)
{
    return device->type == DEVICE_GPU && device->platform && !device->same_as;
}
