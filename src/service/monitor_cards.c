/* Which cards there are: one record for each slot, and never two with one card's identity. */
#include "service/monitor_parts.h"

#include "base/clock.h"
#include "sensors/sources.h"
#include "service/sampler_link.h"

#include <string.h>

enum {
    MAX_CARDS = 256
};

/* The link that leads to the card with this key, or else the end of the list. */
static struct card **find_place(struct card **list, const char *key)
{
    while (*list && strcmp((*list)->key, key) != 0)
        list = &(*list)->next;
    return list;
}

struct card *monitor_find_card(const struct monitor *monitor, const char *key)
{
    struct card *cards = monitor->cards;
    return *find_place(&cards, key);
}

static size_t count_cards(const struct card *list)
{
    size_t count = 0;
    for (; list; list = list->next)
        count++;
    return count;
}

static struct card *move_card(struct card *card, struct card **from_list, struct card **to_list)
{
    *find_place(from_list, card->key) = card->next;
    card->next = NULL;
    *find_place(to_list, card->key) = card;
    return card;
}

/* The record of another slot that has this card's identity, or NULL. */
static struct card *find_elsewhere(const struct monitor *monitor, const struct card_report *report)
{
    for (struct card *card = monitor->cards; card; card = card->next)
        if (strcmp(card->key, report->key) != 0 && card_matches(card, &report->description))
            return card;
    return NULL;
}

static void forget_card(struct monitor *monitor, struct card *card)
{
    card_forget(card);
    xid_tally_forget(&monitor->xids, card->key);
}

/* Drops the record of the slot that a card has moved from. */
static void vacate_old_slot(struct sampler_link *link, const struct card_report *report)
{
    struct monitor *monitor = link->monitor;
    struct card *old = find_elsewhere(monitor, report);
    if (!old)
        return;
    /* If it is there too, then two cards claim one identity, and both are real. */
    if (old->heard_round == link->rounds && old->failure != CARD_FAILURE_LOST)
        return;
    forget_card(monitor, old);
    old->device = &old->own;
    move_card(old, &monitor->cards, &monitor->vacated);
}

/* NULL if the report is not to have a record. */
static struct card *add_card(struct sampler_link *link, const struct card_report *report)
{
    struct monitor *monitor = link->monitor;
    char address[PCI_ADDRESS_SIZE];
    pci_address_parse(report->key, address);
    if (link->source == SOURCE_NVML && !address[0])
        return NULL;
    /* A sampler goes on reporting the slot that a card has moved from. */
    if (report->failure == CARD_FAILURE_LOST && find_elsewhere(monitor, report))
        return NULL;
    struct card *vacated = *find_place(&monitor->vacated, report->key);
    if (vacated && report->failure == CARD_FAILURE_LOST)
        return NULL;
    if (vacated)
        return move_card(vacated, &monitor->vacated, &monitor->cards);
    if (count_cards(monitor->cards) + count_cards(monitor->vacated) >= MAX_CARDS)
        return NULL;
    struct card *card = card_new(link->source, sources[link->source]->name, report->key);
    *find_place(&monitor->cards, card->key) = card;
    /* The kernel's log is read before any card is known. */
    for (size_t i = 0; i < monitor->xids.count; i++) {
        const struct xid_count *xids = &monitor->xids.items[i];
        if (strcmp(xids->pci_address, card->key) == 0 &&
            !ids_differ(xids->uuid, report->description.unique_id))
            card_count_xid(card, xids->code, xids->count);
    }
    return card;
}

bool monitor_take_report(struct sampler_link *link, struct card_report *report)
{
    struct monitor *monitor = link->monitor;
    struct card *card = monitor_find_card(monitor, report->key);
    bool is_lost = report->failure == CARD_FAILURE_LOST;
    bool changed = !card || is_lost != (card->failure == CARD_FAILURE_LOST);
    if (!card)
        card = add_card(link, report);
    /* After a swap, one vendor's source still reports the loss of what the other's now reads. */
    if (!card || (is_lost && card->source != link->source))
        return false;
    if (card->source != link->source || card_differs(card, &report->description)) {
        forget_card(monitor, card);
        changed = true;
    }
    card->source = link->source;
    card->source_name = sources[link->source]->name;
    changed |= card_describe(card, &report->description);
    if (changed && !is_lost)
        vacate_old_slot(link, report);
    struct usage_time time = {.now_ms = clock_now_ms(),
                              .wall_ms = clock_wall_ms(),
                              .longest_step_ms = sampler_link_lifetime_ms(monitor)};
    if (monitor->settings->processes)
        usage_add(&monitor->usage, card, report, time);
    card_update(card, report, time.now_ms, time.wall_ms,
                (int64_t)(monitor->settings->peak_window_s * 1000));
    if (!report->look) /* a fresh look comes between two rounds */
        card->heard_round = link->rounds;
    return changed;
}

/* A new sampler does not know of a card that went before it started. */
bool monitor_mark_unheard(struct sampler_link *link)
{
    bool changed = false;
    for (struct card *card = link->monitor->cards; card; card = card->next) {
        if (card->source != link->source || card->heard_round == link->rounds)
            continue;
        changed |= card->failure != CARD_FAILURE_LOST;
        card_set_state(card, CARD_DOWN);
        card->failure = CARD_FAILURE_LOST;
    }
    return changed;
}
