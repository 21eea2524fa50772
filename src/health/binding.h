/* Which known card each device is, and the cards that have come, moved and been removed. */
#pragma once

#include "health/subjects.h"

/* After the inventory has changed: ties each physical device to its known card, which it makes if
 * there is none, and notes what has changed about it. */
void binding_renew(const struct health_inputs *inputs);

/* Takes a card that is not here as removed on purpose. Returns how many reasons that ends. */
size_t binding_give_up(const struct occasion *at);
