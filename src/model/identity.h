/* Ids, and which listings are one physical device. */
#pragma once

#include "model/inventory.h"

/* Sets every id and same_as. Of a card's listings, the earliest in the inventory stands for it. */
void identity_assign(struct inventory *inventory);

/* The id of the card at a PCI address, whoever sees it. */
void identity_from_pci(const char *pci_address, char id[ID_SIZE]);
