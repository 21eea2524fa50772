#include "sensors/sources.h"

const struct source *const sources[SOURCE_COUNT] = {
    [SOURCE_NVML] = &nvml_source,
    [SOURCE_SYSFS] = &sysfs_source,
};
