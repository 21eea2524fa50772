/* clvitals check */
#include "app/client.h"

#include "app/config.h"
#include "base/file.h"
#include "base/text.h"
#include "health/reason.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_FAULTY = 1,
    EXIT_CANNOT_TELL = 2,
};

/* The first line of a history's copy of its faults, if that says faulty; else "". */
static void read_stored_fault(const char *stem, char line[MESSAGE_SIZE])
{
    char text[MESSAGE_SIZE] = "";
    char *path = text_join(stem, ".faults");
    file_read(NULL, path, text, sizeof text);
    free(path);
    text[strcspn(text, "\n")] = '\0';
    text_copy(line, MESSAGE_SIZE, text_starts_with(text, "faulty: ") ? text : "");
}

/* With no verdict from an owner, a fault that is already stored must still keep work off the
 * machine. It does not say on which card, so it counts only for a check of them all. */
static int fail(const struct invocation *invocation, const struct error *error)
{
    char fault[MESSAGE_SIZE];
    char *stem = config_first_stem(&invocation->settings, invocation->state_dir);
    read_stored_fault(stem, fault);
    free(stem);
    if (!fault[0] && invocation->settings.state_stem)
        read_stored_fault(invocation->settings.state_stem, fault);
    bool is_faulty = fault[0] && !invocation->device;
    command_fail(invocation, error, 0);
    if (!invocation->json && is_faulty)
        puts(fault);
    else if (!invocation->json)
        printf("unknown: %s\n", error->message);
    return is_faulty ? EXIT_FAULTY : EXIT_CANNOT_TELL;
}

static int print_verdict(const struct invocation *invocation, const struct response *response)
{
    const char *status = json_text(response->json, "status");
    if (invocation->json)
        fputs(response->text.data, stdout);
    else
        printf("%s: %s\n", status, json_text(response->json, "reason"));
    switch (text_find(health_names, status)) {
    case HEALTH_HEALTHY:
        return EXIT_SUCCESS;
    case HEALTH_DEGRADED:
        return command_option(invocation, "strict") ? EXIT_FAULTY : EXIT_SUCCESS;
    case HEALTH_FAULTY:
        return EXIT_FAULTY;
    default:
        return EXIT_CANNOT_TELL;
    }
}

static int check(struct client *client)
{
    struct response response = client_run_check(client);
    int status = response.error.code ? fail(client->invocation, &response.error)
                                     : print_verdict(client->invocation, &response);
    response_free(&response);
    fflush(stdout);
    client_settle(client);
    return status;
}

static int run_check(struct invocation *invocation)
{
    struct client client;
    struct error error;
    int status =
        client_open(&client, invocation, &error) ? check(&client) : fail(invocation, &error);
    client_close(&client);
    return status;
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
