/* Which user of this machine is at the other end of a connection. For src/http alone. */
#pragma once

#include "model/device.h"

#include <sys/socket.h>
#include <sys/types.h>

struct peer {
    bool is_operator;   /* root, our own user, or a member of our group */
    char name[ID_SIZE]; /* "" if the kernel does not say who it is */
};

bool peer_is_loopback(const struct sockaddr *address);

/* For a Unix socket, or a TCP one whose other end is on this machine. */
struct peer peer_identify(int fd);
