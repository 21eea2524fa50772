/* What the owner and a probe (ocl/probe.h) say to each other. */
#pragma once

#include "base/message.h"
#include "model/device.h"

/* Each platform is followed by its devices, and then by its contexts if those were asked for. */
enum probe_report {
    PROBE_LIBRARY,
    PROBE_PLATFORM,
    PROBE_DEVICE,
    PROBE_CONTEXTS, /* a member for each device type, with its "devices" or its "error" */
    PROBE_FAILURE,
    PROBE_DONE,
};
extern const char *const probe_report_names[];

/* Decoded text is a part of its message. */
struct probe_order {
    const char *library;
    bool try_contexts;
};

struct probe_failure {
    const char *call;
    const char *error;
};

cJSON *probe_order_encode(struct probe_order order);
struct probe_order probe_order_decode(const cJSON *message);

/* The file behind the library's name. */
cJSON *probe_library_encode(const char *path);
void probe_library_decode(const cJSON *message, char path[NAME_SIZE]);

/* These two free the properties. */
cJSON *probe_platform_encode(struct properties properties);
cJSON *probe_device_encode(struct properties properties, unsigned listed_as);
/* Fills in the properties, and returns their values parsed, for the caller to delete. */
cJSON *probe_properties_decode(const cJSON *message, struct properties *properties);
unsigned probe_listed_as_decode(const cJSON *message);

cJSON *probe_failure_encode(struct probe_failure failure);
struct probe_failure probe_failure_decode(const cJSON *message);
