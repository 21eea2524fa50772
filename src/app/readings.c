/* clvitals readings */
#include "app/client.h"

#include "base/layout.h"
#include "base/mem.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    USUAL_STRETCH_S = 3600,
    ROWS_TO_READ = 30, /* of one card, for a person */
};

/* One step of one card. Where it is a single reading, the three rows are the same. */
struct step {
    const cJSON *mean;
    const cJSON *least;
    const cJSON *greatest;
};

static struct step first_step(const cJSON *card)
{
    const cJSON *mean = cJSON_GetArrayItem(json_member(card, "rows"), 0);
    const cJSON *least = cJSON_GetArrayItem(json_member(card, "least"), 0);
    const cJSON *greatest = cJSON_GetArrayItem(json_member(card, "greatest"), 0);
    return (struct step){mean, least ? least : mean, greatest ? greatest : mean};
}

static struct step next_step(struct step step)
{
    return (struct step){step.mean->next, step.least ? step.least->next : NULL,
                         step.greatest ? step.greatest->next : NULL};
}

static double value_at(const cJSON *row, int position)
{
    return cJSON_GetNumberValue(cJSON_GetArrayItem(row, position));
}

static void format_time(const cJSON *row, char out[RFC3339_SIZE])
{
    clock_format((int64_t)(fmax(value_at(row, 0), 0) * 1000), out);
}

/* A spreadsheet would run a text that starts like a formula. */
static void print_csv_text(const char *text)
{
    fputs(text[0] && strchr("=+-@", text[0]) ? ",\"'" : ",\"", stdout);
    for (; *text; text++)
        printf(*text == '"' ? "\"%c" : "%c", *text);
    putchar('"');
}

static void print_csv_values(const cJSON *row, int count)
{
    for (int i = 1; i < count; i++)
        printf(isnan(value_at(row, i)) ? "," : ",%.15g", value_at(row, i));
}

static void print_csv(const cJSON *page)
{
    static const char *const prefixes[] = {"", "least_", "greatest_"};
    const cJSON *columns = json_member(page, "columns");
    int count = cJSON_GetArraySize(columns);
    fputs("time,device,uuid,serial", stdout);
    for (size_t kind = 0; kind < COUNT_OF(prefixes); kind++)
        for (int i = 1; i < count; i++)
            printf(",%s%s", prefixes[kind], cJSON_GetStringValue(cJSON_GetArrayItem(columns, i)));
    putchar('\n');
    const cJSON *card = NULL;
    cJSON_ArrayForEach (card, json_member(page, "history")) {
        for (struct step step = first_step(card); step.mean; step = next_step(step)) {
            char time[RFC3339_SIZE];
            format_time(step.mean, time);
            fputs(time, stdout);
            print_csv_text(json_text(card, "device"));
            print_csv_text(json_text(card, "uuid"));
            print_csv_text(json_text(card, "serial"));
            print_csv_values(step.mean, count);
            print_csv_values(step.least, count);
            print_csv_values(step.greatest, count);
            putchar('\n');
        }
    }
}

static void print_card(const cJSON *columns, const cJSON *card)
{
    static const struct column titles[] = {
        {"TIME"},        {"BUSY", true}, {"MEMORY", true}, {"TEMP", true}, {"MAX", true},
        {"POWER", true}, {"MAX", true},  {"CLOCK", true},  {"MIN", true},  {0}};
    int busy = json_position(columns, "utilization_ratio");
    int memory = json_position(columns, "memory_used_bytes");
    int temperature = json_position(columns, "temperature_celsius");
    int power = json_position(columns, "power_watts");
    int clock = json_position(columns, "clock_hertz");
    struct table table = {.columns = titles};
    for (struct step step = first_step(card); step.mean; step = next_step(step)) {
        const cJSON *least = step.least == step.mean ? NULL : step.least;
        const cJSON *greatest = step.greatest == step.mean ? NULL : step.greatest;
        double bytes = value_at(step.mean, memory);
        char time[RFC3339_SIZE];
        format_time(step.mean, time);
        table_add(&table, "%s", show_time(time).text);
        table_add(&table, "%s", show_whole(100 * value_at(step.mean, busy), "%").text);
        table_add(&table, "%s", isnan(bytes) ? "" : show_bytes(bytes).text);
        table_add(&table, "%s", show_whole(value_at(step.mean, temperature), "C").text);
        table_add(&table, "%s", show_whole(value_at(greatest, temperature), "C").text);
        table_add(&table, "%s", show_whole(value_at(step.mean, power), "W").text);
        table_add(&table, "%s", show_whole(value_at(greatest, power), "W").text);
        table_add(&table, "%s", show_whole(value_at(step.mean, clock) / 1e6, "MHz").text);
        table_add(&table, "%s", show_whole(value_at(least, clock) / 1e6, "MHz").text);
    }
    if (!table.count)
        puts("It has no readings from that time.");
    table_print(&table, false);
}

static void print_tables(const cJSON *page)
{
    const cJSON *cards = json_member(page, "history");
    if (!cJSON_GetArraySize(cards))
        puts("No card has readings.");
    const cJSON *card = NULL;
    cJSON_ArrayForEach (card, cards) {
        const char *serial = json_text(card, "serial");
        if (card != cards->child)
            putchar('\n');
        layout_print("", "%s%s%s%s, in steps of %s", json_text(card, "device"),
                     serial[0] ? ", serial " : "", serial,
                     cJSON_IsFalse(json_member(card, "present")) ? ", no longer here" : "",
                     show_duration(json_number(page, "step_seconds")).text);
        print_card(json_member(page, "columns"), card);
    }
}

/* Round steps, which the history can make from those that it keeps. */
static const char *choose_step(double stretch_s)
{
    static const char *const steps[] = {"1s", "2s",  "5s",  "10s", "30s", "1m", "2m",
                                        "5m", "15m", "30m", "1h",  "3h",  "6h"};
    size_t at = 0;
    for (double step_s = 0; at + 1 < COUNT_OF(steps); at++)
        if (text_to_seconds(steps[at], &step_s) && floor(stretch_s / step_s) <= ROWS_TO_READ)
            break;
    return steps[at];
}

static int show_readings(struct client *client)
{
    const struct invocation *invocation = client->invocation;
    struct stretch stretch;
    if (!command_read_stretch(invocation, &stretch))
        return EXIT_USAGE;
    /* With an end, the answer is from the history on disk, whatever its start. */
    if (!stretch.until[0]) {
        stretch.until_ms = MAX(clock_wall_ms(), stretch.since_ms);
        clock_format(stretch.until_ms, stretch.until);
    }
    bool is_csv = command_option(invocation, "csv");
    const char *step = command_option(invocation, "step");
    if (!step && !is_csv && !invocation->json)
        step = choose_step(stretch.since[0] ? (double)(stretch.until_ms - stretch.since_ms) / 1000
                                            : USUAL_STRETCH_S);
    const char *const arguments[] = {"device", invocation->device,
                                     "step",   step,
                                     "since",  stretch.since[0] ? stretch.since : NULL,
                                     "until",  stretch.until,
                                     NULL};
    struct response page = client_get(client, "/sensors/history", arguments);
    return command_show(invocation, &page, is_csv ? print_csv : print_tables);
}

static int run_readings(struct invocation *invocation)
{
    if (invocation->json && command_option(invocation, "csv"))
        return command_refuse(invocation, "give --csv or --json, and not both");
    return client_run(invocation, client_open, show_readings);
}

const struct command readings_command = {
    .name = "readings",
    .summary = "Print past readings, as tables or CSV",
    .description = "Prints each card's past readings, by default for the last hour. A row has the "
                   "mean of its step, and beside it the worst moment.",
    .options =
        (const struct command_option[]){
            {"device", "D",
             "Only those of these cards. One that was pulled goes by its serial or UUID."},
            {"since", "TIME",
             "From a local time, as in '2027-01-02 09:45', or from a while ago, as in 2h."},
            {"until", "TIME", "Up to such a time."},
            {"step", "DURATION",
             "The time that one row covers. By default a table has about 30 rows, and CSV and JSON "
             "up to 720."},
            {"csv", NULL,
             "Print CSV, with the mean, least and greatest of every reading, in base units and "
             "UTC."},
            {0},
        },
    .example = "clvitals readings --device 3 --since 12h",
    .run = run_readings,
};
