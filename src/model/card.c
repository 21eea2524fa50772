#include "model/card.h"

#include "base/mem.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const source_names[] = {"nvml", "sysfs", NULL};
const char mali_pattern[] = "class/devfreq/*.gpu";
const char *const card_state_names[] = {"down", "up", "asleep", "paused", NULL};
const char *const card_failure_names[] = {"none", "lost", "reset_required", "unreadable", NULL};

static void describe(struct card *card, const cJSON *report)
{
    struct device *own = &card->own;
    json_copy_text(report, "name", own->name, sizeof own->name);
    json_copy_text(report, "vendor", own->vendor, sizeof own->vendor);
    json_copy_text(report, "driver_version", own->driver_version, sizeof own->driver_version);
    if (own->pci_address[0]) /* else it could make this card pass for another */
        uuid_parse(json_text(report, "uuid"), own->uuid);
    own->global_memory_bytes = json_number(json_member(report, "values"), "memory_total_bytes");
    memcpy(card->unique_id, own->uuid, sizeof own->uuid);
    json_copy_text(report, "serial", card->serial, sizeof card->serial);
    json_copy_text(report, "firmware", card->firmware, sizeof card->firmware);
    card->index = (unsigned)json_count(report, "index");
    card->minor = (unsigned)json_count(report, "minor");
}

void card_read_key(const cJSON *message, char key[ID_SIZE])
{
    char sent[ID_SIZE];
    json_copy_text(message, "key", sent, sizeof sent);
    pci_address_parse(sent, key);
    if (!key[0])
        memcpy(key, sent, sizeof sent);
}

struct card *card_new(enum source_id source, const cJSON *report)
{
    struct card *card = mem_alloc(sizeof *card);
    card->source = source;
    card->device = &card->own;
    card->computing_now = NAN;
    card_read_key(report, card->key);
    device_describe(&card->own, NULL);
    card->own.type = DEVICE_GPU;
    pci_address_parse(card->key, card->own.pci_address);
    describe(card, report);
    return card;
}

static bool has_process(const struct card *card, unsigned pid)
{
    for (size_t i = 0; i < card->process_count; i++)
        if (card->processes[i].pid == pid)
            return true;
    return false;
}

static void read_processes(struct card *card, const cJSON *list)
{
    card->has_processes = cJSON_IsArray(list);
    card->process_count = 0;
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, list) {
        if (card->process_count == MAX_PROCESSES)
            break;
        /* One in several MIG devices is listed for each, and shown once. */
        if (has_process(card, (unsigned)json_count(entry, "pid")))
            continue;
        card->processes =
            mem_resize(card->processes, ++card->process_count, sizeof(struct process));
        struct process *process = &card->processes[card->process_count - 1];
        process->pid = (unsigned)json_count(entry, "pid");
        json_copy_text(entry, "name", process->name, sizeof process->name);
        json_copy_text(entry, "container", process->container, sizeof process->container);
        json_copy_text(entry, "slurm_job", process->slurm_job, sizeof process->slurm_job);
        process->memory_bytes = json_number(entry, "memory_bytes");
        process->utilization = json_number(entry, "utilization_ratio");
    }
}

/* The window is cut into buckets, so a peak stays for the window and at most a sixth more. */
static void track_peaks(struct card *card, int64_t now_ms, int64_t window_ms)
{
    struct reading *reading = &card->reading;
    int64_t slot = now_ms / (window_ms / (PEAK_BUCKETS - 1) + 1);
    struct reading *highs = &card->peaks[slot % PEAK_BUCKETS].highs;
    if (card->peaks[slot % PEAK_BUCKETS].slot != slot)
        highs->count = 0;
    card->peaks[slot % PEAK_BUCKETS].slot = slot;
    READING_EACH (value, reading)
        if (value->metric == METRIC_TEMPERATURE)
            reading_raise(highs, METRIC_TEMPERATURE_PEAK, value->label, value->number);
        else if (value->metric == METRIC_POWER || value->metric == METRIC_POWER_INSTANT)
            reading_raise(highs, METRIC_POWER_PEAK, NULL, value->number);
    for (size_t i = 0; i < PEAK_BUCKETS; i++) {
        highs = &card->peaks[i].highs;
        for (size_t j = 0; j < highs->count && slot - card->peaks[i].slot < PEAK_BUCKETS; j++)
            reading_raise(reading, highs->values[j].metric, highs->values[j].label,
                          highs->values[j].number);
    }
}

void card_update(struct card *card, const cJSON *report, int64_t now_ms, int64_t wall_ms,
                 int64_t peak_window_ms)
{
    int state = text_find(card_state_names, json_text(report, "state"));
    card_set_state(card,
                   state == CARD_UP || state == CARD_ASLEEP ? (enum card_state)state : CARD_DOWN);
    card->heard_ms = now_ms;
    card->failure = card->state == CARD_DOWN ? CARD_FAILURE_LOST : CARD_FAILURE_NONE;
    if (card->state != CARD_DOWN)
        card->taken_wall_ms = wall_ms;
    if (card->state == CARD_UP) {
        describe(card, report);
        reading_from_json(&card->reading, json_member(report, "values"));
        reading_merge(&card->reading, &card->events);
        track_peaks(card, now_ms, peak_window_ms);
        read_processes(card, json_member(report, "processes"));
    }
    recent_readings_add(&card->recent, &card->reading, wall_ms);
    if (json_count(report, "check")) {
        card->answered_check = json_count(report, "check");
        card->use_signs = use_signs_read(&card->reading, report, card->state == CARD_ASLEEP);
    }
}

void card_count_xid(struct card *card, uint64_t code)
{
    char label[LABEL_SIZE];
    text_format(label, sizeof label, "%u", (unsigned)code);
    double count = fmax(reading_get(&card->events, METRIC_XID_ERRORS, label), 0);
    reading_set(&card->events, METRIC_XID_ERRORS, label, count + 1);
    reading_set(&card->events, METRIC_XID_LAST, NULL, (double)code);
    reading_merge(&card->reading, &card->events);
}

void card_set_state(struct card *card, enum card_state state)
{
    card->state = state;
    card->reading.count = 0;
    /* An Xid is often the last thing that a card says before it is lost. */
    reading_merge(&card->reading, &card->events);
    read_processes(card, NULL);
}

void card_free(struct card *card)
{
    reading_free(&card->reading);
    reading_free(&card->events);
    reading_free(&card->judged_events);
    for (size_t i = 0; i < PEAK_BUCKETS; i++)
        reading_free(&card->peaks[i].highs);
    conditions_clear(&card->conditions);
    free(card->processes);
    free(card);
}

double card_up(const struct card *card)
{
    return card->state == CARD_PAUSED ? NAN : card->state == CARD_DOWN ? 0.0F : 1.0F;
}

struct card *cards_find(struct card *cards, const struct device *device)
{
    while (cards && device_card(cards->device) != device_card(device))
        cards = cards->next;
    return cards;
}

/* A Mali has no address, and its UUID names the model; so it joins only where it is the only one.
 */
static struct device *find_only_mali(const struct card *cards, const struct inventory *inventory)
{
    size_t count = 0;
    for (; cards; cards = cards->next)
        count += !cards->own.pci_address[0];
    struct device *found = NULL;
    for (size_t i = 0; i < inventory->device_count; i++) {
        struct device *device = inventory->devices[i];
        if (!device->platform || device->pci_address[0] || !strstr(device->name, "Mali"))
            continue;
        if (found && found->platform == device->platform)
            return NULL;
        found = found ? found : device;
    }
    return count == 1 ? found : NULL;
}

static struct device *find_listing(const struct card *card, const struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->device_count; i++) {
        struct device *device = inventory->devices[i];
        /* Where OpenCL gives no address, NVML's UUID finds it. */
        if (!device->pci_address[0] && device->uuid[0] && strcmp(device->uuid, card->own.uuid) == 0)
            memcpy(device->pci_address, card->own.pci_address, PCI_ADDRESS_SIZE);
        if (strcmp(device->pci_address, card->own.pci_address) == 0)
            return device;
    }
    return NULL;
}

void cards_join(struct card *cards, struct inventory *inventory, bool complete)
{
    for (struct card *card = cards; card; card = card->next) {
        card->device = card->own.pci_address[0] ? find_listing(card, inventory)
                                                : find_only_mali(cards, inventory);
        for (size_t i = 0; card->device && i < inventory->device_count; i++)
            if (strcmp(inventory->devices[i]->pci_address, card->own.pci_address) == 0)
                memcpy(inventory->devices[i]->card_address, card->own.pci_address,
                       PCI_ADDRESS_SIZE);
        if (card->device)
            continue;
        memcpy(card->own.card_address, card->own.pci_address, PCI_ADDRESS_SIZE);
        card->device = &card->own;
        inventory_add(inventory, NULL, &card->own);
        if (complete)
            problems_add(&inventory->problems, "no_opencl_driver",
                         "To benchmark it, install its OpenCL driver (nvidia-opencl-icd, "
                         "rocm-opencl-icd, intel-opencl-icd or mesa-opencl-icd) and restart.",
                         "%s at %s is monitored, but no OpenCL device is known to be this card",
                         card->own.name, card->key);
    }
}

static cJSON *processes_to_json(const struct card *card)
{
    cJSON *list = card->has_processes ? cJSON_CreateArray() : cJSON_CreateNull();
    for (size_t i = 0; i < card->process_count; i++) {
        const struct process *process = &card->processes[i];
        cJSON *entry = json_append_object(list);
        json_add_number(entry, "pid", process->pid);
        json_add_text(entry, "name", process->name);
        json_add_number(entry, "memory_bytes", process->memory_bytes);
        json_add_measure(entry, "utilization_ratio", process->utilization);
        json_add_text(entry, "container", process->container);
        json_add_text(entry, "slurm_job", process->slurm_job);
    }
    return list;
}

static cJSON *card_to_json(const struct card *card)
{
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "device", device_card(card->device)->id);
    json_add_text(entry, "source", source_names[card->source]);
    json_add_text(entry, "state", card_state_names[card->state]);
    cJSON_AddItemToObject(entry, "up",
                          isnan(card_up(card)) ? cJSON_CreateNull()
                                               : cJSON_CreateBool(card_up(card) > 0));
    json_add_time(entry, "time", (double)card->taken_wall_ms);
    json_add_text(entry, "serial", card->serial);
    json_add_text(entry, "firmware", card->firmware);
    reading_to_json(&card->reading, entry, true);
    cJSON_AddItemToObject(entry, "processes", processes_to_json(card));
    return entry;
}

void cards_add_json(const struct card *cards, cJSON *page)
{
    cJSON *list = cJSON_AddArrayToObject(page, "sensors");
    for (; cards; cards = cards->next)
        cJSON_AddItemToArray(list, card_to_json(cards));
}
