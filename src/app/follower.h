/* The client of a command that watches for as long as it is left to. It outlives a daemon's
 * restart, and gives up a private owner as soon as a daemon or another command waits for that to
 * end. */
#pragma once

#include "app/client.h"

struct follower {
    struct client client;
    bool is_open;
    bool had_daemon; /* from then on, it starts no owner in the daemon's place */
    int64_t next_try_ms;
    struct error error; /* why it is not open */
};

/* Even after a failure, the caller ends the follower. */
bool follower_start(struct follower *follower, struct invocation *invocation);

/* Call it before each round of questions. It returns whether there is an owner to ask. */
bool follower_renew(struct follower *follower);

/* Takes note of a question that has failed. Returns whether that is because the owner has gone. */
bool follower_lose(struct follower *follower, const struct error *error);

void follower_end(struct follower *follower);
