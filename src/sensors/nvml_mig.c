/* The instances of an NVIDIA card in MIG mode. */
#include "sensors/nvml_card.h"

#include "base/mem.h"
#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_MIG_DEVICES = 16
};

/* A device's name ends in "MIG 3g.40gb", or in "MIG 1c.3g.40gb" if it is part of its instance. */
static void read_profile(struct nvml_card *card, nvml_device device, struct mig_instance *instance)
{
    char name[NAME_SIZE];
    nvml_read_text(card, device, "nvmlDeviceGetName", name, sizeof name);
    const char *mark = strstr(name, "MIG ");
    const char *profile = mark ? mark + strlen("MIG ") : "";
    const char *after_number = profile + strspn(profile, "0123456789");
    if (text_starts_with(after_number, "c."))
        profile = after_number + strlen("c.");
    text_copy(instance->profile, sizeof instance->profile, profile);
}

static void add_uuid(struct nvml_card *card, nvml_device device, struct mig_instance *instance)
{
    char text[NAME_SIZE];
    char uuid[UUID_SIZE];
    nvml_read_text(card, device, "nvmlDeviceGetUUID", text, sizeof text);
    uuid_parse(text, uuid);
    text_format(instance->uuids, sizeof instance->uuids, "%s %s", instance->uuids, uuid);
}

/* A MIG device is one compute instance. Those of one GPU instance share its memory. */
static void read_device(struct nvml_card *card, nvml_device device, struct reading *out)
{
    unsigned id = 0;
    unsigned compute_id = 0;
    if (!NVML_ASK(card, "nvmlDeviceGetGpuInstanceId", (nvml_device, unsigned *), device, &id) ||
        !NVML_ASK(card, "nvmlDeviceGetComputeInstanceId", (nvml_device, unsigned *), device,
                  &compute_id))
        return;
    struct mig_instance *instance = mig_list_add(&card->mig_instances, (int)MIN(id, INT_MAX));
    if (!instance)
        return;
    read_profile(card, device, instance);
    add_uuid(card, device, instance);
    nvml_read_memory_of(card, device, &instance->reading);
    char label[LABEL_SIZE];
    text_format(label, sizeof label, "%u/%u", id, compute_id);
    reading_set(out, METRIC_MIG_MEMORY_TOTAL, label,
                reading_get(&instance->reading, METRIC_MEMORY_TOTAL, NULL));
    reading_set(out, METRIC_MIG_MEMORY_USED, label,
                reading_get(&instance->reading, METRIC_MEMORY_USED, NULL));
}

void nvml_read_mig(struct nvml_card *card, struct reading *out)
{
    unsigned mode = 0;
    unsigned pending = 0;
    mig_list_free(&card->mig_instances);
    if (!NVML_ASK(card, "nvmlDeviceGetMigMode", (nvml_device, unsigned *, unsigned *), card->handle,
                  &mode, &pending))
        return;
    reading_set(out, METRIC_MIG_ENABLED, NULL, mode != 0);
    for (unsigned index = 0; mode && index < MAX_MIG_DEVICES; index++) {
        nvml_device device = NULL;
        /* The indices have gaps, so a miss is no failure. */
        if (NVML_CALL(card->library, "nvmlDeviceGetMigDeviceHandleByIndex",
                      (nvml_device, unsigned, nvml_device *), card->handle, index,
                      &device) == NV_SUCCESS)
            read_device(card, device, out);
    }
}

void nvml_read_mig_activity(struct nvml_card *card, struct reading *out)
{
    (void)out;
    for (size_t i = 0; i < MAX_MIG_INSTANCES; i++) {
        struct mig_activity *activity = &card->mig_activities[i];
        int id = i < card->mig_instances.count ? card->mig_instances.items[i].id : NO_MIG_INSTANCE;
        activity->samples.has_last &= activity->id == id;
        activity->id = id;
        activity->reading.count = 0;
        if (id != NO_MIG_INSTANCE)
            nvml_read_gpm(card, id, &activity->samples, &activity->reading);
    }
}

void nvml_add_mig_instances(const struct nvml_card *card, struct card_report *report)
{
    for (size_t i = 0; i < card->mig_instances.count; i++) {
        const struct mig_instance *instance = &card->mig_instances.items[i];
        struct mig_instance *copy = mig_list_add(&report->mig_instances, instance->id);
        *copy = *instance;
        copy->reading = (struct reading){0};
        if (report->state != CARD_UP)
            continue;
        reading_merge(&copy->reading, &instance->reading);
        if (card->mig_activities[i].id == instance->id)
            reading_merge(&copy->reading, &card->mig_activities[i].reading);
    }
}
