/* The one table of what sensors report. It drives /sensors, the Prometheus series, dcgm-exporter's
 * names and the reference in docs/metrics.md. */
#pragma once

#include <stdbool.h>

enum metric {
    METRIC_UTILIZATION,
    METRIC_MEMORY_UTILIZATION,
    METRIC_ENGINE_UTILIZATION,
    METRIC_ACTIVITY,
    METRIC_MEMORY_TOTAL,
    METRIC_MEMORY_USED,
    METRIC_MEMORY_FREE,
    METRIC_MEMORY_RESERVED,
    METRIC_MEMORY_BUS_WIDTH,
    METRIC_MAPPED_TOTAL,
    METRIC_MAPPED_USED,
    METRIC_TEMPERATURE,
    METRIC_TEMPERATURE_PEAK,
    METRIC_TEMPERATURE_LIMIT,
    METRIC_TEMPERATURE_SHUTDOWN,
    METRIC_TEMPERATURE_MARGIN,
    METRIC_POWER,
    METRIC_POWER_INSTANT,
    METRIC_POWER_PEAK,
    METRIC_POWER_LIMIT,
    METRIC_POWER_LIMIT_DEFAULT,
    METRIC_ENERGY,
    METRIC_CLOCK,
    METRIC_CLOCK_MAX,
    METRIC_PERFORMANCE_STATE,
    METRIC_THROTTLED,
    METRIC_THROTTLED_TIME,
    METRIC_FAN_RATIO,
    METRIC_FAN_RPM,
    METRIC_PCIE_GENERATION,
    METRIC_PCIE_GENERATION_MAX,
    METRIC_PCIE_WIDTH,
    METRIC_PCIE_WIDTH_MAX,
    METRIC_PCIE_TRAFFIC,
    METRIC_PCIE_REPLAYS,
    METRIC_PCIE_ERRORS,
    METRIC_ECC_ENABLED,
    METRIC_ECC_ERRORS,
    METRIC_ECC_LIFETIME,
    METRIC_RETIRED_PAGES,
    METRIC_RETIREMENT_PENDING,
    METRIC_REMAPPED_ROWS,
    METRIC_REMAP_PENDING,
    METRIC_REMAP_FAILED,
    METRIC_SPARE_ROW_BANKS,
    METRIC_SRAM_THRESHOLD_EXCEEDED,
    METRIC_MEMORY_UNREPAIRABLE,
    METRIC_REPAIR_PENDING,
    METRIC_BAD_PAGES,
    METRIC_INFOROM_CORRUPT,
    METRIC_RECOVERY_ACTION, /* an enum recovery_action */
    METRIC_NVLINK_UP,
    METRIC_NVLINK_CRC,
    METRIC_NVLINK_REPLAYS,
    METRIC_NVLINK_RECOVERIES,
    METRIC_NVLINK_ERRORS,
    METRIC_NVLINK_TRAFFIC,
    METRIC_FABRIC_READY,
    METRIC_FABRIC_FAILED,
    METRIC_FABRIC_DEGRADED,
    METRIC_XID_ERRORS,
    METRIC_XID_LAST,
    METRIC_MIG_ENABLED,
    METRIC_MIG_MEMORY_TOTAL,
    METRIC_MIG_MEMORY_USED,
    METRIC_VGPU_LICENSED,
    METRIC_DISPLAY_ACTIVE,
    METRIC_GUEST,
    METRIC_COUNT,
};

enum metric_origin {
    FROM_NVML = 1 << 0,
    FROM_AMD = 1 << 1,
    FROM_INTEL = 1 << 2,
    FROM_MALI = 1 << 3,
    FROM_ANY = FROM_NVML | FROM_AMD | FROM_INTEL | FROM_MALI,
};

struct dcgm_alias {
    const char *name; /* NULL ends a list */
    double factor;    /* from our unit to dcgm-exporter's */
    const char *label;
    bool counter;
};

struct metric_info {
    const char *name;  /* its JSON key, and its series' name after clvitals_device_ */
    const char *label; /* what tells its values on one card apart; or NULL */
    unsigned origins;
    const char *help;
    const struct dcgm_alias *dcgm; /* or NULL */
};
extern const struct metric_info metric_table[METRIC_COUNT];

/* "counter" or "gauge". */
const char *metric_type(enum metric metric);

/* METRIC_COUNT if there is none of this name. */
enum metric metric_find(const char *name);
