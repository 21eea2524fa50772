/* clvitals baselines */
#include "app/removal.h"

#include "base/layout.h"
#include "base/units.h"

#include <stdio.h>
#include <stdlib.h>

static void print_baselines(const cJSON *page)
{
    static const struct column columns[] = {{"DEVICE"},         {"WORKLOAD", .least_width = 16},
                                            {"BASELINE", true}, {"SET"},
                                            {"LATEST", true},   {0}};
    struct table table = {.columns = columns};
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, json_member(page, "baselines")) {
        table_add(&table, "%s", json_text(entry, "device"));
        table_add(&table, "%s", json_text(entry, "label"));
        table_add(&table, "%s",
                  show_quantity(json_number(entry, "value"), json_text(entry, "unit")).text);
        table_add(&table, "%.10s", show_time(json_text(entry, "set_at")).text);
        table_add(&table, "%s", show_whole(100 * json_number(entry, "latest_ratio"), "%").text);
    }
    if (!table.count)
        puts("There are no baselines. A verified run sets one.");
    table_print(&table, false);
}

static int list_baselines(struct client *client)
{
    const struct invocation *invocation = client->invocation;
    struct response page =
        client_get(client, "/baselines",
                   (const char *const[]){"device", invocation->device, "workload",
                                         invocation->words[0], NULL});
    return command_show(invocation, &page, print_baselines);
}

static int forget_baselines(struct client *client)
{
    const char *const arguments[] = {"workload", client->invocation->words[0], NULL};
    return removal_run(client, "/baselines", arguments, "baseline");
}

static int run_baselines(struct invocation *invocation)
{
    const char *name = invocation->words[0];
    const struct workload_info *info = name ? catalogue_find(invocation->catalogue, name) : NULL;
    if (name && (!info || info->members))
        return command_refuse(invocation, "'%s' is no workload; clvitals --help lists them", name);
    bool resets = command_option(invocation, "reset");
    return client_run(invocation, client_open, resets ? forget_baselines : list_baselines);
}

const struct command baselines_command = {
    .name = "baselines",
    .words = "[WORKLOAD]",
    .most_words = 1,
    .summary = "Print the speeds that the devices are held to, or forget them",
    .description = "Prints the speeds that each device is held to. After --reset, the next "
                   "verified run sets a new one. What --json prints on a good machine can be the "
                   "health.reference_file of others.",
    .options =
        (const struct command_option[]){
            {"device", "D", "Only those of these devices."},
            {"reset", NULL, "Forget them."},
            {"note", "TEXT", "Say why they are forgotten, for the event log."},
            {0},
        },
    .example = "clvitals baselines gemm --device 3 --reset --note 'power limit lowered'",
    .run = run_baselines,
};
