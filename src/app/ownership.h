/* The two files by which a history has one owner: STEM.lock, which the owner holds, and STEM.sock,
 * where it answers. */
#pragma once

#include "service/settings.h"

enum ownership {
    OWNERSHIP_TAKEN,
    OWNERSHIP_OTHERS,
    OWNERSHIP_IMPOSSIBLE, /* the lock cannot be made, opened or set; errno says why */
};

/* Once it is taken, *lock holds it until every copy of that descriptor is closed. */
enum ownership ownership_take(const char *stem, int *lock);

/* For the holder of the lock. Each returns a socket, or -1 with errno set. A daemon's is open to
 * every user, and a private owner's to its own. */
int ownership_listen(const char *stem, enum owner_kind kind);
int ownership_connect(const char *stem);

/* Removes the socket, and lets go of the lock. */
void ownership_give_up(const char *stem, int lock);
