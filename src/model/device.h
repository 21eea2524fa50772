/* Platforms and devices, as a driver describes them. */
#pragma once

#include "base/json.h"

enum {
    ID_SIZE = 64,
    NAME_SIZE = 256,
    PCI_ADDRESS_SIZE = 20,
    UUID_SIZE = 37,
    MAX_DIMENSIONS = 8,
};

/* The first four are what a device is; all six are what OpenCL can be asked to list. */
enum device_type {
    DEVICE_GPU,
    DEVICE_CPU,
    DEVICE_ACCELERATOR,
    DEVICE_CUSTOM,
    DEVICE_DEFAULT,
    DEVICE_ALL,
    DEVICE_TYPE_COUNT,
};
extern const char *const device_type_names[];

enum pci_vendor {
    VENDOR_AMD = 0x1002,
    VENDOR_NVIDIA = 0x10de,
    VENDOR_INTEL = 0x8086,
};

/* Two JSON objects by CL_* name, owned by their holder. They stay text because parsing and
 * printing them again would round 64-bit values. */
struct properties {
    char *values;
    char *errors;
};

struct platform {
    char id[ID_SIZE];
    const char *library; /* its driver's */
    unsigned index;      /* among its driver's platforms */
    bool is_default;
    char name[NAME_SIZE];
    char vendor[NAME_SIZE];
    char version[NAME_SIZE];
    char profile[ID_SIZE];
    struct properties properties;
    cJSON *contexts; /* owned; NULL unless contexts were tried */
    struct platform *next;
};

/* What a card's sensor source calls it, and so what its vendor's tools print. */
struct card_names {
    char serial[ID_SIZE];
    char unique_id[ID_SIZE];
    bool is_numbered; /* NVML has given it the two numbers */
    unsigned index;
    unsigned minor;
};

/* An unknown number is NaN and unknown text is empty. */
struct device {
    char id[ID_SIZE];
    struct platform *platform; /* NULL if OpenCL does not see the device */
    unsigned index;            /* among its platform's devices */
    unsigned listed_as;        /* a bit for each device_type under which the platform lists it */
    const struct device *same_as;
    bool is_default;
    struct card_names card_names;
    int card_index; /* as nvidia-smi numbers the cards; -1 if it is no GPU */

    enum device_type type;
    char name[NAME_SIZE];
    char vendor[NAME_SIZE];
    char version[NAME_SIZE];
    char driver_version[NAME_SIZE];
    char pci_address[PCI_ADDRESS_SIZE];        /* cards_join() may add or correct it */
    char listed_pci_address[PCI_ADDRESS_SIZE]; /* as its driver gave it */
    bool lacks_pci_domain;                     /* that driver says 0 for every domain */
    char card_address[PCI_ADDRESS_SIZE];       /* of the monitored card that it is, or is part of */
    char uuid[UUID_SIZE];
    char partition[ID_SIZE]; /* its lasting name within its card; "" if it is a whole card */
    uint64_t vendor_id;
    double compute_units;
    double fp32_lanes; /* in one compute unit */
    double max_clock_mhz;
    double global_memory_bytes;
    double local_memory_bytes;
    double constant_memory_bytes;
    double max_alloc_bytes;
    double max_work_group_size;
    double max_work_item_sizes[MAX_DIMENSIONS];
    size_t dimensions;
    bool fp16;
    bool fp64;
    struct properties properties;
    struct device *next;
};

/* Fill in the descriptive fields from parsed properties. NULL gives all unknown. */
void platform_describe(struct platform *platform, const cJSON *properties);
void device_describe(struct device *device, const cJSON *properties);

/* The listing that stands for the physical device: itself, unless it is a second listing. */
const struct device *device_card(const struct device *device);

/* Whether it stands for a GPU that OpenCL can run on. */
bool device_is_runnable_gpu(const struct device *device);

/* Write the canonical forms, 0000:8d:00.0 and lower-case 8-4-4-4-12. They take NVML's forms too.
 * Anything else gives empty text. */
void pci_address_parse(const char *text, char out[PCI_ADDRESS_SIZE]);
void uuid_parse(const char *text, char out[UUID_SIZE]);

/* Whether both ids are known, and are not the same. An unknown one is "". */
bool ids_differ(const char *a, const char *b);
