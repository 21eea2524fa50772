/* A fake NVML. Its script (script.h) has "cards", each with its calls' answers under their names
 * less "nvmlDeviceGet" or "nvmlDevice": a number, a text, or a list by the call's argument or
 * outputs. A call with no answer is not supported, and many symbols are missing. Such as:
 *
 *   "FieldValues": {230: 1, 91: 18, 221: [0, 7]}   by field id; a list is by link
 *   "NvLinkState": [1, 0, null]                    null is "not supported"
 *   "GpuFabricInfoV": [state, status, health mask, health summary]
 *   "RowRemapperHistogram": [max, high, partial, low, none]
 *   "RepairStatus": [channel, tpc]
 *   "ComputeRunningProcesses_v3": [[pid, bytes, GPU instance]]   the instance only in MIG mode
 *   "SramEccErrorStatus": 1                        the threshold is exceeded
 *   "ValidateInforom": 14                          its code; 0 is valid, and 14 corrupt
 *   "UnrepairableMemoryFlag_v1": 1, "VirtualizationMode": 1, "NumaNodeId": 2
 *
 * Besides the usual faults, such as "errors": {call: code}, a card may have:
 *
 *   "lost": true         every call says so
 *   "failing": CODE      every call gives that code, but for those that name the card
 *   "unopenable": CODE   it is counted, and asking for its handle gives that code
 *   "hidden": true       it is not counted
 *   "fabric_version": 2  the newest version of the fabric query that its driver knows
 *
 * Beside "cards", "driver_version" is a text, and "xids" lists [card's position, code]. Each Xid is
 * delivered once in each process, so a test that starts another sampler takes them out first. */
#include "script.h"

#include "sensors/nvml_api.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    TIMEOUT = 10,
    MIG_STEP = 1000, /* a handle is 1 + the card's position + MIG_STEP * (1 + the MIG device's) */
};

static char handles[MIG_STEP * 16];

static const cJSON *card_of(nvml_device handle)
{
    int number = (int)((char *)handle - handles);
    const cJSON *card = cJSON_GetArrayItem(script_item(script(), "cards"), number % MIG_STEP - 1);
    return number < MIG_STEP ? card
                             : cJSON_GetArrayItem(script_item(card, "mig"), number / MIG_STEP - 1);
}

static bool names_the_card(const char *call)
{
    static const char *const calls[] = {"PciInfo_v3", "Name", "UUID", "Serial", "MinorNumber"};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (strcmp(call, calls[i]) == 0)
            return true;
    return false;
}

static int answer(nvml_device handle, const char *name, const cJSON **item)
{
    const cJSON *card = card_of(handle);
    int code = script_fault(card, name);
    *item = script_item(card, name);
    if (script_flag(card, "lost"))
        return NV_ERROR_GPU_IS_LOST;
    if (!code && !names_the_card(name))
        code = (int)script_number(card, "failing", 0);
    if (!code && !*item)
        code = NV_ERROR_NOT_SUPPORTED;
    return code;
}

static nvml_u64 at(const cJSON *item, unsigned index)
{
    const cJSON *part = cJSON_IsArray(item) ? cJSON_GetArrayItem(item, (int)index) : item;
    return cJSON_IsNumber(part) ? (nvml_u64)part->valuedouble : ~0ULL;
}

#define UNPACK(...) __VA_ARGS__
#define CALL(name, parameters, body)                                                               \
    int nvmlDeviceGet##name(nvml_device handle, UNPACK parameters)                                 \
    {                                                                                              \
        const cJSON *item = NULL;                                                                  \
        int code = answer(handle, #name, &item);                                                   \
        if (!code) {                                                                               \
            body;                                                                                  \
        }                                                                                          \
        return code;                                                                               \
    }
#define TEXT(name)                                                                                 \
    CALL(name, (char *out, unsigned size), snprintf(out, size, "%s", item->valuestring))
#define ONE(name) CALL(name, (unsigned *out), *out = at(item, 0))
#define WIDE(name) CALL(name, (nvml_u64 * out), *out = at(item, 0))
#define TWO(name) CALL(name, (unsigned *out, unsigned *other), *out = *other = at(item, 0))
#define BY_ARGUMENT(name)                                                                          \
    CALL(name, (unsigned which, unsigned *out), *out = at(item, which);                            \
         code = *out == ~0U ? NV_ERROR_NOT_SUPPORTED : 0)

static void list_processes(const cJSON *list, unsigned *count, struct nvml_process *out)
{
    *count = 0;
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, list)
        out[(*count)++] = (struct nvml_process){at(item, 0), at(item, 1), at(item, 2)};
    *count = (unsigned)script_number(script(), "overcount", *count);
}

static void list_use(const cJSON *list, unsigned *count, struct nvml_process_use *out)
{
    *count = 0;
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, list)
        out[(*count)++] = (struct nvml_process_use){at(item, 0), 1, at(item, 1)};
}

static void read_field(const cJSON *fields, struct nvml_field *field)
{
    char key[16];
    snprintf(key, sizeof key, "%u", field->fieldId);
    field->nvmlReturn = script_item(fields, key) ? 0 : NV_ERROR_NOT_SUPPORTED;
    field->valueType = NV_VALUE_TYPE_UNSIGNED_LONG_LONG;
    field->value.ullVal = at(script_item(fields, key), field->scopeId);
}

static nvml_u64 energy_mj(const cJSON *item)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    /* [millijoules, watts]: it moves in steps of a tenth of a second, as a real one does. */
    return at(item, 0) + (now.tv_sec * 10 + now.tv_nsec / 100000000) * at(item, 1) * 100;
}

static int read_fabric(nvml_device handle, const cJSON *item, struct nvml_fabric *out)
{
    unsigned version = out->version >> 24;
    if (version > script_number(card_of(handle), "fabric_version", 3))
        return NV_ERROR_ARGUMENT_VERSION_MISMATCH;
    out->state = at(item, 0);
    out->status = (int)at(item, 1);
    out->healthMask = at(item, 2);
    if (version >= 3)
        out->healthSummary = at(item, 3);
    return 0;
}

// clang-format off
TEXT(Name) TEXT(UUID) TEXT(Serial) TEXT(VbiosVersion) TEXT(BoardPartNumber) TEXT(InforomImageVersion)
ONE(MinorNumber) ONE(PowerUsage) ONE(EnforcedPowerLimit) ONE(PerformanceState) ONE(NumFans)
ONE(CurrPcieLinkGeneration) ONE(CurrPcieLinkWidth) ONE(MaxPcieLinkGeneration) ONE(MaxPcieLinkWidth)
ONE(PcieReplayCounter) ONE(DisplayActive) ONE(GpuInstanceId) ONE(ComputeInstanceId)
ONE(RetiredPagesPendingStatus) ONE(MemoryBusWidth) ONE(PowerManagementDefaultLimit)
ONE(VirtualizationMode) ONE(NumaNodeId) ONE(UnrepairableMemoryFlag_v1)
WIDE(CurrentClocksThrottleReasons)
TWO(EncoderUtilization) TWO(DecoderUtilization) TWO(EccMode) TWO(MigMode)
BY_ARGUMENT(Temperature) BY_ARGUMENT(TemperatureThreshold) BY_ARGUMENT(ClockInfo)
BY_ARGUMENT(MaxClockInfo) BY_ARGUMENT(FanSpeed_v2) BY_ARGUMENT(NvLinkState) BY_ARGUMENT(PcieThroughput)
CALL(TotalEnergyConsumption, (nvml_u64 *out), *out = energy_mj(item))
CALL(PciInfo_v3, (struct nvml_pci *out), snprintf(out->busId, sizeof out->busId, "%s", item->valuestring))
CALL(UtilizationRates, (struct nvml_utilization *out), out->gpu = at(item, 0); out->memory = at(item, 1))
CALL(MemoryInfo_v2, (struct nvml_memory *out), out->total = at(item, 0); out->reserved = at(item, 1);
     out->used = at(item, 2); out->free = out->total - out->reserved - out->used)
CALL(TotalEccErrors, (unsigned type, unsigned span, nvml_u64 *out), *out = at(item, span * 2 + type))
CALL(RetiredPages, (unsigned cause, unsigned *count, nvml_u64 *addresses), *count = at(item, cause);
     code = *count ? NV_ERROR_INSUFFICIENT_SIZE : 0)
CALL(RemappedRows, (unsigned *a, unsigned *b, unsigned *c, unsigned *d),
     *a = at(item, 0); *b = at(item, 1); *c = at(item, 2); *d = at(item, 3))
CALL(GspFirmwareVersion, (char *out), snprintf(out, 64, "%s", item->valuestring))
CALL(RowRemapperHistogram, (struct nvml_spare_rows *out), out->max = at(item, 0); out->high = at(item, 1);
     out->partial = at(item, 2); out->low = at(item, 3); out->none = at(item, 4))
CALL(SramEccErrorStatus, (struct nvml_sram *out), out->bThresholdExceeded = at(item, 0))
CALL(RepairStatus, (struct nvml_repairs *out), out->bChannelRepairPending = at(item, 0);
     out->bTpcRepairPending = at(item, 1))
CALL(GpuFabricInfoV, (struct nvml_fabric *out), code = read_fabric(handle, item, out))
CALL(GpuFabricInfo, (struct nvml_fabric_v1 *out), out->state = at(item, 0); out->status = (int)at(item, 1))
CALL(FieldValues, (int count, struct nvml_field *field), read_field(item, field))
CALL(GridLicensableFeatures_v4, (struct nvml_licences *out), out->isGridLicenseSupported = 1;
     out->licensableFeaturesCount = 1; out->gridLicensableFeatures[0].featureState = at(item, 0))
CALL(ComputeRunningProcesses_v3, (unsigned *count, struct nvml_process *out), list_processes(item, count, out))
CALL(GraphicsRunningProcesses_v3, (unsigned *count, struct nvml_process *out), list_processes(item, count, out))
CALL(ProcessUtilization, (struct nvml_process_use *out, unsigned *count, nvml_u64 since), list_use(item, count, out))

int nvmlInit_v2(void)
{
    return script_fault(script(), "Init");
}
// clang-format on

int nvmlSystemGetDriverVersion(char *out, unsigned size)
{
    const char *version = script_text(script(), "driver_version");
    snprintf(out, size, "%s", version[0] ? version : "1.2.3");
    return 0;
}

int nvmlDeviceValidateInforom(nvml_device handle)
{
    const cJSON *item = NULL;
    int code = answer(handle, "ValidateInforom", &item);
    return code ? code : (int)at(item, 0);
}

/* The handle at an index, or with none the count. */
static unsigned walk(unsigned index, nvml_device *out)
{
    unsigned count = 0;
    char *handle = handles;
    const cJSON *cards = script_item(script(), "cards");
    const cJSON *card = NULL;
    cJSON_ArrayForEach (card, cards) {
        handle++;
        if (!script_flag(card, "hidden") && count++ == index && out)
            *out = handle;
    }
    return count;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = walk(0, NULL);
    return script_fault(script(), "Count");
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, nvml_device *out)
{
    if (index >= walk(index, out))
        return NV_ERROR_NOT_FOUND;
    return (int)script_number(card_of(*out), "unopenable", 0);
}

int nvmlDeviceGetMigDeviceHandleByIndex(nvml_device handle, unsigned index, nvml_device *out)
{
    *out = (char *)handle + MIG_STEP * (index % 15 + 1);
    return index < 15 && card_of(*out) ? 0 : NV_ERROR_NOT_FOUND;
}

int nvmlEventSetCreate(void **set)
{
    *set = handles;
    return 0;
}

int nvmlDeviceRegisterEvents(nvml_device handle, nvml_u64 types, void *set)
{
    return 0;
}

int nvmlEventSetWait_v2(void *set, struct nvml_event *out, unsigned timeout_ms)
{
    static int delivered;
    const cJSON *event = cJSON_GetArrayItem(script_item(script(), "xids"), delivered);
    if (!event)
        return TIMEOUT;
    delivered++;
    *out = (struct nvml_event){&handles[1 + at(event, 0)], NV_EVENT_XID, at(event, 1)};
    return 0;
}

int nvmlGpmQueryDeviceSupport(nvml_device handle, struct nvml_gpm_support *out)
{
    out->isSupportedDevice = script_item(card_of(handle), "gpm") != NULL;
    return 0;
}

int nvmlGpmSampleAlloc(void **sample)
{
    static nvml_device samples[MIG_STEP];
    static size_t count;
    *sample = &samples[count++ % MIG_STEP];
    return 0;
}

int nvmlGpmSampleGet(nvml_device handle, void *sample)
{
    *(nvml_device *)sample = handle;
    return 0;
}

int nvmlGpmMigSampleGet(nvml_device handle, unsigned instance, void *sample)
{
    nvml_device part = NULL;
    for (unsigned index = 0; !nvmlDeviceGetMigDeviceHandleByIndex(handle, index, &part); index++)
        if (script_number(card_of(part), "GpuInstanceId", -1) == instance &&
            script_item(card_of(part), "gpm"))
            return nvmlGpmSampleGet(part, sample);
    return NV_ERROR_NOT_SUPPORTED;
}

int nvmlGpmMetricsGet(struct nvml_gpm_query *query)
{
    const cJSON *values = script_item(card_of(*(nvml_device *)query->sample1), "gpm");
    for (unsigned i = 0; i < query->numMetrics; i++) {
        char key[16];
        snprintf(key, sizeof key, "%u", query->metrics[i].metricId);
        query->metrics[i].value = script_number(values, key, 0);
    }
    return 0;
}
