/* The NVML queries about use and speed that give several values, or need several calls. */
#include "sensors/nvml_card.h"

#include "base/mem.h"
#include "base/text.h"
#include "sensors/pci.h"

#include <math.h>

enum {
    MAX_FANS = 8,
    MAX_MIG_DEVICES = 16,
};

static const char *numbered(unsigned number, char label[LABEL_SIZE])
{
    text_format(label, LABEL_SIZE, "%u", number);
    return label;
}

void nvml_read_utilization(struct nvml_card *card, struct reading *out)
{
    struct nvml_utilization use = {0};
    if (!NVML_ASK(card, "nvmlDeviceGetUtilizationRates", (nvml_device, struct nvml_utilization *),
                  card->handle, &use))
        return;
    reading_set(out, METRIC_UTILIZATION, NULL, use.gpu <= 100 ? use.gpu / 100.0 : NAN);
    reading_set(out, METRIC_MEMORY_UTILIZATION, NULL, use.memory <= 100 ? use.memory / 100.0 : NAN);
}

static bool ask_memory(struct nvml_card *card, nvml_device handle, struct nvml_memory *memory)
{
    *memory = (struct nvml_memory){.version = NV_STRUCT_VERSION(struct nvml_memory, 2U)};
    return NVML_ASK(card, "nvmlDeviceGetMemoryInfo_v2", (nvml_device, struct nvml_memory *), handle,
                    memory);
}

void nvml_read_memory(struct nvml_card *card, struct reading *out)
{
    struct nvml_memory memory;
    if (!ask_memory(card, card->handle, &memory))
        return;
    reading_set(out, METRIC_MEMORY_TOTAL, NULL, (double)memory.total);
    reading_set(out, METRIC_MEMORY_USED, NULL, (double)memory.used);
    reading_set(out, METRIC_MEMORY_FREE, NULL, (double)memory.free);
    reading_set(out, METRIC_MEMORY_RESERVED, NULL, (double)memory.reserved);
}

void nvml_read_bar1(struct nvml_card *card, struct reading *out)
{
    struct nvml_bar1 window = {0};
    if (!NVML_ASK(card, "nvmlDeviceGetBAR1MemoryInfo", (nvml_device, struct nvml_bar1 *),
                  card->handle, &window))
        return;
    reading_set(out, METRIC_MAPPED_TOTAL, "bar1", (double)window.bar1Total);
    reading_set(out, METRIC_MAPPED_USED, "bar1", (double)window.bar1Used);
}

void nvml_read_margin(struct nvml_card *card, struct reading *out)
{
    struct nvml_margin margin = {.version = NV_STRUCT_VERSION(struct nvml_margin, 1U)};
    if (NVML_ASK(card, "nvmlDeviceGetMarginTemperature", (nvml_device, struct nvml_margin *),
                 card->handle, &margin))
        reading_set(out, METRIC_TEMPERATURE_MARGIN, NULL, margin.marginTemperature);
}

void nvml_read_throttling(struct nvml_card *card, struct reading *out)
{
    static const struct {
        unsigned bit;
        const char *name;
    } reasons[] = {
        {NV_REASON_POWER_CAP, "power_cap"},
        {NV_REASON_SW_THERMAL, "thermal"},
        {NV_REASON_HW_SLOWDOWN, "hw_slowdown"},
        {NV_REASON_HW_THERMAL, "hw_thermal"},
        {NV_REASON_POWER_BRAKE, "hw_power_brake"},
        {NV_REASON_SYNC_BOOST, "sync_boost"},
        {NV_REASON_DISPLAY_CLOCKS, "display_clocks"},
        {NV_REASON_APPLICATION_CLOCKS, "application_clocks"},
    };
    nvml_u64 bits = 0;
    if (NVML_ASK(card, "nvmlDeviceGetCurrentClocksThrottleReasons", (nvml_device, nvml_u64 *),
                 card->handle, &bits))
        for (size_t i = 0; i < COUNT_OF(reasons); i++)
            reading_set(out, METRIC_THROTTLED, reasons[i].name, (bits & reasons[i].bit) != 0);
}

void nvml_read_fans(struct nvml_card *card, struct reading *out)
{
    unsigned count = 0;
    unsigned percent = 0;
    char label[LABEL_SIZE];
    if (!NVML_ASK(card, "nvmlDeviceGetNumFans", (nvml_device, unsigned *), card->handle, &count))
        return;
    for (unsigned fan = 0; fan < MIN(count, MAX_FANS); fan++)
        if (NVML_ASK(card, "nvmlDeviceGetFanSpeed_v2", (nvml_device, unsigned, unsigned *),
                     card->handle, fan, &percent))
            reading_set(out, METRIC_FAN_RATIO, numbered(fan, label), percent / 100.0);
}

static bool prepare_gpm(struct nvml_card *card)
{
    struct nvml_gpm_support support = {.version = NV_GPM_SUPPORT_VERSION};
    if (!card->gpm_samples[1] &&
        NVML_ASK(card, "nvmlGpmQueryDeviceSupport", (nvml_device, struct nvml_gpm_support *),
                 card->handle, &support) &&
        support.isSupportedDevice)
        for (size_t i = 0; i < 2; i++)
            NVML_ASK(card, "nvmlGpmSampleAlloc", (void **), &card->gpm_samples[i]);
    return card->gpm_samples[0] && card->gpm_samples[1];
}

/* Each figure is the mean between two samples, so the first call gives none. */
void nvml_read_activity(struct nvml_card *card, struct reading *out)
{
    static const struct {
        unsigned id;
        enum metric metric;
        const char *label;
        double factor;
    } wanted[] = {
        {NV_GPM_METRIC_GRAPHICS_UTIL, METRIC_ACTIVITY, "graphics", 0.01},
        {NV_GPM_METRIC_SM_UTIL, METRIC_ACTIVITY, "sm", 0.01},
        {NV_GPM_METRIC_ANY_TENSOR_UTIL, METRIC_ACTIVITY, "tensor", 0.01},
        {NV_GPM_METRIC_DRAM_BW_UTIL, METRIC_ACTIVITY, "dram", 0.01},
        {NV_GPM_METRIC_PCIE_TX_PER_SEC, METRIC_PCIE_TRAFFIC, "tx", 0x1p20},
        {NV_GPM_METRIC_PCIE_RX_PER_SEC, METRIC_PCIE_TRAFFIC, "rx", 0x1p20},
    };
    bool had_sample = card->has_gpm_sample;
    card->has_gpm_sample =
        prepare_gpm(card) && NVML_ASK(card, "nvmlGpmSampleGet", (nvml_device, void *), card->handle,
                                      card->gpm_samples[1]);
    if (!card->has_gpm_sample)
        return;
    struct nvml_gpm_query query = {NV_GPM_METRICS_GET_VERSION, COUNT_OF(wanted),
                                   card->gpm_samples[0], card->gpm_samples[1]};
    card->gpm_samples[0] = query.sample2;
    card->gpm_samples[1] = query.sample1;
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        query.metrics[i].metricId = wanted[i].id;
    if (!had_sample || !NVML_ASK(card, "nvmlGpmMetricsGet", (struct nvml_gpm_query *), &query))
        return;
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        if (query.metrics[i].nvmlReturn == NV_SUCCESS)
            reading_set(out, wanted[i].metric, wanted[i].label,
                        query.metrics[i].value * wanted[i].factor);
}

/* For cards without GPM. Each call blocks while it counts for 20 ms. */
void nvml_read_pcie_traffic(struct nvml_card *card, struct reading *out)
{
    static const char *const labels[] = {
        [NV_PCIE_UTIL_TX_BYTES] = "tx", [NV_PCIE_UTIL_RX_BYTES] = "rx"};
    unsigned kilobytes = 0;
    for (unsigned way = 0; way < 2 && !card->has_gpm_sample; way++)
        if (NVML_ASK(card, "nvmlDeviceGetPcieThroughput", (nvml_device, unsigned, unsigned *),
                     card->handle, way, &kilobytes))
            reading_set(out, METRIC_PCIE_TRAFFIC, labels[way], kilobytes * 1024.0);
}

void nvml_read_mig(struct nvml_card *card, struct reading *out)
{
    unsigned mode = 0;
    unsigned pending = 0;
    if (!NVML_ASK(card, "nvmlDeviceGetMigMode", (nvml_device, unsigned *, unsigned *), card->handle,
                  &mode, &pending))
        return;
    reading_set(out, METRIC_MIG_ENABLED, NULL, mode != 0);
    for (unsigned index = 0; mode && index < MAX_MIG_DEVICES; index++) {
        nvml_device part = NULL;
        unsigned ids[2] = {0};
        struct nvml_memory memory;
        /* The indices have gaps, so a miss is no failure. */
        if (NVML_CALL(card->library, "nvmlDeviceGetMigDeviceHandleByIndex",
                      (nvml_device, unsigned, nvml_device *), card->handle, index, &part) ||
            !NVML_ASK(card, "nvmlDeviceGetGpuInstanceId", (nvml_device, unsigned *), part,
                      &ids[0]) ||
            !NVML_ASK(card, "nvmlDeviceGetComputeInstanceId", (nvml_device, unsigned *), part,
                      &ids[1]) ||
            !ask_memory(card, part, &memory))
            continue;
        char label[LABEL_SIZE];
        text_format(label, sizeof label, "%u/%u", ids[0], ids[1]);
        reading_set(out, METRIC_MIG_MEMORY_TOTAL, label, (double)memory.total);
        reading_set(out, METRIC_MIG_MEMORY_USED, label, (double)memory.used);
    }
}

void nvml_read_licence(struct nvml_card *card, struct reading *out)
{
    struct nvml_licences all = {0};
    if (!NVML_ASK(card, "nvmlDeviceGetGridLicensableFeatures_v4",
                  (nvml_device, struct nvml_licences *), card->handle, &all) ||
        !all.isGridLicenseSupported)
        return;
    reading_set(out, METRIC_VGPU_LICENSED, NULL, 0);
    for (size_t i = 0; i < MIN(all.licensableFeaturesCount, COUNT_OF(all.gridLicensableFeatures));
         i++)
        reading_raise(out, METRIC_VGPU_LICENSED, NULL,
                      all.gridLicensableFeatures[i].featureState != 0);
}

void nvml_read_guest(struct nvml_card *card, struct reading *out)
{
    unsigned mode = 0;
    reading_set(out, METRIC_GUEST, NULL,
                pci_read_guest(card->options->sysfs_root, card->options->proc_root));
    if (NVML_ASK(card, "nvmlDeviceGetVirtualizationMode", (nvml_device, unsigned *), card->handle,
                 &mode))
        reading_raise(out, METRIC_GUEST, NULL,
                      mode == NV_GPU_VIRTUALIZATION_MODE_PASSTHROUGH ||
                          mode == NV_GPU_VIRTUALIZATION_MODE_VGPU);
}
