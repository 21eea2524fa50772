/* clvitals check */
#include "app/client.h"

#include "app/verdict_exit.h"

#include <stdio.h>

static int check(struct client *client)
{
    const struct invocation *invocation = client->invocation;
    struct response response = client_run_check(client);
    if (!response.error.code && invocation->json)
        fputs(response.text.data, stdout);
    else if (!response.error.code)
        printf("%s: %s\n", json_text(response.json, "status"), json_text(response.json, "reason"));
    int status = response.error.code ? verdict_fail(invocation, &response.error)
                                     : verdict_exit_status(invocation, response.json);
    response_free(&response);
    fflush(stdout);
    client_settle(client);
    return status;
}

static int run_check(struct invocation *invocation)
{
    return verdict_run(invocation, check);
}

const struct command check_command = {
    .name = "check",
    .summary = "Test every GPU briefly, and print the verdict in one line",
    .description =
        "Runs the check suite and the health rules on every GPU, and prints one line of verdict.",
    .options =
        (const struct command_option[]){
            {"device", "D",
             "Check only these devices. With the item machine, its own reasons count too."},
            {"strict", NULL, "Exit with 1 for degraded too."},
            {0},
        },
    .exit_status = "0 if healthy or degraded, 1 if faulty, and 2 if it cannot tell.",
    .example = "clvitals check --device 0,1",
    .run = run_check,
};
