/* clvitals info */
#include "app/client.h"

#include "app/config.h"
#include "base/layout.h"
#include "base/mem.h"
#include "base/text.h"
#include "base/units.h"
#include "model/device.h"
#include "model/reading.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    VERDICT_LIMIT_MS = 2000
};

static const char verdict_path[] = "/health?strict=false";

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
    if (!isnan(json_number(device, "index")))
        printf("  Index      %.0f\n", json_number(device, "index"));
    print_if_known("Same as", device, "same_as");
    print_if_known("PCI", device, "pci_address");
    print_if_known("UUID", device, "uuid");
    print_if_known("Serial", device, "serial");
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
    print_if_known("Part", card, "part_number");
    print_if_known("Firmware", card, "firmware");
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

/* The owner that has given the verdict may see another device under this id. */
static const cJSON *find_diagnosis(const cJSON *verdict, const cJSON *device)
{
    const char *id = json_text(device, json_text(device, "same_as")[0] ? "same_as" : "id");
    const cJSON *diagnosis = json_find(json_member(verdict, "devices"), "id", id);
    const char *ours = json_text(device, "serial");
    const char *theirs = json_text(diagnosis, "serial");
    return ids_differ(ours, theirs) ? NULL : diagnosis;
}

static void print_diagnosis(const cJSON *diagnosis)
{
    printf("  Verdict    %s\n", known(diagnosis, "status"));
    const cJSON *reason = NULL;
    cJSON_ArrayForEach (reason, json_member(diagnosis, "reasons"))
        layout_print("  Reason     ", "%s [%s]", json_text(reason, "message"),
                     json_text(reason, "code"));
}

static void print_report(const cJSON *inventory, const cJSON *verdict, bool all)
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
        print_diagnosis(find_diagnosis(verdict, entry));
        if (all)
            print_properties(entry);
        putchar('\n');
    }
    cJSON_ArrayForEach (entry, json_member(inventory, "problems"))
        printf("Problem: %s\n  %s\n", json_text(entry, "message"), json_text(entry, "hint"));
}

/* The inventory goes on as text, since parsing would round its 64-bit properties. */
static void print_json(const struct response *inventory, const struct response *verdict)
{
    const char *text = inventory->text.data;
    printf("%.*s,\"health\":%s}\n", (int)(strrchr(text, '}') - text), text,
           verdict->error.code ? "null" : text_trim(verdict->text.data));
}

static int report(struct client *client, const struct response *verdict)
{
    const struct invocation *invocation = client->invocation;
    struct response inventory = client_call(client, "GET", "/inventory", NULL);
    int status = EXIT_SUCCESS;
    if (inventory.error.code)
        status = command_fail_request(invocation, &inventory);
    else if (invocation->json)
        print_json(&inventory, verdict);
    else
        print_report(inventory.json, verdict->json, command_option(invocation, "all"));
    response_free(&inventory);
    return status;
}

/* With no owner running, the one that we start sees what we see, so it can answer for both. */
static bool report_alone(struct invocation *invocation, int *status)
{
    struct client client;
    struct error error;
    bool is_ours = client_try_open(&client, invocation, &error) && client.log >= 0;
    if (is_ours) {
        struct response verdict = client_call(&client, "GET", verdict_path, NULL);
        *status = report(&client, &verdict);
        response_free(&verdict);
    }
    client_close(&client);
    return is_ours;
}

static int run_info(struct invocation *invocation)
{
    struct connection owner = {.loop = invocation->loop,
                               .fd =
                                   config_find_owner(&invocation->settings, invocation->state_dir)};
    int status = EXIT_FAILURE;
    if (owner.fd < 0 && report_alone(invocation, &status))
        return status;
    struct response verdict = connection_call(
        &owner,
        (struct call_options){.method = "GET", .path = verdict_path, .limit_ms = VERDICT_LIMIT_MS});
    connection_close(&owner);
    struct client client;
    struct error error;
    status = client_open_inventory(&client, invocation, &error)
                 ? report(&client, &verdict)
                 : command_fail(invocation, &error, EXIT_FAILURE);
    client_close(&client);
    response_free(&verdict);
    return status;
}

const struct command info_command = {
    .name = "info",
    .summary = "List the platforms and devices",
    .description = "Prints the platforms and devices that this environment shows, with each card's "
                   "serial, firmware, readings and verdict, and any problems.",
    .options =
        (const struct command_option[]){
            {"all", NULL, "Add every property and reading."},
            {"contexts", NULL, "Try a context of each device type on each platform."},
            {0},
        },
    .example = "clvitals info --all",
    .run = run_info,
};
