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

int command_clear(struct invocation *invocation)
{
    struct error error;
    if (!invocation->device) {
        error_set(&error, "usage", "clear needs --device, with an id, machine or all");
        return command_fail(invocation, &error, EXIT_USAGE);
    }
    struct client client;
    const char *const arguments[] = {"accept_link", invocation->accept_link ? "true" : NULL, NULL};
    int status = client_open(&client, invocation, &error)
                     ? removal_run(&client, "/health", arguments, "reason")
                     : command_fail(invocation, &error, EXIT_USAGE);
    if (status != EXIT_USAGE && !invocation->json)
        print_what_holds(&client);
    client_close(&client);
    return status;
}
