/* clvitals clear */
#include "app/removal.h"

#include <stdio.h>
#include <stdlib.h>

static void print_reasons(const cJSON *holder)
{
    const char *id = json_text(holder, "id");
    const cJSON *reason = NULL;
    cJSON_ArrayForEach (reason, json_member(holder, "reasons"))
        printf("still holds: %s%s%s\n", id, id[0] ? ": " : "", json_text(reason, "message"));
}

static void print_what_holds(struct client *client)
{
    struct response health = client_call(client, "GET", "/health?strict=false", NULL);
    print_reasons(health.json);
    const cJSON *device = NULL;
    cJSON_ArrayForEach (device, json_member(health.json, "devices"))
        print_reasons(device);
    response_free(&health);
}

static int clear(struct client *client)
{
    const struct invocation *invocation = client->invocation;
    const char *const arguments[] = {"accept_link", command_option(invocation, "accept-link"),
                                     NULL};
    int status = removal_run(client, "/health", arguments, "reason");
    if (status != EXIT_USAGE && !invocation->json)
        print_what_holds(client);
    return status;
}

static int run_clear(struct invocation *invocation)
{
    if (!invocation->device)
        return command_refuse(invocation, "clear needs --device, with an id, machine or all");
    return client_run(invocation, client_open, clear);
}

const struct command clear_command = {
    .name = "clear",
    .words = "--device D",
    .summary = "Dismiss what is held against a device",
    .description = "Dismisses the reasons that are held against a device, once it has been seen "
                   "to. Those that its readings still show stay, and are printed.",
    .options =
        (const struct command_option[]){
            {"device", "D", "The devices; or machine, or all."},
            {"note", "TEXT", "Say what was done, for the event log."},
            {"accept-link", NULL, "Only take the card's links, as they now are, for sound."},
            {0},
        },
    .example = "clvitals clear --device 3 --note 'reseated, ticket 4411'",
    .run = run_clear,
};
