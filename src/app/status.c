/* clvitals status */
#include "app/overview.h"

#include "app/reasons.h"
#include "app/verdict_exit.h"
#include "base/layout.h"
#include "base/text.h"
#include "health/reason.h"
#include "model/card_report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *name_of(const struct overview_row *row)
{
    return json_text(row->diagnosis, "name");
}

/* A name that all rows share stands once, above them, which leaves room for their users. */
static void print_rows(const struct overview_row *rows, size_t count)
{
    static const struct column columns[] = {{"GPU", true},
                                            {"DEVICE"},
                                            {"NAME", .least_width = 7},
                                            {"VERDICT"},
                                            {"SENSORS"},
                                            {"BUSY", true},
                                            {"MEMORY", true},
                                            {"TEMP", true},
                                            {"POWER", true},
                                            {"USED BY", .least_width = 7},
                                            {0}};
    bool are_alike = true;
    for (size_t i = 1; i < count; i++)
        are_alike &= strcmp(name_of(&rows[i]), name_of(rows)) == 0;
    if (count && are_alike && name_of(rows)[0])
        layout_print("", "Model: %s", name_of(rows));
    struct table table = {.columns = columns};
    for (const struct overview_row *row = rows; row < rows + count; row++) {
        table_add(&table, "%s", show_whole(row->index, "").text);
        table_add(&table, "%s", json_text(row->diagnosis, "id"));
        table_add(&table, "%s", are_alike ? "" : name_of(row));
        table_add(&table, "%s", json_text(row->diagnosis, "status"));
        table_add(&table, "%s", row->sensors);
        table_add(&table, "%s", row->busy.text);
        table_add(&table, "%s", row->memory.text);
        table_add(&table, "%s", row->temperature.text);
        table_add(&table, "%s", row->power.text);
        table_add(&table, "%s", row->users);
    }
    if (count)
        putchar('\n');
    table_print(&table, true);
}

static void explain_unknown(const struct overview_row *rows, size_t count)
{
    struct buffer ids = {0};
    for (const struct overview_row *row = rows; row < rows + count; row++)
        if (text_find(health_names, json_text(row->diagnosis, "status")) == HEALTH_UNKNOWN &&
            text_find(card_state_names, row->sensors) != CARD_PAUSED)
            buffer_add_item(&ids, ", ", json_text(row->diagnosis, "id"));
    if (ids.length) {
        putchar('\n');
        layout_print("",
                     "There are no readings and no recent verified run for %s. `clvitals check` "
                     "runs a test.",
                     ids.data);
    }
    buffer_free(&ids);
}

static void print_problems(const cJSON *problems)
{
    const cJSON *problem = NULL;
    cJSON_ArrayForEach (problem, problems) {
        if (problem == problems->child)
            putchar('\n');
        layout_print("Problem: ", "%s", json_text(problem, "message"));
        if (strcmp(json_text(problem, "hint"), json_text(problem->next, "hint")) != 0)
            layout_print("         ", "%s", json_text(problem, "hint"));
    }
}

static void print_overview(const struct overview *overview)
{
    char *line = overview_sum_up(overview);
    layout_print("", "%s", line);
    free(line);
    size_t count = 0;
    struct overview_row *rows = overview_rows(overview, &count);
    print_rows(rows, count);
    reasons_print(overview->health.json, NULL);
    explain_unknown(rows, count);
    print_problems(json_member(overview->devices.json, "problems"));
    free(rows);
}

static int show_status(struct client *client)
{
    const struct invocation *invocation = client->invocation;
    struct overview overview;
    struct error error;
    bool is_fetched = overview_fetch(&overview, client, &error);
    if (is_fetched && invocation->json)
        command_print_json(overview_to_json(&overview));
    else if (is_fetched)
        print_overview(&overview);
    int status = is_fetched ? verdict_exit_status(invocation, overview.health.json)
                            : verdict_fail(invocation, &error);
    overview_free(&overview);
    return status;
}

static int run_status(struct invocation *invocation)
{
    return verdict_run(invocation, show_status);
}

const struct command status_command = {
    .name = "status",
    .summary = "Show the verdict on each card, what is wrong, and what to do",
    .description = "Prints the verdict without running anything on the cards: a row for each card, "
                   "and then each reason with its start, evidence and action.",
    .options =
        (const struct command_option[]){
            {"device", "D",
             "Show only these devices. With the item machine, its own reasons count too."},
            {"strict", NULL, "Exit with 1 for degraded too."},
            {0},
        },
    .exit_status = "0 if healthy or degraded, 1 if faulty, and 2 if it cannot tell.",
    .example = "clvitals status",
    .run = run_status,
};
