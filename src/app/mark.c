/* clvitals mark */
#include "app/client.h"

#include <stdio.h>

static void print_marked(const cJSON *reply)
{
    const cJSON *id = NULL;
    cJSON_ArrayForEach (id, json_member(reply, "marked"))
        printf("%s is held as faulty until it is cleared\n", cJSON_GetStringValue(id));
}

static int mark(struct client *client)
{
    struct buffer path = {0};
    buffer_add(&path, "/health/");
    path_add_escaped(&path, client->invocation->device);
    cJSON *body = cJSON_CreateObject();
    json_add_clean_text(body, "note", command_option(client->invocation, "note"));
    struct response response = client_call(client, "POST", path.data, body);
    buffer_free(&path);
    return command_show(client->invocation, &response, print_marked);
}

static int run_mark(struct invocation *invocation)
{
    if (!invocation->device || !command_option(invocation, "note"))
        return command_refuse(invocation, "mark needs --device, and --note to say why");
    return client_run(invocation, client_open, mark);
}

const struct command mark_command = {
    .name = "mark",
    .words = "--device D --note TEXT",
    .summary = "Hold a card as faulty by hand",
    .description = "Holds a card as faulty for a reason that clvitals cannot see. The mark follows "
                   "the card to another slot, and only clear ends it.",
    .options =
        (const struct command_option[]){
            {"device", "D", "The cards; or machine."},
            {"note", "TEXT", "Say why. It is shown with the verdict."},
            {0},
        },
    .example = "clvitals mark --device 3 --note 'loss turns to NaN, ticket 4411'",
    .run = run_mark,
};
