/* clvitals info */
#include "app/client.h"

#include "base/mem.h"
#include "base/text.h"
#include "base/units.h"
#include "model/device.h"
#include "model/reading.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *known(const cJSON *object, const char *key)
{
    const char *text = json_text(object, key);
    return text[0] ? text : "unknown";
}

/* A list or object is its values in a row; so an extension and its version read "name 1.0.0". */
// NOLINTNEXTLINE(misc-no-recursion): json_parse() bounds the depth
static void print_value(const cJSON *value)
{
    if (cJSON_IsString(value)) {
        fputs(value->valuestring, stdout);
    } else if (cJSON_IsNumber(value)) {
        printf("%.0f", value->valuedouble);
    } else if (cJSON_IsBool(value)) {
        fputs(cJSON_IsTrue(value) ? "yes" : "no", stdout);
    } else if (!value->child) {
        fputs("none", stdout);
    }
    for (const cJSON *item = value->child; item; item = item->next) {
        print_value(item);
        fputs(!item->next ? "" : cJSON_IsArray(value) ? ", " : " ", stdout);
    }
}

static void print_members(const cJSON *object, const char *before)
{
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, object) {
        printf("  %-52s %s", item->string, before);
        print_value(item);
        putchar('\n');
    }
}

static void print_properties(const cJSON *entry)
{
    print_members(json_member(entry, "properties"), "");
    print_members(json_member(entry, "property_errors"), "failed: ");
}

static void print_heading(const char *kind, const cJSON *entry)
{
    printf("%s %s%s: %s\n", kind, json_text(entry, "id"),
           cJSON_IsTrue(json_member(entry, "default")) ? " (default)" : "", known(entry, "name"));
}

static void print_platform(const cJSON *platform)
{
    print_heading("Platform", platform);
    printf("  Vendor     %s\n  Version    %s\n  Devices    ", known(platform, "vendor"),
           known(platform, "version"));
    print_value(json_member(platform, "devices"));
    putchar('\n');
    const cJSON *context = NULL;
    cJSON_ArrayForEach (context, json_member(platform, "contexts")) {
        printf("  Context of type %-12s ", context->string);
        print_value(json_member(context, json_text(context, "error")[0] ? "error" : "devices"));
        putchar('\n');
    }
}

static const char *yes_or_no(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(json_member(object, key)) ? "yes" : "no";
}

static void print_opencl_limits(const cJSON *device)
{
    printf("  Platform   %s, %s\n", json_text(device, "platform_id"), known(device, "version"));
    printf("  Compute    %s units at %s; fp16 %s, fp64 %s\n",
           show_number(json_number(device, "compute_units"), "").text,
           show_number(json_number(device, "max_clock_mhz"), "MHz").text, yes_or_no(device, "fp16"),
           yes_or_no(device, "fp64"));
    printf("  Memory     %s global (%s in one buffer), %s local, %s constant\n",
           show_bytes(json_number(device, "global_memory_bytes")).text,
           show_bytes(json_number(device, "max_alloc_bytes")).text,
           show_bytes(json_number(device, "local_memory_bytes")).text,
           show_bytes(json_number(device, "constant_memory_bytes")).text);
    printf("  Groups     up to %s work-items",
           show_number(json_number(device, "max_work_group_size"), "").text);
    const char *separator = ", within ";
    const cJSON *size = NULL;
    cJSON_ArrayForEach (size, json_member(device, "max_work_item_sizes")) {
        printf("%s%.0f", separator, size->valuedouble);
        separator = " x ";
    }
    putchar('\n');
}

static void print_if_known(const char *label, const cJSON *object, const char *key)
{
    if (json_text(object, key)[0])
        printf("  %-10s %s\n", label, json_text(object, key));
}

static void print_device(const cJSON *device)
{
    print_heading("Device", device);
    printf("  Type       %s, by %s\n  Driver     %s\n", json_text(device, "type"),
           known(device, "vendor"), known(device, "driver_version"));
    print_if_known("Same as", device, "same_as");
    print_if_known("PCI", device, "pci_address");
    print_if_known("UUID", device, "uuid");
    if (json_text(device, "platform_id")[0])
        print_opencl_limits(device);
}

static void print_readings(const cJSON *card, bool all)
{
    static const struct {
        enum metric metric;
        const char *label;
        const char *unit;
        double factor;
    } summary[] = {
        {METRIC_UTILIZATION, NULL, "% busy", 100}, {METRIC_MEMORY_USED, NULL, " MiB used", 0x1p-20},
        {METRIC_TEMPERATURE, "gpu", " C", 1},      {METRIC_POWER, NULL, " W", 1},
        {METRIC_CLOCK, "graphics", " MHz", 1e-6},  {METRIC_PCIE_WIDTH, NULL, " PCIe lanes", 1},
    };
    struct reading reading = {0};
    reading_from_json(&reading, card);
    printf("  Sensors    %s", json_text(card, "state"));
    for (size_t i = 0; i < COUNT_OF(summary); i++) {
        double number = reading_get(&reading, summary[i].metric, summary[i].label);
        if (!isnan(number))
            printf(", %.0f%s", number * summary[i].factor, summary[i].unit);
    }
    putchar('\n');
    READING_EACH (value, &reading) {
        char name[NAME_SIZE];
        text_format(name, sizeof name, "%s %s", metric_table[value->metric].name, value->label);
        if (all)
            printf("  %-52s %.15g\n", name, value->number);
        else if (value->metric == METRIC_THROTTLED && value->number > 0)
            printf("  Throttled  %s\n", value->label);
    }
    reading_free(&reading);
    const cJSON *process = NULL;
    cJSON_ArrayForEach (process, json_member(card, "processes"))
        printf("  Process    %.0f %s, %s\n", json_number(process, "pid"),
               json_text(process, "name"), show_bytes(json_number(process, "memory_bytes")).text);
}

static void print_report(const cJSON *inventory, bool all)
{
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, json_member(inventory, "platforms")) {
        print_platform(entry);
        if (all)
            print_properties(entry);
        putchar('\n');
    }
    cJSON_ArrayForEach (entry, json_member(inventory, "devices")) {
        print_device(entry);
        const cJSON *card =
            json_find(json_member(inventory, "sensors"), "device", json_text(entry, "id"));
        if (card)
            print_readings(card, all);
        if (all)
            print_properties(entry);
        putchar('\n');
    }
    cJSON_ArrayForEach (entry, json_member(inventory, "problems"))
        printf("Problem: %s\n  %s\n", json_text(entry, "message"), json_text(entry, "hint"));
}

static int report(struct client *client)
{
    const struct invocation *invocation = client->invocation;
    struct response inventory = client_call(client, "GET", "/inventory", NULL);
    int status = EXIT_SUCCESS;
    if (inventory.error.code)
        status = command_fail_request(invocation, &inventory);
    else if (invocation->json)
        fputs(inventory.text.data, stdout);
    else
        print_report(inventory.json, command_option(invocation, "all"));
    response_free(&inventory);
    return status;
}

static int run_info(struct invocation *invocation)
{
    struct client client;
    struct error error;
    int status = client_open_inventory(&client, invocation, &error)
                     ? report(&client)
                     : command_fail(invocation, &error, EXIT_FAILURE);
    client_close(&client);
    return status;
}

const struct command info_command = {
    .name = "info",
    .summary = "List the platforms and devices",
    .description = "Prints the platforms and devices that this environment shows, with their "
                   "readings and any problems.",
    .options =
        (const struct command_option[]){
            {"all", NULL, "Add every property and reading."},
            {"contexts", NULL, "Try a context of each device type on each platform."},
            {0},
        },
    .example = "clvitals info --all",
    .run = run_info,
};
