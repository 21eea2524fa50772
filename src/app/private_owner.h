/* The owner that a command starts when none is running. It has no TCP port, and ends with its last
 * client, who need not be the one that started it. */
#pragma once

#include "app/command.h"

struct private_owner {
    int connection; /* to it */
    /* What it and the drivers have logged. It does not keep the command's own output open, which a
     * shell may be waiting to see the end of. */
    int log;
};

/* Hands over the lock, which is -1 for an owner with no history. */
bool private_owner_start(const struct settings *settings, catalogue_entry *catalogue, int lock,
                         struct private_owner *owner, struct error *error);
