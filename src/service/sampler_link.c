#include "service/sampler_link.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"

#include <string.h>

enum {
    MAX_CARDS = 256,
    HUNG_AFTER_MS = 10000,  /* beyond the readings' expiry */
    FIRST_ROUND_MS = 60000, /* a driver may take seconds to bring up each card */
    FIRST_RETRY_MS = 250,
    LONGEST_RETRY_MS = 30000,
};

static int64_t interval_ms(const struct monitor *monitor)
{
    return (int64_t)(monitor->settings->sensor_interval_s * 1000);
}

int64_t sampler_link_lifetime_ms(const struct monitor *monitor)
{
    return 2 * interval_ms(monitor) + 2000;
}

static void set_trouble(struct sampler_link *link, const char *trouble)
{
    bool changed = !link->settled || strcmp(link->trouble, trouble) != 0;
    link->settled = true;
    text_copy(link->trouble, sizeof link->trouble, trouble);
    if (changed)
        link->monitor->on_inventory_change(link->monitor->context);
}

static struct card **place_of(struct sampler_link *link, const cJSON *message, size_t *position)
{
    struct card **place = &link->monitor->cards;
    char key[ID_SIZE];
    card_read_key(message, key);
    for (*position = 0; *place && strcmp((*place)->key, key) != 0; ++*position)
        place = &(*place)->next;
    return place;
}

static void take_report(struct sampler_link *link, const cJSON *report)
{
    struct monitor *monitor = link->monitor;
    size_t position = 0;
    struct card **place = place_of(link, report, &position);
    bool is_new = !*place;
    char address[PCI_ADDRESS_SIZE];
    pci_address_parse(json_text(report, "key"), address);
    bool is_quick = cJSON_IsTrue(json_member(report, "watch"));
    if (is_new &&
        (is_quick || position >= MAX_CARDS || (link->source == SOURCE_NVML && !address[0])))
        return;
    if (is_new)
        *place = card_new(link->source, report);
    struct card *card = *place;
    if (is_quick) {
        struct reading quick = {0};
        reading_from_json(&quick, json_member(report, "values"));
        conditions_add(&card->conditions, &quick, clock_now_s());
        reading_free(&quick);
        return;
    }
    /* A card that was first seen asleep tells its name when it wakes. */
    is_new |= strcmp(card->own.name, json_text(report, "name")) != 0 && card->state == CARD_ASLEEP;
    card_update(card, report, clock_now_ms(), clock_wall_ms(),
                (int64_t)(monitor->settings->peak_window_s * 1000));
    card->heard_round = link->rounds;
    if (is_new)
        monitor->on_inventory_change(monitor->context);
    if (json_count(report, "check"))
        monitor->on_reading(monitor->context);
}

static void take_xid(struct sampler_link *link, const cJSON *message)
{
    size_t position = 0;
    struct card *card = *place_of(link, message, &position);
    if (!card)
        return;
    struct gpu_event event = {.kind = GPU_EVENT_XID,
                              .code = (unsigned)json_count(message, "code"),
                              .wall_ms = clock_wall_ms(),
                              .count = 1};
    memcpy(event.pci_address, card->own.pci_address, PCI_ADDRESS_SIZE);
    card_count_xid(card, event.code);
    gpu_event_queue_add(&link->monitor->events, &event);
    link->monitor->on_reading(link->monitor->context);
}

static void take_round(struct sampler_link *link, const cJSON *message)
{
    /* A new sampler does not know of a card that went before it started. */
    for (struct card *card = link->monitor->cards; card; card = card->next) {
        if (card->source == link->source && card->heard_round != link->rounds) {
            card_set_state(card, CARD_DOWN);
            card->failure = CARD_FAILURE_LOST;
        }
    }
    link->rounds++;
    link->succeeded = true;
    link->failures = 0;
    link->unopened_count = cJSON_IsTrue(json_member(message, "lost")) ? 1 : 0;
    link->round_ms = clock_now_ms();
    link->duration_s = json_number(message, "seconds");
    set_trouble(link, json_text(message, "trouble"));
    link->monitor->on_reading(link->monitor->context);
}

static bool on_message(void *context, const cJSON *message)
{
    struct sampler_link *link = context;
    struct monitor *monitor = link->monitor;
    child_set_deadline(link->sampler, sampler_link_lifetime_ms(monitor) + HUNG_AFTER_MS);
    if (message_is(message, "card")) {
        take_report(link, message);
    } else if (message_is(message, "xid")) {
        take_xid(link, message);
    } else if (message_is(message, "failed")) {
        child_stop(link->sampler);
        set_trouble(link, json_text(message, "message"));
    } else if (message_is(message, "round")) {
        take_round(link, message);
    }
    return true;
}

static void on_wedged(void *context, const struct child_end *end)
{
    struct sampler_link *link = context;
    link->succeeded = false;
    if (!end->asked) {
        char trouble[MESSAGE_SIZE];
        text_format(trouble, sizeof trouble, "the sampler process %s", end->reason);
        set_trouble(link, trouble);
    }
    link->monitor->on_inventory_change(link->monitor->context);
    link->monitor->on_reading(link->monitor->context);
}

static void retry_later(struct sampler_link *link)
{
    int64_t delay_ms = (int64_t)FIRST_RETRY_MS << MIN(link->failures, 16);
    link->failures++;
    loop_start_timer(link->monitor->loop, &link->retry, MIN(delay_ms, LONGEST_RETRY_MS));
}

static void on_exit_of_sampler(void *context, const struct child_end *end)
{
    struct sampler_link *link = context;
    link->sampler = NULL;
    retry_later(link);
    on_wedged(link, end);
}

void sampler_link_start(void *context)
{
    static const struct child_handlers handlers = {on_message, on_wedged, on_exit_of_sampler};
    struct sampler_link *link = context;
    const struct monitor *monitor = link->monitor;
    if (!link->wanted || link->sampler || monitor->stopped || monitor->pause.running)
        return;
    struct error error;
    link->sampler = child_spawn(monitor->loop, "sampler", NULL, &handlers, link, &error);
    if (!link->sampler) {
        retry_later(link);
        set_trouble(link, error.message);
        return;
    }
    cJSON *start = message_new("start");
    json_add_text(start, "source", source_names[link->source]);
    json_add_number(start, "interval_ms", (double)interval_ms(monitor));
    json_add_clean_text(start, "sysfs_root", monitor->settings->sysfs_root);
    json_add_clean_text(start, "proc_root", monitor->settings->proc_root);
    cJSON_AddBoolToObject(start, "processes", monitor->settings->processes);
    /* What a card lacks is logged by the daemon's first sampler that gets as far as a round. */
    cJSON_AddBoolToObject(start, "log", monitor->settings->is_daemon && !link->round_ms);
    child_send(link->sampler, start);
    child_set_deadline(link->sampler, FIRST_ROUND_MS);
}
