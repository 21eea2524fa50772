/* Keeps two clvitals processes from benchmarking one card at once. */
#pragma once

#include "model/device.h"

enum {
    LOCK_NONE = -1, /* the system offers no lock */
    LOCK_TAKEN = -2,
};

/* Takes a card's benchmark lock without waiting, and returns the descriptor that holds it. The lock
 * is on the card's own directory in sysfs, which every user can open and no state directory moves.
 * A card that has none gets a name in the kernel's abstract socket namespace. */
int card_lock_take(const char *sysfs_root, const struct device *device);
