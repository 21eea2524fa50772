/* The table of OpenCL properties, and how each kind of value is read. For src/ocl alone. */
#pragma once

#include "base/json.h"
#include "ocl/api.h"

struct constant {
    uint64_t value;
    const char *name; /* NULL ends a list */
};

/* What a driver returned for one query. A NUL follows the bytes. */
struct raw_value {
    const unsigned char *bytes;
    size_t size;
    const struct constant *names;
};

/* Returns NULL if the size does not fit the kind. */
typedef cJSON *property_reader(const struct raw_value *raw);

property_reader read_text, read_number, read_flag, read_enum, read_bits, read_fp_bits, read_version,
    read_uuid, read_sizes, read_uints, read_enums, read_partitions, read_named_versions,
    read_pci_khr, read_pci_amd, read_dot_acceleration, read_queue_families, read_platform_name,
    read_device_name, read_device_names;

/* It is asked for if the driver has the version or the extension. */
struct property {
    const char *name; /* NULL ends a table */
    cl_uint id;
    property_reader *read;
    const struct constant *names;
    unsigned since; /* 12 for OpenCL 1.2; 0 if it is in no version */
    const char *extension;
};

extern const struct property platform_properties[];
extern const struct property device_properties[];
