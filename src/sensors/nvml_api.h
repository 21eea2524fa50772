/* The part of NVML that we use. Its header is not free, so it is declared here, under names of our
 * own; `make check-nvml` holds these against the real one. The library is loaded at run time. */
#pragma once

typedef void *nvml_device;
typedef unsigned long long nvml_u64;

enum {
    NV_SUCCESS = 0,
    NV_ERROR_INVALID_ARGUMENT = 2,
    NV_ERROR_NOT_SUPPORTED = 3,
    NV_ERROR_NO_PERMISSION = 4,
    NV_ERROR_NOT_FOUND = 6,
    NV_ERROR_INSUFFICIENT_SIZE = 7,
    NV_ERROR_INSUFFICIENT_POWER = 8,
    NV_ERROR_DRIVER_NOT_LOADED = 9,
    NV_ERROR_FUNCTION_NOT_FOUND = 13,
    NV_ERROR_CORRUPTED_INFOROM = 14,
    NV_ERROR_GPU_IS_LOST = 15,
    NV_ERROR_RESET_REQUIRED = 16,
    NV_ERROR_OPERATING_SYSTEM = 17,
    NV_ERROR_LIB_RM_VERSION_MISMATCH = 18,
    NV_ERROR_ARGUMENT_VERSION_MISMATCH = 25,
    NV_ERROR_GPU_NOT_FOUND = 28,

    NV_CLOCK_GRAPHICS = 0,
    NV_CLOCK_SM = 1,
    NV_CLOCK_MEM = 2,
    NV_CLOCK_VIDEO = 3,
    NV_TEMPERATURE_GPU = 0,
    NV_TEMPERATURE_THRESHOLD_SHUTDOWN = 0,
    NV_TEMPERATURE_THRESHOLD_SLOWDOWN = 1,
    NV_TEMPERATURE_THRESHOLD_MEM_MAX = 2,
    NV_PSTATE_UNKNOWN = 32,
    NV_PCIE_UTIL_TX_BYTES = 0,
    NV_PCIE_UTIL_RX_BYTES = 1,
    NV_MEMORY_ERROR_TYPE_CORRECTED = 0,
    NV_MEMORY_ERROR_TYPE_UNCORRECTED = 1,
    NV_VOLATILE_ECC = 0,
    NV_AGGREGATE_ECC = 1,
    NV_PAGE_RETIREMENT_CAUSE_MULTIPLE_SINGLE_BIT_ECC_ERRORS = 0,
    NV_PAGE_RETIREMENT_CAUSE_DOUBLE_BIT_ECC_ERROR = 1,
    NV_NVLINK_STATE_SLEEP = 2,
    NV_GPU_VIRTUALIZATION_MODE_PASSTHROUGH = 1,
    NV_GPU_VIRTUALIZATION_MODE_VGPU = 2,

    NV_GPU_FABRIC_STATE_NOT_SUPPORTED = 0,
    NV_GPU_FABRIC_STATE_COMPLETED = 3,
    NV_GPU_FABRIC_HEALTH_MASK_SHIFT_DEGRADED_BW = 0,
    NV_GPU_FABRIC_HEALTH_MASK_WIDTH_DEGRADED_BW = 3,
    NV_GPU_FABRIC_HEALTH_MASK_DEGRADED_BW_TRUE = 1,
    NV_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_UNHEALTHY = 4,
    NV_GPU_FABRIC_HEALTH_MASK_WIDTH_ROUTE_UNHEALTHY = 3,
    NV_GPU_FABRIC_HEALTH_MASK_ROUTE_UNHEALTHY_TRUE = 1,
    NV_GPU_FABRIC_HEALTH_SUMMARY_UNHEALTHY = 2,
    NV_GPU_FABRIC_HEALTH_SUMMARY_LIMITED_CAPACITY = 3,
    NV_FABRIC_VERSION_2 = 0x2000024,

    NV_VALUE_TYPE_DOUBLE = 0,
    NV_VALUE_TYPE_UNSIGNED_INT = 1,
    NV_VALUE_TYPE_UNSIGNED_LONG = 2,
    NV_VALUE_TYPE_UNSIGNED_LONG_LONG = 3,
    NV_VALUE_TYPE_SIGNED_INT = 5,

    NV_FI_DEV_PERF_POLICY_POWER = 74,
    NV_FI_DEV_PERF_POLICY_THERMAL = 75,
    NV_FI_DEV_PERF_POLICY_SYNC_BOOST = 76,
    NV_FI_DEV_MEMORY_TEMP = 82,
    NV_FI_DEV_NVLINK_LINK_COUNT = 91,
    NV_FI_DEV_NVLINK_THROUGHPUT_DATA_TX = 138,
    NV_FI_DEV_NVLINK_THROUGHPUT_DATA_RX = 139,
    NV_FI_DEV_NVLINK_ERROR_DL_REPLAY = 161,
    NV_FI_DEV_NVLINK_ERROR_DL_RECOVERY = 162,
    NV_FI_DEV_NVLINK_ERROR_DL_CRC = 163,
    NV_FI_DEV_NVLINK_GET_STATE = 165,
    NV_FI_DEV_POWER_INSTANT = 186,
    NV_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS = 215,
    NV_FI_DEV_NVLINK_COUNT_SYMBOL_ERRORS = 221,
    NV_FI_DEV_GET_GPU_RECOVERY_ACTION = 230,
    NV_FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN = 270,
    NV_FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN = 271,

    NV_GPM_METRIC_GRAPHICS_UTIL = 1,
    NV_GPM_METRIC_SM_UTIL = 2,
    NV_GPM_METRIC_ANY_TENSOR_UTIL = 5,
    NV_GPM_METRIC_DRAM_BW_UTIL = 10,
    NV_GPM_METRIC_PCIE_TX_PER_SEC = 20,
    NV_GPM_METRIC_PCIE_RX_PER_SEC = 21,
    NV_GPM_METRIC_MAX = 210,
    NV_GPM_METRICS_GET_VERSION = 1,
    NV_GPM_SUPPORT_VERSION = 1,
};

enum {
    NV_EVENT_XID = 0x8,
    NV_REASON_APPLICATION_CLOCKS = 0x2,
    NV_REASON_POWER_CAP = 0x4,
    NV_REASON_HW_SLOWDOWN = 0x8,
    NV_REASON_SYNC_BOOST = 0x10,
    NV_REASON_SW_THERMAL = 0x20,
    NV_REASON_HW_THERMAL = 0x40,
    NV_REASON_POWER_BRAKE = 0x80,
    NV_REASON_DISPLAY_CLOCKS = 0x100,
};

#define NV_STRUCT_VERSION(type, version) ((unsigned)sizeof(type) | (version) << 24)

struct nvml_pci {
    char busIdLegacy[16];
    unsigned domain, bus, device, pciDeviceId, pciSubSystemId;
    char busId[32];
};

struct nvml_utilization {
    unsigned gpu, memory;
};

struct nvml_memory {
    unsigned version;
    nvml_u64 total, reserved, free, used;
};

struct nvml_bar1 {
    nvml_u64 bar1Total, bar1Free, bar1Used;
};

struct nvml_margin {
    unsigned version;
    int marginTemperature;
};

struct nvml_field {
    unsigned fieldId, scopeId;
    long long timestamp, latencyUsec;
    int valueType, nvmlReturn;
    union {
        double dVal;
        int siVal;
        unsigned uiVal;
        nvml_u64 ullVal;
    } value;
};

struct nvml_process {
    unsigned pid;
    nvml_u64 usedGpuMemory;
    unsigned gpuInstanceId, computeInstanceId;
};

struct nvml_process_use {
    unsigned pid;
    nvml_u64 timeStamp;
    unsigned smUtil, memUtil, encUtil, decUtil;
};

struct nvml_event {
    nvml_device device;
    nvml_u64 eventType, eventData;
    unsigned gpuInstanceId, computeInstanceId;
};

struct nvml_gpm_support {
    unsigned version, isSupportedDevice;
};

struct nvml_gpm_metric {
    unsigned metricId;
    int nvmlReturn;
    double value;
    char *metricInfo[3];
};

struct nvml_gpm_query {
    unsigned version, numMetrics;
    void *sample1, *sample2;
    struct nvml_gpm_metric metrics[NV_GPM_METRIC_MAX];
};

struct nvml_licence {
    int featureCode;
    unsigned featureState;
    char licenseInfo[128], productName[128];
    unsigned featureEnabled;
    unsigned licenseExpiry[4];
};

struct nvml_licences {
    int isGridLicenseSupported;
    unsigned licensableFeaturesCount;
    struct nvml_licence gridLicensableFeatures[3];
};

struct nvml_spare_rows {
    unsigned max, high, partial, low, none;
};

struct nvml_sram {
    unsigned version;
    nvml_u64 aggregateUncParity, aggregateUncSecDed, aggregateCor;
    nvml_u64 volatileUncParity, volatileUncSecDed, volatileCor;
    nvml_u64 aggregateUncBucketL2, aggregateUncBucketSm, aggregateUncBucketPcie;
    nvml_u64 aggregateUncBucketMcu, aggregateUncBucketOther;
    unsigned bThresholdExceeded;
};

struct nvml_repairs {
    unsigned version, bChannelRepairPending, bTpcRepairPending;
};

struct nvml_unrepairable {
    unsigned bUnrepairableMemory;
};

struct nvml_fabric {
    unsigned version;
    unsigned char clusterUuid[16];
    int status;
    unsigned cliqueId;
    unsigned char state;
    unsigned healthMask;
    unsigned char healthSummary;
};

struct nvml_fabric_v1 {
    unsigned char clusterUuid[16];
    int status;
    unsigned cliqueId;
    unsigned char state;
};
