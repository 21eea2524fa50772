/* NVIDIA's cards: loading NVML, finding the cards, and their events. */
#include "sensors/nvml_card.h"

#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_CARDS = 256,
    MAX_EVENTS = 256, /* in one round */
};

struct nvml {
    const struct source_options *options;
    void *library;
    void *events;
    char driver_version[96];
    struct nvml_card *cards;
};

static int missing_function(void)
{
    return NV_ERROR_FUNCTION_NOT_FOUND;
}

void *nvml_symbol(void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    return symbol ? symbol : (void *)missing_function;
}

bool nvml_note(struct nvml_card *card, const char *name, int code)
{
    card->lost |= code == NV_ERROR_GPU_IS_LOST || code == NV_ERROR_GPU_NOT_FOUND;
    if (code != NV_SUCCESS && !card->lost && !text_has_word(card->refused.data, name))
        buffer_add_item(&card->refused, " ", name);
    return code == NV_SUCCESS;
}

static const char *explain(int code)
{
    switch (code) {
    case NV_ERROR_NO_PERMISSION:
        return "no permission";
    case NV_ERROR_DRIVER_NOT_LOADED:
        return "the kernel driver is not loaded";
    case NV_ERROR_FUNCTION_NOT_FOUND:
        return "the library is too old";
    case NV_ERROR_GPU_IS_LOST:
        return "a GPU has fallen off the bus";
    case NV_ERROR_LIB_RM_VERSION_MISMATCH:
        return "the library and the kernel driver differ in version";
    default:
        return "see nvidia-smi";
    }
}

static void *open_nvml(const struct source_options *options, struct error *error)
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
    NVML_CALL(library, "nvmlSystemGetDriverVersion", (char *, unsigned), nvml->driver_version,
              sizeof nvml->driver_version - 1);
    if (NVML_CALL(library, "nvmlEventSetCreate", (void **), &nvml->events) != NV_SUCCESS)
        nvml->events = NULL;
    return nvml;
}

static void describe(const struct nvml *nvml, struct nvml_card *card, unsigned index)
{
    static const char *const texts[][2] = {{"name", "nvmlDeviceGetName"},
                                           {"uuid", "nvmlDeviceGetUUID"},
                                           {"serial", "nvmlDeviceGetSerial"},
                                           {"firmware", "nvmlDeviceGetVbiosVersion"}};
    cJSON_Delete(card->description);
    card->description = cJSON_CreateObject();
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        char text[128] = "";
        if (NVML_ASK(card, texts[i][1], (nvml_device, char *, unsigned), card->handle, text,
                     sizeof text - 1))
            json_add_clean_text(card->description, texts[i][0], text);
    }
    unsigned minor = index;
    NVML_ASK(card, "nvmlDeviceGetMinorNumber", (nvml_device, unsigned *), card->handle, &minor);
    json_add_text(card->description, "vendor", "NVIDIA Corporation");
    json_add_clean_text(card->description, "driver_version", nvml->driver_version);
    json_add_number(card->description, "index", index);
    json_add_number(card->description, "minor", minor);
    card->hears_xids =
        nvml->events && NVML_ASK(card, "nvmlDeviceRegisterEvents", (nvml_device, nvml_u64, void *),
                                 card->handle, NV_EVENT_XID, nvml->events);
}

/* Indices shift when a card is lost, so a card is known by its handle and its address. */
static int list_card(struct nvml *nvml, unsigned index)
{
    nvml_device handle = NULL;
    int code = NVML_CALL(nvml->library, "nvmlDeviceGetHandleByIndex_v2", (unsigned, nvml_device *),
                         index, &handle);
    struct nvml_card **link = &nvml->cards;
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    if (code == NV_SUCCESS && !*link) {
        struct nvml_pci pci = {0};
        char key[PCI_ADDRESS_SIZE];
        code = NVML_CALL(nvml->library, "nvmlDeviceGetPciInfo_v3", (nvml_device, struct nvml_pci *),
                         handle, &pci);
        pci.busId[sizeof pci.busId - 1] = '\0';
        pci_address_parse(pci.busId, key);
        if (code != NV_SUCCESS || !key[0])
            return code ? code : NV_ERROR_NOT_FOUND;
        for (link = &nvml->cards; *link && strcmp((*link)->key, key) != 0;)
            link = &(*link)->next;
        if (!*link)
            *link = mem_alloc(sizeof **link);
        (*link)->library = nvml->library;
        (*link)->handle = handle;
        (*link)->position = index;
        memcpy((*link)->key, key, sizeof key);
        describe(nvml, *link, index);
    }
    if (code == NV_SUCCESS)
        (*link)->listed = true;
    return code;
}

static void list_cards(struct nvml *nvml, struct error *trouble)
{
    unsigned count = 0;
    int code = NVML_CALL(nvml->library, "nvmlDeviceGetCount_v2", (unsigned *), &count);
    if (code != NV_SUCCESS) {
        /* Only a new process can initialise the library afresh. */
        error_set(trouble, "nvml", "nvmlDeviceGetCount gave %d (%s)", code, explain(code));
        source_fail(trouble);
    }
    for (struct nvml_card *card = nvml->cards; card; card = card->next)
        card->listed = false;
    for (unsigned index = 0; index < MIN(count, MAX_CARDS); index++) {
        code = list_card(nvml, index);
        /* In a container, the cards that were not given to it are refused. */
        if (code != NV_SUCCESS && code != NV_ERROR_NO_PERMISSION)
            error_set(trouble, code == NV_ERROR_GPU_IS_LOST ? "lost" : "nvml",
                      "GPU %u cannot be opened: error %d (%s)", index, code, explain(code));
    }
}

static void send_events(const struct nvml *nvml)
{
    struct nvml_event event = {0};
    for (int i = 0; nvml->events && i < MAX_EVENTS; i++) {
        if (NVML_CALL(nvml->library, "nvmlEventSetWait_v2", (void *, struct nvml_event *, unsigned),
                      nvml->events, &event, 0) != NV_SUCCESS)
            return;
        for (const struct nvml_card *card = nvml->cards; card; card = card->next) {
            if (card->handle != event.device || event.eventType != NV_EVENT_XID)
                continue;
            cJSON *message = message_new("xid");
            json_add_text(message, "key", card->key);
            json_add_number(message, "code", (double)event.eventData);
            parent_send(message);
        }
    }
}

static void send_card(const struct nvml *nvml, struct nvml_card *card, const struct order *order)
{
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%s/bus/pci/devices/%s", nvml->options->sysfs_root,
             card->key);
    bool asleep = source_is_asleep(directory);
    struct reading reading = {0};
    card->lost = !card->listed;
    if (!card->lost && !asleep)
        nvml_read(card, order, &reading);
    if (card->hears_xids)
        reading_set(&reading, METRIC_XID_LAST, NULL, 0); /* the server knows of any */
    enum card_state state = card->lost ? CARD_DOWN : asleep ? CARD_ASLEEP : CARD_UP;
    cJSON *report = report_new(order, card->key, state, &reading);
    reading_free(&reading);
    report_describe(report, card->description);
    if (state == CARD_UP &&
        (order->look == LOOK_CHECK || (order->look == LOOK_ROUND && nvml->options->processes)))
        nvml_add_processes(card, nvml->options, report);
    parent_send(report);

    if (nvml->options->log && card->refused.length > card->refused_logged)
        log_line("%s: these are not supported or not permitted, so their readings are absent: %s",
                 card->key, card->refused.data + card->refused_logged);
    card->refused_logged = card->refused.length;
}

static void sample_nvml(void *state, const struct order *order, struct error *trouble)
{
    struct nvml *nvml = state;
    /* The server must know a card before it can count that card's events. */
    if (order->look != LOOK_WATCH && nvml->cards)
        send_events(nvml);
    if (order->look == LOOK_ROUND)
        list_cards(nvml, trouble);
    for (struct nvml_card *card = nvml->cards; card; card = card->next)
        if (!order->key || strcmp(order->key, card->key) == 0)
            send_card(nvml, card, order);
}

const struct source nvml_source = {open_nvml, sample_nvml};
