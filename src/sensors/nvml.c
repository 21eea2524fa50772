/* NVIDIA's cards: loading NVML, finding the cards, and their events. */
#include "sensors/nvml_card.h"

#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "sensors/pci.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_CARDS = 256,
    MAX_EVENTS = 256, /* in one look */
};

struct nvml {
    const struct sampler_options *options;
    void *library;
    void *events;
    struct nvml_card *cards;
};

static const char *explain(int code)
{
    switch (code) {
    case NV_ERROR_NO_PERMISSION:
        return "no permission";
    case NV_ERROR_INSUFFICIENT_POWER:
        return "its power cables are not attached";
    case NV_ERROR_DRIVER_NOT_LOADED:
        return "the kernel driver is not loaded";
    case NV_ERROR_FUNCTION_NOT_FOUND:
        return "the library is too old";
    case NV_ERROR_GPU_IS_LOST:
        return "a GPU has fallen off the bus";
    case NV_ERROR_RESET_REQUIRED:
        return "it must be reset";
    case NV_ERROR_LIB_RM_VERSION_MISMATCH:
        return "the library and the kernel driver differ in version";
    default:
        return "see nvidia-smi";
    }
}

static bool detect_nvml(const char *sysfs_root)
{
    return pci_has_gpu(sysfs_root, VENDOR_NVIDIA);
}

static void *open_nvml(const struct sampler_options *options, struct error *error)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        error_set(error, "nvml", "%s", dlerror());
        return NULL;
    }
    int code = NVML_CALL(library, "nvmlInit_v2", (void), );
    if (code != NV_SUCCESS) {
        error_set(error, "nvml", "nvmlInit gave %d (%s)", code, explain(code));
        return NULL;
    }
    struct nvml *nvml = mem_alloc(sizeof *nvml);
    nvml->options = options;
    nvml->library = library;
    if (NVML_CALL(library, "nvmlEventSetCreate", (void **), &nvml->events) != NV_SUCCESS)
        nvml->events = NULL;
    return nvml;
}

/* Returns NVML's code. */
static int read_address(const struct nvml *nvml, nvml_device handle, char address[PCI_ADDRESS_SIZE])
{
    struct nvml_pci pci = {0};
    int code = NVML_CALL(nvml->library, "nvmlDeviceGetPciInfo_v3", (nvml_device, struct nvml_pci *),
                         handle, &pci);
    pci.busId[sizeof pci.busId - 1] = '\0';
    pci_address_parse(pci.busId, address);
    return code == NV_SUCCESS && !address[0] ? NV_ERROR_NOT_FOUND : code;
}

static struct nvml_card *find_by_handle(const struct nvml *nvml, nvml_device handle)
{
    struct nvml_card *card = nvml->cards;
    while (card && card->handle != handle)
        card = card->next;
    return card;
}

static struct nvml_card *find_or_add(struct nvml *nvml, const char address[PCI_ADDRESS_SIZE])
{
    struct nvml_card **link = &nvml->cards;
    while (*link && strcmp((*link)->key, address) != 0)
        link = &(*link)->next;
    if (!*link) {
        *link = mem_alloc(sizeof **link);
        (*link)->library = nvml->library;
        (*link)->options = nvml->options;
        memcpy((*link)->key, address, PCI_ADDRESS_SIZE);
    }
    return *link;
}

static void attach(const struct nvml *nvml, struct nvml_card *card, nvml_device handle,
                   unsigned index)
{
    struct nvml_card *last_holder = find_by_handle(nvml, handle);
    if (last_holder)
        last_holder->handle = NULL;
    card->handle = handle;
    card->description.index = index;
    nvml_describe(card);
    nvml_expire_all(card);
    card->hears_xids =
        nvml->events && NVML_ASK(card, "nvmlDeviceRegisterEvents", (nvml_device, nvml_u64, void *),
                                 handle, NV_EVENT_XID, nvml->events);
}

static bool has_new_uuid(struct nvml_card *card)
{
    char uuid[UUID_SIZE];
    nvml_read_uuid(card, uuid);
    return uuid[0] && strcmp(uuid, card->description.unique_id) != 0;
}

/* Indices shift when a card is lost, so a card is known by its address. Returns NVML's code. */
static int list_card(struct nvml *nvml, unsigned index)
{
    nvml_device handle = NULL;
    int code = NVML_CALL(nvml->library, "nvmlDeviceGetHandleByIndex_v2", (unsigned, nvml_device *),
                         index, &handle);
    if (code != NV_SUCCESS)
        return code;
    char address[PCI_ADDRESS_SIZE];
    code = read_address(nvml, handle, address);
    /* A known card that no longer gives its address is judged by its readings. */
    struct nvml_card *card =
        code == NV_SUCCESS ? find_or_add(nvml, address) : find_by_handle(nvml, handle);
    if (!card)
        return code;
    if (card->handle != handle || has_new_uuid(card))
        attach(nvml, card, handle, index);
    card->listed = true;
    return NV_SUCCESS;
}

static void list_cards(struct nvml *nvml, struct round_summary *summary)
{
    unsigned count = 0;
    int code = NVML_CALL(nvml->library, "nvmlDeviceGetCount_v2", (unsigned *), &count);
    if (code != NV_SUCCESS) {
        /* Only a new process can initialise the library afresh. */
        struct error error;
        error_set(&error, "nvml", "nvmlDeviceGetCount gave %d (%s)", code, explain(code));
        report_failure(&error);
    }
    for (struct nvml_card *card = nvml->cards; card; card = card->next)
        card->listed = false;
    for (unsigned index = 0; index < MIN(count, MAX_CARDS); index++) {
        code = list_card(nvml, index);
        /* A container or a device cgroup refuses the cards that were not given to it. */
        if (code == NV_ERROR_NO_PERMISSION || code == NV_ERROR_OPERATING_SYSTEM) {
            summary->refused_count++;
        } else if (code != NV_SUCCESS) {
            summary->unopened_count++;
            text_format(summary->trouble, sizeof summary->trouble,
                        "GPU %u cannot be opened: error %d (%s)", index, code, explain(code));
        }
    }
}

static void send_events(const struct nvml *nvml)
{
    struct nvml_event event = {0};
    for (int i = 0; nvml->events && i < MAX_EVENTS; i++) {
        if (NVML_CALL(nvml->library, "nvmlEventSetWait_v2", (void *, struct nvml_event *, unsigned),
                      nvml->events, &event, 0) != NV_SUCCESS)
            return;
        struct nvml_card *card = event.device ? find_by_handle(nvml, event.device) : NULL;
        if (!card || event.eventType != NV_EVENT_XID)
            continue;
        struct xid_notice xid = {.code = (unsigned)event.eventData};
        text_copy(xid.key, sizeof xid.key, card->key);
        parent_send(protocol_encode_xid(&xid));
        nvml_expire_health(card);
    }
}

static bool is_asleep(const struct nvml_card *card)
{
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%s/bus/pci/devices/%s", card->options->sysfs_root,
             card->key);
    return pci_is_asleep(directory);
}

/* The counter is read whenever a process comes or goes, so that a job's energy has exact ends. */
static void count_energy_at_change(struct nvml_card *card, struct card_report *report)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < report->processes.count; i++)
        digest = digest * 1000003 + report->processes.items[i].pid + 1;
    if (digest != card->pid_digest)
        nvml_refresh_energy(card, report);
    card->pid_digest = digest;
}

static void read_card(struct nvml_card *card, const struct look *look, struct card_report *report)
{
    if (look->kind == LOOK_GUARD) {
        nvml_read_users(card, false, report);
        return;
    }
    nvml_read(card, look, report);
    if (report->state != CARD_UP || look->kind == LOOK_WATCH)
        return;
    if (card->hears_xids)
        reading_set(&report->reading, METRIC_XID_LAST, NULL, 0); /* the monitor knows of any */
    double mig_enabled = reading_get(&report->reading, METRIC_MIG_ENABLED, NULL);
    if (mig_enabled >= 0)
        text_copy(card->description.partition_mode, LABEL_SIZE, mig_enabled > 0 ? "mig" : "");
    if (look->kind == LOOK_FRESH || card->options->processes)
        nvml_read_users(card, card->options->processes, report);
    count_energy_at_change(card, report);
}

static void send_card(struct nvml_card *card, const struct look *look)
{
    struct card_report report = report_new(look, card->key);
    card->lost = false;
    if (!card->listed) {
        report.failure = CARD_FAILURE_LOST;
        nvml_expire_all(card);
    } else if (is_asleep(card)) {
        report.state = CARD_ASLEEP;
    } else {
        read_card(card, look, &report);
    }
    report.description = card->description;
    nvml_add_mig_instances(card, &report);
    report_send(&report, look);

    if (card->options->log && card->refused.length > card->refused_logged)
        log_line("%s: these are not supported or not permitted, so their readings are absent: %s",
                 card->key, card->refused.data + card->refused_logged);
    card->refused_logged = card->refused.length;
}

static void sample_nvml(void *state, const struct look *look, struct round_summary *summary)
{
    struct nvml *nvml = state;
    /* The monitor must know a card before it can count that card's events. */
    if ((look->kind == LOOK_ROUND || look->kind == LOOK_FRESH) && nvml->cards)
        send_events(nvml);
    if (look->kind == LOOK_ROUND)
        list_cards(nvml, summary);
    for (struct nvml_card *card = nvml->cards; card; card = card->next)
        if (!look->key || strcmp(look->key, card->key) == 0)
            send_card(card, look);
}

const struct source nvml_source = {
    .name = "nvml",
    .hint = "Install NVIDIA's driver with its libnvidia-ml; after an upgrade, reload the kernel "
            "module or restart the machine. It is tried again by itself.",
    .detect = detect_nvml,
    .open = open_nvml,
    .sample = sample_nvml,
};
