/* clvitals usage */
#include "app/client.h"

#include "base/layout.h"
#include "base/units.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static struct shown show_if_known(double value, struct shown shown)
{
    return isnan(value) ? (struct shown){""} : shown;
}

static void add_row(struct table *table, const cJSON *entry)
{
    double idle_s = json_number(entry, "idle_seconds");
    double energy_j = json_number(entry, "energy_joules");
    bool is_complete = cJSON_IsTrue(json_member(entry, "complete"));
    table_add(table, "%s%s", json_text(entry, "slurm_job")[0] ? "job " : "",
              json_text(entry, "tenant"));
    table_add(table, "%s", json_text(entry, "user"));
    table_add(table, "%s", cJSON_IsTrue(json_member(entry, "active")) ? "active" : "ended");
    table_add(table, "%d", cJSON_GetArraySize(json_member(entry, "cards")));
    table_add(table, "%s%s", is_complete ? "" : ">",
              show_duration(json_number(entry, "card_seconds")).text);
    table_add(table, "%s", show_if_known(idle_s, show_duration(idle_s)).text);
    table_add(table, "%s",
              show_whole(100 * json_number(entry, "mean_utilization_ratio"), "%").text);
    table_add(table, "%s", show_if_known(energy_j, show_quantity(energy_j / 3600, "Wh")).text);
}

static void print_usage(const cJSON *page)
{
    static const struct column columns[] = {{"TENANT", .least_width = 14},
                                            {"USER", .least_width = 6},
                                            {"STATE"},
                                            {"CARDS", true},
                                            {"CARD TIME", true},
                                            {"IDLE", true},
                                            {"BUSY", true},
                                            {"ENERGY", true},
                                            {0}};
    struct table table = {.columns = columns};
    bool are_complete = true;
    bool has_shared = false;
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, json_member(page, "usage")) {
        add_row(&table, entry);
        are_complete &= cJSON_IsTrue(json_member(entry, "complete"));
        const cJSON *card = NULL;
        cJSON_ArrayForEach (card, json_member(entry, "cards"))
            has_shared |= json_number(card, "shared_seconds") > 0;
    }
    if (!table.count)
        printf("No such use of a card has been seen since %s.\n",
               show_time(json_text(page, "since")).text);
    table_print(&table, false);
    if (!are_complete)
        layout_print("", "With >, the figures leave out a time for which there are no readings.");
    if (has_shared)
        layout_print("", "A card was shared; --json says how its energy was divided.");
    int shown = cJSON_GetArraySize(json_member(page, "usage"));
    if (json_number(page, "total") > shown)
        printf("These are the latest %d of %.0f; --limit shows more.\n", shown,
               json_number(page, "total"));
}

static int show_usage(struct client *client)
{
    const struct invocation *invocation = client->invocation;
    const char *const arguments[] = {"slurm_job", command_option(invocation, "job"),
                                     "pod",       command_option(invocation, "pod"),
                                     "namespace", command_option(invocation, "namespace"),
                                     "user",      command_option(invocation, "user"),
                                     "limit",     command_option(invocation, "limit"),
                                     "wait",      command_option(invocation, "wait"),
                                     "device",    invocation->device,
                                     NULL};
    struct response page = client_get(client, "/usage", arguments);
    if (cJSON_IsFalse(json_member(page.json, "enabled"))) {
        response_free(&page);
        struct error error;
        error_set(&error, "not_enabled",
                  "the daemon does not look at who uses the cards; set sensors.processes = on");
        return command_fail(invocation, &error, EXIT_FAILURE);
    }
    return command_show(invocation, &page, print_usage);
}

static int run_usage(struct invocation *invocation)
{
    return client_run(invocation, client_open_daemon, show_usage);
}

const struct command usage_command = {
    .name = "usage",
    .summary = "Print what each job, pod or user has used of the cards",
    .description = "Prints the time, the idle time and the energy of each Slurm job, pod or user, "
                   "summed over its cards. It needs a running daemon with sensors.processes on.",
    .options =
        (const struct command_option[]){
            {"job", "ID", "Only this Slurm job."},
            {"pod", "NAME", "Only the pods of this name."},
            {"namespace", "NAME", "Only the pods in this namespace."},
            {"user", "NAME", "Only this user."},
            {"device", "D", "Only those that have used any of these cards."},
            {"limit", "N", "The latest N, in place of 100."},
            {"wait", "DURATION", "Wait this long, at most 30s, for them to leave their cards."},
            {0},
        },
    .example = "clvitals usage --job 4711",
    .run = run_usage,
};
