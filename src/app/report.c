/* clvitals report */
#include "app/report_file.h"

#include <stdlib.h>

static int fetch_and_write(struct client *client, const struct report_file *file)
{
    const struct invocation *invocation = client->invocation;
    struct response response = report_file_fetch(client, invocation->device);
    struct error error;
    int status = EXIT_SUCCESS;
    if (response.error.code)
        status = command_fail_request(invocation, &response);
    else if (!report_file_write(file, response.json, NULL, &error))
        status = command_fail(invocation, &error, EXIT_FAILURE);
    response_free(&response);
    return status;
}

static int run_report(struct invocation *invocation)
{
    const char *format = command_option(invocation, "format");
    if (format && invocation->json)
        return command_refuse(invocation, "--json and --format both choose the format; give one");
    struct report_file file;
    struct error error;
    if (!report_file_choose(&file, invocation->words[0], invocation->json ? "json" : format,
                            &error))
        return command_fail(invocation, &error, EXIT_USAGE);
    struct client client;
    int status = client_open(&client, invocation, &error)
                     ? fetch_and_write(&client, &file)
                     : command_fail(invocation, &error, EXIT_USAGE);
    client_close(&client);
    return status;
}

const struct command report_command = {
    .name = "report",
    .words = "[FILE]",
    .most_words = 1,
    .summary = "Gather the evidence on a card, for its vendor",
    .description =
        "Prints what a vendor needs for a return, or writes it to FILE: the host, the card's "
        "serial, part number, firmware and driver, what is held against it, the command that "
        "replays that, its error counters, its events, and the readings around the fault.",
    .options =
        (const struct command_option[]){
            {"device", "D", "Only these cards. Name one that has been pulled by its serial."},
            {"format", "F", "text, json or html. The default follows the ending of FILE."},
            {0},
        },
    .example = "clvitals report --device 3 card.html",
    .run = run_report,
};
