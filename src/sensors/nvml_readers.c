/* The NVML queries about use and speed that give several values, or need several calls. */
#include "sensors/nvml_card.h"

#include "base/mem.h"
#include "base/text.h"
#include "sensors/pci.h"

#include <math.h>

enum {
    MAX_FANS = 8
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

void nvml_read_memory_of(struct nvml_card *card, nvml_device device, struct reading *out)
{
    struct nvml_memory memory = {.version = NV_STRUCT_VERSION(struct nvml_memory, 2U)};
    if (!NVML_ASK(card, "nvmlDeviceGetMemoryInfo_v2", (nvml_device, struct nvml_memory *), device,
                  &memory))
        return;
    reading_set(out, METRIC_MEMORY_TOTAL, NULL, (double)memory.total);
    reading_set(out, METRIC_MEMORY_USED, NULL, (double)memory.used);
    reading_set(out, METRIC_MEMORY_FREE, NULL, (double)memory.free);
    reading_set(out, METRIC_MEMORY_RESERVED, NULL, (double)memory.reserved);
}

void nvml_read_memory(struct nvml_card *card, struct reading *out)
{
    nvml_read_memory_of(card, card->handle, out);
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

/* For cards without GPM. Each call blocks while it counts for 20 ms. */
void nvml_read_pcie_traffic(struct nvml_card *card, struct reading *out)
{
    static const char *const labels[] = {
        [NV_PCIE_UTIL_TX_BYTES] = "tx", [NV_PCIE_UTIL_RX_BYTES] = "rx"};
    unsigned kilobytes = 0;
    for (unsigned way = 0; way < 2 && !card->gpm.has_last; way++)
        if (NVML_ASK(card, "nvmlDeviceGetPcieThroughput", (nvml_device, unsigned, unsigned *),
                     card->handle, way, &kilobytes))
            reading_set(out, METRIC_PCIE_TRAFFIC, labels[way], kilobytes * 1024.0);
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
