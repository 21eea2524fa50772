#include "sensors/logged_cards.h"

#include "base/mem.h"
#include "base/text.h"
#include "model/recovery_action.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_CARDS = 256
};

static struct logged_card *find_card(const struct logged_cards *cards, const char *pci_address)
{
    for (size_t i = 0; i < cards->count; i++)
        if (strcmp(cards->items[i].pci_address, pci_address) == 0)
            return &cards->items[i];
    return NULL;
}

void logged_cards_introduce(struct logged_cards *cards, const char *pci_address, const char *uuid)
{
    struct logged_card *card = find_card(cards, pci_address);
    if (!card && cards->count == MAX_CARDS)
        return;
    if (!card) {
        cards->items = mem_resize(cards->items, cards->count + 1, sizeof *cards->items);
        card = &cards->items[cards->count++];
    }
    text_copy(card->pci_address, sizeof card->pci_address, pci_address);
    text_copy(card->uuid, sizeof card->uuid, uuid);
    card->awaits_reset = false;
}

void logged_cards_add_xid(struct logged_cards *cards, struct gpu_event *xid)
{
    struct logged_card *card = find_card(cards, xid->pci_address);
    if (!card)
        return;
    double action = gpu_event_recovery_action(xid);
    if (action >= RECOVERY_NONE)
        card->awaits_reset = action == RECOVERY_RESET || action == RECOVERY_DRAIN_AND_RESET;
    memcpy(xid->uuid, card->uuid, sizeof xid->uuid);
    xid->awaits_reset = card->awaits_reset;
}

void logged_cards_free(struct logged_cards *cards)
{
    free(cards->items);
    *cards = (struct logged_cards){0};
}
