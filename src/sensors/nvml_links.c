/* An NVIDIA card's NVLinks, and the fabric of switches that they may lead to. */
#include "sensors/nvml_card.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"

#include <math.h>

enum {
    MAX_LINKS = 36
};

void nvml_read_nvlink_traffic(struct nvml_card *card, struct reading *out)
{
    if (!card->has_nvlinks)
        return;
    const unsigned all_links = ~0U;
    double bytes = 1024 * (nvml_field(card, NV_FI_DEV_NVLINK_THROUGHPUT_DATA_TX, all_links) +
                           nvml_field(card, NV_FI_DEV_NVLINK_THROUGHPUT_DATA_RX, all_links));
    double now_s = clock_now_s();
    if (card->nvlink_time_s > 0 && bytes >= card->nvlink_bytes)
        reading_set(out, METRIC_NVLINK_TRAFFIC, NULL,
                    round((bytes - card->nvlink_bytes) / (now_s - card->nvlink_time_s)));
    card->nvlink_bytes = bytes;
    card->nvlink_time_s = now_s;
}

/* Blackwell has only the last two. */
static void read_link_errors(struct nvml_card *card, unsigned link, const char *label,
                             struct reading *out)
{
    static const struct {
        enum metric metric;
        unsigned field;
    } counters[] = {
        {METRIC_NVLINK_CRC, NV_FI_DEV_NVLINK_ERROR_DL_CRC},
        {METRIC_NVLINK_REPLAYS, NV_FI_DEV_NVLINK_ERROR_DL_REPLAY},
        {METRIC_NVLINK_RECOVERIES, NV_FI_DEV_NVLINK_ERROR_DL_RECOVERY},
        {METRIC_NVLINK_RECOVERIES, NV_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS},
        {METRIC_NVLINK_ERRORS, NV_FI_DEV_NVLINK_COUNT_SYMBOL_ERRORS},
    };
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        if (isnan(reading_get(out, counters[i].metric, label)))
            reading_set(out, counters[i].metric, label, nvml_field(card, counters[i].field, link));
}

void nvml_read_nvlinks(struct nvml_card *card, struct reading *out)
{
    /* Some drivers call an inactive link "not supported". It is a link all the same if the card
     * counts it, or has a later one; hence the order. */
    double count = nvml_field(card, NV_FI_DEV_NVLINK_LINK_COUNT, 0);
    bool has_later_link = false;
    for (unsigned after = MAX_LINKS; after > 0; after--) {
        unsigned link = after - 1;
        unsigned active = 0;
        char label[LABEL_SIZE];
        text_format(label, sizeof label, "%u", link);
        int code = NVML_CALL(card->library, "nvmlDeviceGetNvLinkState",
                             (nvml_device, unsigned, unsigned *), card->handle, link, &active);
        if (code == NV_SUCCESS) {
            has_later_link = true;
            /* A link that sleeps to save power is sound. */
            bool up = active ||
                      nvml_field(card, NV_FI_DEV_NVLINK_GET_STATE, link) == NV_NVLINK_STATE_SLEEP;
            reading_set(out, METRIC_NVLINK_UP, label, up);
            read_link_errors(card, link, label, out);
        } else if (code == NV_ERROR_NOT_SUPPORTED && (has_later_link || link < count)) {
            reading_set(out, METRIC_NVLINK_UP, label, 0);
        }
    }
    card->has_nvlinks = has_later_link;
}

/* Each generation of drivers knows one more version of this query. */
static bool ask_fabric(struct nvml_card *card, struct nvml_fabric *fabric)
{
    static const char call[] = "nvmlDeviceGetGpuFabricInfoV";
    /* Version 2 is version 3 without its last member. */
    static const unsigned versions[] = {NV_STRUCT_VERSION(struct nvml_fabric, 3U),
                                        NV_FABRIC_VERSION_2};
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        *fabric = (struct nvml_fabric){.version = versions[i]};
        int code = NVML_CALL(card->library, call, (nvml_device, struct nvml_fabric *), card->handle,
                             fabric);
        if (code != NV_ERROR_ARGUMENT_VERSION_MISMATCH && code != NV_ERROR_FUNCTION_NOT_FOUND)
            return nvml_note(card, call, code);
    }
    struct nvml_fabric_v1 first = {0};
    bool known = NVML_ASK(card, "nvmlDeviceGetGpuFabricInfo",
                          (nvml_device, struct nvml_fabric_v1 *), card->handle, &first);
    *fabric = (struct nvml_fabric){.status = first.status, .state = first.state};
    return known;
}

void nvml_read_fabric(struct nvml_card *card, struct reading *out)
{
    struct nvml_fabric fabric;
    if (!ask_fabric(card, &fabric) || fabric.state == NV_GPU_FABRIC_STATE_NOT_SUPPORTED)
        return;
    bool completed = fabric.state == NV_GPU_FABRIC_STATE_COMPLETED;
    if (completed && fabric.status == NV_ERROR_NOT_SUPPORTED)
        return; /* the probe found no switch */
    reading_set(out, METRIC_FABRIC_READY, NULL, completed);
    if (!completed)
        return;
    unsigned route = fabric.healthMask >> NV_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_UNHEALTHY &
                     NV_GPU_FABRIC_HEALTH_MASK_WIDTH_ROUTE_UNHEALTHY;
    unsigned bandwidth = fabric.healthMask >> NV_GPU_FABRIC_HEALTH_MASK_SHIFT_DEGRADED_BW &
                         NV_GPU_FABRIC_HEALTH_MASK_WIDTH_DEGRADED_BW;
    reading_set(out, METRIC_FABRIC_FAILED, NULL,
                fabric.status != NV_SUCCESS ||
                    route == NV_GPU_FABRIC_HEALTH_MASK_ROUTE_UNHEALTHY_TRUE ||
                    fabric.healthSummary == NV_GPU_FABRIC_HEALTH_SUMMARY_UNHEALTHY);
    if (bandwidth || fabric.healthSummary) /* 0 is "not supported" in both */
        reading_set(out, METRIC_FABRIC_DEGRADED, NULL,
                    bandwidth == NV_GPU_FABRIC_HEALTH_MASK_DEGRADED_BW_TRUE ||
                        fabric.healthSummary == NV_GPU_FABRIC_HEALTH_SUMMARY_LIMITED_CAPACITY);
}
