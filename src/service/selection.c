/* What a selector names, among the devices that are here and the cards that are missed. */
#include "service/service_state.h"

#include "base/mem.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A card's serial must not come to stand for the one that has taken its slot. */
static const char *find_missed(const struct service *service, const char *item)
{
    LEDGER_EACH (record, &service->sync.ledger, NULL, RECORD_CARD) {
        const char *id = record->card.identity.device_id;
        if (record->card.presence != PRESENCE_REMOVED && selector_names_card(item, &record->card) &&
            (!inventory_device(&service->inventory, id) ||
             subjects_find_holder(&service->subjects, record->holder)))
            return id;
    }
    return NULL;
}

const char *service_device_id(struct service *service, const char *selector)
{
    const struct inventory *inventory = &service->inventory;
    bool *marks = mem_alloc((inventory->device_count + 1) * sizeof *marks);
    inventory_mark_any(inventory, selector, marks);
    const struct device **chosen = inventory_marked(inventory, marks);
    const char *id = chosen[0] ? NULL : find_missed(service, selector);
    if (chosen[0] && !chosen[1])
        id = chosen[0]->id;
    free(chosen);
    free(marks);
    return id;
}

static void add_id(struct selection *selection, const char *id)
{
    if (text_find((const char *const *)selection->ids, id) >= 0)
        return;
    selection->ids = mem_resize(selection->ids, selection->count + 2, sizeof *selection->ids);
    selection->ids[selection->count++] = mem_strdup(id);
    selection->ids[selection->count] = NULL;
}

static bool add_item(const struct service *service, const char *item, struct selection *selection,
                     bool *marks, struct error *error)
{
    bool is_all = strcasecmp(item, "all") == 0;
    bool is_machine = strcasecmp(item, "machine") == 0;
    selection->is_all |= is_all;
    selection->with_machine |= is_machine;
    if (inventory_mark_any(&service->inventory, item, marks) || is_all || is_machine)
        return true;
    const char *missed = find_missed(service, item);
    if (missed)
        add_id(selection, missed);
    else if (!item[0])
        inventory_explain_no_match(&service->inventory, item, error);
    else
        error_set(
            error, "no_device",
            "device: there is no device '%.64s'; use all, or an index, PCI address, UUID, serial "
            "or id from /devices or `clvitals status`",
            item);
    return missed;
}

bool service_select(struct service *service, const char *selector, struct selection *selection,
                    struct error *error)
{
    const struct inventory *inventory = &service->inventory;
    *selection = (struct selection){.ids = mem_alloc(sizeof *selection->ids)};
    bool *marks = mem_alloc((inventory->device_count + 1) * sizeof *marks);
    bool is_valid = true;
    for (char item[NAME_SIZE]; is_valid && inventory_next_selector(&selector, item);)
        is_valid = add_item(service, item, selection, marks, error);
    for (size_t i = 0; i < inventory->device_count; i++)
        if (marks[i])
            add_id(selection, inventory->devices[i]->id);
    free(marks);
    if (!is_valid)
        selection_free(selection);
    return is_valid;
}

bool selection_has_card(const struct selection *selection, const struct service_view *view,
                        const struct card *card)
{
    for (size_t i = 0; i < selection->count; i++) {
        const struct device *device = inventory_device(view->inventory, selection->ids[i]);
        if (device && cards_find(view->monitor->cards, device) == card)
            return true;
    }
    return false;
}

struct selection selection_of_cards(const struct selection *selection,
                                    const struct service_view *view)
{
    struct selection cards = {.ids = mem_alloc(sizeof *cards.ids)};
    for (const struct card *card = view->monitor->cards; card; card = card->next)
        if (selection_has_card(selection, view, card))
            add_id(&cards, device_card(card->device)->id);
    return cards;
}

void selection_use_first_listings(struct selection *selection, const struct inventory *inventory)
{
    for (size_t i = 0; i < selection->count; i++) {
        const struct device *device = inventory_device(inventory, selection->ids[i]);
        if (device && device->same_as) {
            free(selection->ids[i]);
            selection->ids[i] = mem_strdup(device->same_as->id);
        }
    }
}

void selection_free(struct selection *selection)
{
    for (size_t i = 0; i < selection->count; i++)
        free(selection->ids[i]);
    free(selection->ids);
    *selection = (struct selection){0};
}
