#include "model/card.h"

#include "base/mem.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct card *card_new(enum source_id source, const char *source_name, const char *key)
{
    struct card *card = mem_alloc(sizeof *card);
    card->source = source;
    card->source_name = source_name;
    card->device = &card->own;
    card->computing_now = NAN;
    text_copy(card->key, sizeof card->key, key);
    device_describe(&card->own, NULL);
    card->own.type = DEVICE_GPU;
    pci_address_parse(card->key, card->own.pci_address);
    return card;
}

/* Returns whether it changed. */
static bool keep_if_known(char *kept, size_t size, const char *text)
{
    if (!text[0] || strcmp(kept, text) == 0)
        return false;
    text_copy(kept, size, text);
    return true;
}

bool card_describe(struct card *card, const struct card_description *description)
{
    struct device *own = &card->own;
    bool changed = strcmp(card->partition_mode, description->partition_mode) != 0;
    text_copy(card->partition_mode, sizeof card->partition_mode, description->partition_mode);
    changed |= keep_if_known(own->name, NAME_SIZE, description->name);
    changed |= keep_if_known(own->vendor, NAME_SIZE, description->vendor);
    changed |= keep_if_known(own->driver_version, NAME_SIZE, description->driver_version);
    changed |= keep_if_known(card->unique_id, ID_SIZE, description->unique_id);
    changed |= keep_if_known(card->serial, ID_SIZE, description->serial);
    keep_if_known(card->part_number, ID_SIZE, description->part_number);
    keep_if_known(card->firmware, ID_SIZE, description->firmware);
    keep_if_known(card->inforom_version, ID_SIZE, description->inforom_version);
    keep_if_known(card->gsp_firmware, ID_SIZE, description->gsp_firmware);
    changed |= card->index != description->index || card->minor != description->minor;
    card->index = description->index;
    card->minor = description->minor;
    if (own->pci_address[0]) /* else a UUID could make this card pass for another */
        uuid_parse(card->unique_id, own->uuid);
    return changed;
}

/* The two GPUs of one board share a serial, so it counts only where there is no unique id. */
bool card_matches(const struct card *card, const struct card_description *description)
{
    if (card->unique_id[0] || description->unique_id[0])
        return strcmp(card->unique_id, description->unique_id) == 0;
    return card->serial[0] && strcmp(card->serial, description->serial) == 0;
}

bool card_differs(const struct card *card, const struct card_description *description)
{
    if (card->unique_id[0] && description->unique_id[0])
        return strcmp(card->unique_id, description->unique_id) != 0;
    return ids_differ(card->serial, description->serial);
}

void card_forget(struct card *card)
{
    card->unique_id[0] = '\0';
    card->serial[0] = '\0';
    card->part_number[0] = '\0';
    card->firmware[0] = '\0';
    card->inforom_version[0] = '\0';
    card->gsp_firmware[0] = '\0';
    card->own.global_memory_bytes = NAN;
    reading_free(&card->events);
    for (size_t i = 0; i < PEAK_BUCKETS; i++)
        reading_free(&card->peaks[i].highs);
    card->recent.added = 0;
    card_set_state(card, CARD_DOWN);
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

void card_update(struct card *card, struct card_report *report, int64_t now_ms, int64_t wall_ms,
                 int64_t peak_window_ms)
{
    card_set_state(card, report->state);
    card->failure = report->failure;
    card->heard_ms = now_ms;
    if (card->state != CARD_DOWN)
        card->taken_wall_ms = wall_ms;
    if (card->state == CARD_UP) {
        reading_merge(&card->reading, &report->reading);
        reading_merge(&card->reading, &card->events);
        card->own.global_memory_bytes = reading_get(&card->reading, METRIC_MEMORY_TOTAL, NULL);
        track_peaks(card, now_ms, peak_window_ms);
        card->has_processes = report->processes.known;
        card->processes = report->processes.items;
        card->process_count = report->processes.count;
        report->processes = (struct process_list){0};
    }
    card->tenancies = report->tenancies;
    card->mig_instances = report->mig_instances;
    report->tenancies = (struct tenancy_list){0};
    report->mig_instances = (struct mig_list){0};
    recent_readings_add(&card->recent, &card->reading, wall_ms);
    if (report->look) {
        card->answered_check = report->look;
        card->use_signs =
            use_signs_read(&card->reading, &report->users, card->state == CARD_ASLEEP);
    }
}

void card_count_xid(struct card *card, unsigned code, uint64_t count)
{
    char label[LABEL_SIZE];
    text_format(label, sizeof label, "%u", code);
    double before = fmax(reading_get(&card->events, METRIC_XID_ERRORS, label), 0);
    reading_set(&card->events, METRIC_XID_LAST, NULL, code);
    reading_set(&card->events, METRIC_XID_ERRORS, label, before + (double)count);
    reading_merge(&card->reading, &card->events);
}

void card_set_state(struct card *card, enum card_state state)
{
    card->state = state;
    card->failure = CARD_FAILURE_NONE;
    card->reading.count = 0;
    /* An Xid is often the last thing that a card says before it is lost. */
    reading_merge(&card->reading, &card->events);
    free(card->processes);
    card->processes = NULL;
    card->process_count = 0;
    card->has_processes = false;
    tenancy_list_free(&card->tenancies);
    mig_list_free(&card->mig_instances);
}

void card_free(struct card *card)
{
    card_forget(card);
    reading_free(&card->reading);
    conditions_clear(&card->conditions);
    free(card);
}

double card_up(const struct card *card)
{
    if (card->state == CARD_PAUSED)
        return NAN;
    return card->state == CARD_DOWN ? 0 : 1;
}
