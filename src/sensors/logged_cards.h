/* What earlier lines of the kernel's log say about the NVIDIA card at each address. An Xid's own
 * line has only the address. But before the first Xid of a card since that was last started, reset
 * or put in, the driver writes a line with its UUID. */
#pragma once

#include "model/gpu_event.h"

/* A zeroed struct is empty. */
struct logged_cards {
    struct logged_card {
        char pci_address[PCI_ADDRESS_SIZE];
        char uuid[UUID_SIZE];
        bool awaits_reset;
    } * items;
    size_t count;
};

/* Takes note of the line with the UUID. */
void logged_cards_introduce(struct logged_cards *cards, const char *pci_address, const char *uuid);

/* Takes note of an Xid, and gives it its `uuid` and `awaits_reset`. */
void logged_cards_add_xid(struct logged_cards *cards, struct gpu_event *xid);

/* Leaves it empty. */
void logged_cards_free(struct logged_cards *cards);
