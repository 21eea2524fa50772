/* How active the units of an NVIDIA card or of a MIG instance are, from GPM. */
#include "sensors/nvml_card.h"

#include "base/mem.h"

static bool prepare(struct nvml_card *card, struct gpm_samples *samples)
{
    struct nvml_gpm_support support = {.version = NV_GPM_SUPPORT_VERSION};
    if (!samples->next &&
        NVML_ASK(card, "nvmlGpmQueryDeviceSupport", (nvml_device, struct nvml_gpm_support *),
                 card->handle, &support) &&
        support.isSupportedDevice) {
        NVML_ASK(card, "nvmlGpmSampleAlloc", (void **), &samples->last);
        NVML_ASK(card, "nvmlGpmSampleAlloc", (void **), &samples->next);
    }
    return samples->last && samples->next;
}

static bool take_sample(struct nvml_card *card, int mig_instance, void *sample)
{
    if (mig_instance == NO_MIG_INSTANCE)
        return NVML_ASK(card, "nvmlGpmSampleGet", (nvml_device, void *), card->handle, sample);
    return NVML_ASK(card, "nvmlGpmMigSampleGet", (nvml_device, unsigned, void *), card->handle,
                    (unsigned)mig_instance, sample);
}

void nvml_read_gpm(struct nvml_card *card, int mig_instance, struct gpm_samples *samples,
                   struct reading *out)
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
    bool had_last = samples->has_last;
    samples->has_last = prepare(card, samples) && take_sample(card, mig_instance, samples->next);
    if (!samples->has_last)
        return;
    struct nvml_gpm_query query = {.version = NV_GPM_METRICS_GET_VERSION,
                                   .numMetrics = COUNT_OF(wanted),
                                   .sample1 = samples->last,
                                   .sample2 = samples->next};
    samples->last = query.sample2;
    samples->next = query.sample1;
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        query.metrics[i].metricId = wanted[i].id;
    if (!had_last || !NVML_ASK(card, "nvmlGpmMetricsGet", (struct nvml_gpm_query *), &query))
        return;
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        if (query.metrics[i].nvmlReturn == NV_SUCCESS)
            reading_set(out, wanted[i].metric, wanted[i].label,
                        query.metrics[i].value * wanted[i].factor);
}

void nvml_read_activity(struct nvml_card *card, struct reading *out)
{
    nvml_read_gpm(card, NO_MIG_INSTANCE, &card->gpm, out);
}
