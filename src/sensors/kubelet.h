/* Which devices the kubelet has allotted to which pods. For src/sensors alone. */
#pragma once

#include "sensors/protocol.h"

#include <sys/stat.h>

struct pod_device {
    struct tenant tenant;
    char device_id[ID_SIZE]; /* as its device plugin names it, less the number of a replica */
    bool is_current;         /* the pod runs, and this is the container that has the device now */
    int64_t started_ns;      /* when that container's logs began, or 0 */
};

/* A zeroed struct has read nothing. It lasts as long as its process. */
struct kubelet {
    struct pod_device *devices;
    size_t device_count;
    struct stat checkpoint;     /* as it was when it was last read */
    bool is_unknown;            /* pods run here, and their devices cannot be told */
    char trouble[MESSAGE_SIZE]; /* or "" */
};

void kubelet_refresh(struct kubelet *kubelet, const struct sampler_options *options);

/* Whether a device plugin's id names this card, or else which MIG instance of it. */
bool kubelet_names_card(const char *device_id, const struct sampler_options *options,
                        const struct card_report *report, int *mig_instance);
