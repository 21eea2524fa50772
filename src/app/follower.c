#include "app/follower.h"

#include "app/ownership.h"
#include "app/setup.h"

#include <unistd.h>

enum {
    STAND_BACK_MS = 3000,   /* longer than whoever waits sleeps between its tries */
    DAEMON_LIMIT_MS = 5000, /* after which what we show is called stale */
};

void follower_end(struct follower *follower)
{
    if (follower->is_open)
        client_close(&follower->client);
    follower->is_open = false;
}

static bool take_outcome(struct follower *follower, bool has_opened)
{
    follower->is_open = true;
    if (!has_opened)
        follower_end(follower);
    follower->had_daemon |= has_opened && setup_is_daemon(follower->client.owner_setup);
    return has_opened;
}

bool follower_start(struct follower *follower, struct invocation *invocation)
{
    *follower = (struct follower){0};
    return take_outcome(follower, client_open(&follower->client, invocation, &follower->error));
}

/* The system's daemon does not wait for an owner in a user's own directory. */
static bool has_system_owner_come(const struct invocation *invocation)
{
    const char *stem = invocation->settings.system_stem;
    int connection = stem && stem[0] ? ownership_connect(stem) : -1;
    if (connection >= 0)
        close(connection);
    return connection >= 0;
}

static bool is_in_the_way(struct client *client)
{
    struct response owner = client_call(client, "GET", "/owner", NULL);
    bool is_awaited = cJSON_IsTrue(json_member(owner.json, "is_awaited"));
    response_free(&owner);
    return is_awaited || has_system_owner_come(client->invocation);
}

bool follower_renew(struct follower *follower)
{
    struct client *client = &follower->client;
    if (follower->is_open && !follower->had_daemon && is_in_the_way(client)) {
        follower_end(follower);
        error_set(&follower->error, "gave_way", "another clvitals is taking over");
        follower->next_try_ms = clock_now_ms() + STAND_BACK_MS;
    }
    if (!follower->is_open) {
        struct error error;
        take_outcome(follower, client_open_daemon(client, client->invocation, &error));
    }
    if (!follower->is_open && !follower->had_daemon && clock_now_ms() >= follower->next_try_ms)
        take_outcome(follower, client_try_open(client, client->invocation, &follower->error));
    client->limit_ms = follower->had_daemon ? DAEMON_LIMIT_MS : 0;
    return follower->is_open;
}

bool follower_lose(struct follower *follower, const struct error *error)
{
    follower->error = *error;
    if (follower->client.connection.fd >= 0)
        return false;
    follower_end(follower);
    return true;
}
