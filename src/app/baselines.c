/* clvitals baselines */
#include "app/removal.h"

#include "base/units.h"
#include "model/inventory.h"

#include <stdio.h>
#include <stdlib.h>

static void print_baselines(const cJSON *list)
{
    if (!list->child)
        puts("There are no baselines. A verified run sets one.");
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, list)
        printf("%-20s %-24s %16s  set %.10s, latest run at %.0f%%\n", json_text(entry, "device"),
               json_text(entry, "label"),
               show_quantity(json_number(entry, "value"), json_text(entry, "unit")).text,
               json_text(entry, "set_at"), 100 * json_number(entry, "latest_ratio"));
}

static int add_baselines(struct client *client, const char *device, cJSON *list)
{
    struct buffer path = {0};
    buffer_add(&path, "/baselines");
    path_add_argument(&path, "device", device);
    path_add_argument(&path, "workload", client->invocation->words[0]);
    struct response response = client_call(client, "GET", path.data, NULL);
    buffer_free(&path);
    int status =
        response.error.code ? command_fail_request(client->invocation, &response) : EXIT_SUCCESS;
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, json_member(response.json, "baselines"))
        cJSON_AddItemToArray(list, cJSON_Duplicate(entry, true));
    response_free(&response);
    return status;
}

static int list_baselines(struct client *client)
{
    const struct invocation *invocation = client->invocation;
    const char *selector = invocation->device ? invocation->device : "all";
    cJSON *page = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(page, "baselines");
    int status = EXIT_SUCCESS;
    for (char device[NAME_SIZE]; !status && inventory_next_selector(&selector, device);)
        status = add_baselines(client, device, list);
    if (!status && invocation->json) {
        command_print_json(page);
        return status;
    }
    if (!status)
        print_baselines(list);
    cJSON_Delete(page);
    return status;
}

static int run_baselines(struct invocation *invocation)
{
    const char *name = invocation->words[0];
    const struct workload_info *info = name ? catalogue_find(invocation->catalogue, name) : NULL;
    struct error error;
    if (name && (!info || info->members)) {
        error_set(&error, "usage", "'%s' is no workload; clvitals --help lists them", name);
        return command_fail(invocation, &error, EXIT_USAGE);
    }
    struct client client;
    int status = EXIT_USAGE;
    if (!client_open(&client, invocation, &error))
        command_fail(invocation, &error, status);
    else if (command_option(invocation, "reset"))
        status = removal_run(&client, "/baselines", (const char *const[]){"workload", name, NULL},
                             "baseline");
    else
        status = list_baselines(&client);
    client_close(&client);
    return status;
}

const struct command baselines_command = {
    .name = "baselines",
    .words = "[WORKLOAD]",
    .most_words = 1,
    .summary = "Print the speeds that the devices are held to, or forget them",
    .description = "Prints the speeds that each device is held to. After --reset, the next "
                   "verified run sets a new one.",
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
