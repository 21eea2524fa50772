#include "app/verdict_exit.h"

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
 * machine. It does not say on which card, so it counts only for a command on them all. */
int verdict_fail(const struct invocation *invocation, const struct error *error)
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

int verdict_exit_status(const struct invocation *invocation, const cJSON *verdict)
{
    switch (text_find(health_names, json_text(verdict, "status"))) {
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

int verdict_run(struct invocation *invocation, int (*run)(struct client *client))
{
    struct client client;
    struct error error;
    int status =
        client_open(&client, invocation, &error) ? run(&client) : verdict_fail(invocation, &error);
    client_close(&client);
    return status;
}
