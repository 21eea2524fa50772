/* clvitals pause, and clvitals resume */
#include "app/client.h"

#include "base/text.h"
#include "base/units.h"

#include <stdio.h>

static const double longest_pause_s = 86400;

static void print_outcome(const cJSON *reply)
{
    const char *until = json_text(reply, "paused_until");
    if (until[0])
        printf("The daemon has let go of the cards until %s.\n", show_time(until).text);
    else
        puts("The daemon is watching the cards.");
}

/* With no duration it ends the pause. */
static int send_pause(struct client *client)
{
    const struct invocation *invocation = client->invocation;
    const char *note = command_option(invocation, "note");
    double seconds = 0;
    if (invocation->words[0])
        text_to_seconds(invocation->words[0], &seconds);
    cJSON *body = cJSON_CreateObject();
    json_add_number(body, "seconds", seconds);
    if (note)
        cJSON_AddStringToObject(body, "note", note);
    struct response reply = client_call(client, "POST", "/sensors/pause", body);
    return command_show(invocation, &reply, print_outcome);
}

static int run_pause(struct invocation *invocation)
{
    const char *text = invocation->words[0];
    double seconds = 0;
    if (!text)
        return command_refuse(invocation, "pause needs a duration, such as 10m");
    if (!text_to_seconds(text, &seconds) || seconds <= 0 || seconds > longest_pause_s)
        return command_refuse(
            invocation, "pause takes a duration of up to a day, such as 10m, not '%.60s'", text);
    return client_run(invocation, client_open_daemon, send_pause);
}

static int run_resume(struct invocation *invocation)
{
    return client_run(invocation, client_open_daemon, send_pause);
}

static const struct command_option options[] = {{"note", "TEXT", "Say why, for the event log."},
                                                {0}};

const struct command pause_command = {
    .name = "pause",
    .words = "DURATION",
    .most_words = 1,
    .summary = "Have the daemon let go of the cards, as for a reset",
    .description =
        "Has the daemon let go of the cards for up to a day, so that they can be reset or their "
        "driver replaced. It returns once they are free. It needs a running daemon.",
    .options = options,
    .exit_status = "0 once the cards are free, 1 if they are not, and 2 if no daemon is running.",
    .example = "clvitals pause 10m --note 'resetting GPU 3'",
    .run = run_pause,
};

const struct command resume_command = {
    .name = "resume",
    .summary = "End a pause",
    .description = "Ends a pause before its time. It needs a running daemon.",
    .options = options,
    .example = "clvitals resume",
    .run = run_resume,
};
