/* clvitals jobs */
#include "app/client.h"

#include "app/results.h"
#include "base/layout.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    USUAL_LIMIT = 20
};

/* NaN for a job that never started. */
static double measure_job_s(const cJSON *job)
{
    int64_t start_ms = 0;
    int64_t end_ms = clock_wall_ms();
    clock_parse(json_text(job, "finished_at"), 0, &end_ms);
    bool has_started = clock_parse(json_text(job, "started_at"), 0, &start_ms);
    return has_started ? (double)(end_ms - start_ms) / 1000 : NAN;
}

static void print_list(const cJSON *page)
{
    static const struct column columns[] = {{"ID"},    {"CREATED"},    {"WORKLOAD"},
                                            {"STATE"}, {"TOOK", true}, {"DEVICE", .least_width = 6},
                                            {0}};
    struct table table = {.columns = columns};
    const cJSON *job = NULL;
    cJSON_ArrayForEach (job, json_member(page, "jobs")) {
        double seconds = measure_job_s(job);
        table_add(&table, "%s", json_text(job, "id"));
        table_add(&table, "%.16s", show_time(json_text(job, "created_at")).text);
        table_add(&table, "%s", json_text(job, "workload"));
        table_add(&table, "%s", json_text(job, "state"));
        table_add(&table, "%s", isnan(seconds) ? "" : show_duration(seconds).text);
        table_add(&table, "%s", json_text(job, "device"));
    }
    if (!table.count)
        puts("There are no such jobs.");
    table_print(&table, false);
}

static int list_jobs(struct client *client)
{
    const struct invocation *invocation = client->invocation;
    size_t limit = USUAL_LIMIT;
    if (!command_read_limit(invocation, &limit))
        return EXIT_USAGE;
    const char *const arguments[] = {"results",  "false",
                                     "device",   invocation->device,
                                     "workload", command_option(invocation, "workload"),
                                     "state",    command_option(invocation, "state"),
                                     NULL};
    struct response page = client_get_list(client, "/jobs", arguments, limit, NULL);
    return command_show(invocation, &page, print_list);
}

static void print_job(struct client *client, const cJSON *job)
{
    layout_print("", "Job %s: %s on %s", json_text(job, "id"), json_text(job, "workload"),
                 json_text(job, "device"));
    layout_print("  created  ", "%s, from %s%s", show_time(json_text(job, "created_at")).text,
                 json_text(job, "origin"),
                 cJSON_IsTrue(json_member(job, "force")) ? ", forced" : "");
    if (json_text(job, "finished_at")[0])
        layout_print("  state    ", "%s at %s", json_text(job, "state"),
                     show_time(json_text(job, "finished_at")).text);
    else
        layout_print("  state    ", "%s, %.0f%%", json_text(job, "state"),
                     100 * json_number(job, "progress"));
    const char *failure = json_text(json_member(job, "error"), "message");
    if (failure[0])
        layout_print("  error    ", "%s", failure);
    putchar('\n');
    const struct workload_info *info =
        catalogue_find(client->invocation->catalogue, json_text(job, "workload"));
    struct response devices = client_call(client, "GET", "/devices", NULL);
    struct result_printer printer = {.catalogue = client->invocation->catalogue,
                                     .devices = json_member(devices.json, "devices"),
                                     .in_detail = info && !info->members};
    const cJSON *result = NULL;
    cJSON_ArrayForEach (result, json_member(job, "results"))
        result_print(&printer, result);
    response_free(&devices);
}

static int show_job(struct client *client)
{
    const struct invocation *invocation = client->invocation;
    struct buffer path = {0};
    buffer_add(&path, "/jobs/");
    path_add_escaped(&path, text_trim(invocation->words[0]));
    struct response job = client_call(client, "GET", path.data, NULL);
    buffer_free(&path);
    if (job.error.code || invocation->json)
        return command_show(invocation, &job, NULL);
    print_job(client, job.json);
    response_free(&job);
    return EXIT_SUCCESS;
}

extern const struct command jobs_command;

static int run_jobs(struct invocation *invocation)
{
    char *id = invocation->words[0];
    if (id && !text_trim(id)[0])
        return command_refuse(invocation, "the job's id is empty");
    for (const struct command_option *option = jobs_command.options; id && option->name; option++)
        if (command_option(invocation, option->name))
            return command_refuse(invocation, "--%s is for the list, and not for one job",
                                  option->name);
    return client_run(invocation, client_open, id ? show_job : list_jobs);
}

const struct command jobs_command = {
    .name = "jobs",
    .words = "[ID]",
    .most_words = 1,
    .summary = "List past jobs, or print one's results",
    .description = "Lists the latest 20 jobs, the newest first. With an id, it prints that job and "
                   "its results.",
    .options =
        (const struct command_option[]){
            {"device", "D", "Only those that ran on any of these devices."},
            {"workload", "NAME", "Only those of one workload or suite."},
            {"state", "STATE", "Only those that are queued, running, done, failed or cancelled."},
            {"limit", "N", "The latest N."},
            {0},
        },
    .example = "clvitals jobs --state failed",
    .run = run_jobs,
};
