/* clvitals bench */
#include "app/client.h"

#include "base/buffer.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "health/speed_rules.h"
#include "model/job.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct printer {
    const struct invocation *invocation;
    const cJSON *devices;
    bool in_detail;
    char device_id[ID_SIZE]; /* of the last result */
};

/* It is checked here as well, so that a typing error starts nothing. NULL on error. */
static cJSON *read_request(const struct invocation *invocation, bool *is_suite, struct error *error)
{
    char **word = invocation->words;
    cJSON *object = cJSON_CreateObject();
    if (*word && !strchr(*word, '='))
        cJSON_AddStringToObject(object, "workload", *word++);
    cJSON_AddBoolToObject(object, "force", command_option(invocation, "force") != NULL);
    cJSON *params = cJSON_AddObjectToObject(object, "params");
    for (; *word && strchr(*word, '='); word++) {
        char key[64];
        text_format(key, sizeof key, "%.*s", (int)strcspn(*word, "="), *word);
        cJSON_AddStringToObject(params, key, strchr(*word, '=') + 1);
    }
    struct request request;
    if (*word) {
        error_set(error, "usage", "a parameter is KEY=VALUE, not '%s'", *word);
    } else if (request_parse(&request, invocation->catalogue, object, error)) {
        *is_suite = request.params.workload->members;
        return object;
    }
    cJSON_Delete(object);
    return NULL;
}

/* Prints the members that are plain values, as in "  n=1000 method=map". */
static void print_pairs(const cJSON *object)
{
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, object) {
        if (cJSON_IsString(item))
            printf(" %s=%s", item->string, item->valuestring);
        else if (cJSON_IsNumber(item))
            printf(" %s=%.12g", item->string, item->valuedouble);
        else if (cJSON_IsBool(item))
            printf(" %s=%s", item->string, cJSON_IsTrue(item) ? "true" : "false");
    }
}

static void print_conditions(const cJSON *conditions, const char *unit)
{
    if (!cJSON_IsObject(conditions))
        return;
    printf(
        "\n    sensors: clock at least %s, up to %s and %s",
        show_quantity(json_number(json_member(conditions, "clock_hertz"), "min"), "Hz").text,
        show_number(json_number(json_member(conditions, "temperature_celsius"), "max"), "C").text,
        show_quantity(json_number(json_member(conditions, "power_watts"), "max"), "W").text);
    if (json_number(conditions, "work_per_joule") > 0)
        printf(", %s for each watt",
               show_quantity(json_number(conditions, "work_per_joule"), unit).text);
    const cJSON *reasons = json_member(conditions, "throttle_reasons");
    const cJSON *reason = NULL;
    cJSON_ArrayForEach (reason, reasons)
        printf(", throttled by %s", reason->valuestring);
}

static void print_figure(const struct printer *printer, const cJSON *result)
{
    const char *workload = json_text(result, "workload");
    const char *status = json_text(result, "status");
    double value = json_number(result, "value");
    printf("  %-17s", workload);
    if (isnan(value))
        printf(" %16s  %s", status, json_text(result, "message"));
    else
        printf(" %16s  verified  %s a pass", show_quantity(value, json_text(result, "unit")).text,
               show_quantity(json_number(json_member(result, "seconds"), "median"), "s").text);
    const struct workload_info *info = catalogue_find(printer->invocation->catalogue, workload);
    double baseline = json_number(result, "baseline");
    if (info && !isnan(baseline))
        printf("  %.0f%% of baseline", 100 * speed_ratio(info, value, baseline));
    if (cJSON_IsTrue(json_member(result, "slow")))
        fputs("  slow", stdout);
}

static void print_heading(struct printer *printer, const char *id)
{
    printf("%s: %s\n", id, json_text(json_find(printer->devices, "id", id), "name"));
    text_copy(printer->device_id, sizeof printer->device_id, id);
}

static void erase_progress(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

static void print_progress(void *context, const cJSON *job)
{
    (void)context;
    erase_progress();
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "%s: %s, %.0f%%", json_text(job, "workload"), json_text(job, "state"),
                100 * json_number(job, "progress"));
}

static void print_result(void *context, const cJSON *result)
{
    struct printer *printer = context;
    erase_progress();
    if (strcmp(printer->device_id, json_text(result, "device")) != 0)
        print_heading(printer, json_text(result, "device"));
    print_figure(printer, result);
    const char *given_params = strchr(json_text(result, "label"), ' ');
    if (printer->in_detail) {
        fputs("\n    params: ", stdout);
        print_pairs(json_member(result, "params"));
        if (cJSON_GetArraySize(json_member(result, "details")))
            fputs("\n    details:", stdout);
        print_pairs(json_member(result, "details"));
        print_conditions(json_member(result, "conditions"), json_text(result, "unit"));
    } else if (given_params) {
        printf(" %s", given_params);
    }
    putchar('\n');
    fflush(stdout);
}

static int conclude(const struct invocation *invocation, const struct response *job)
{
    if (job->error.code)
        return command_fail_request(invocation, job);
    if (invocation->json)
        fputs(job->text.data, stdout);
    fflush(stdout);
    const char *state = json_text(job->json, "state");
    if (text_find(job_state_names, state) == JOB_DONE)
        return EXIT_SUCCESS;
    log_line("%s: %s", state, json_text(json_member(job->json, "error"), "message"));
    return EXIT_FAILURE;
}

static int run(struct client *client, cJSON *request, bool is_suite)
{
    const struct invocation *invocation = client->invocation;
    struct response devices = client_call(client, "GET", "/devices", NULL);
    struct printer printer = {.invocation = invocation,
                              .devices = json_member(devices.json, "devices"),
                              .in_detail = !is_suite};
    struct response job =
        client_run_job(client, request,
                       (struct job_listener){.on_result = invocation->json ? NULL : print_result,
                                             .on_progress = print_progress,
                                             .context = &printer});
    erase_progress();
    int status = conclude(invocation, &job);
    response_free(&job);
    response_free(&devices);
    client_settle(client);
    return status;
}

static int run_bench(struct invocation *invocation)
{
    struct error error;
    bool is_suite = false;
    cJSON *request = read_request(invocation, &is_suite, &error);
    if (!request)
        return command_fail(invocation, &error, EXIT_USAGE);
    struct client client;
    int status = EXIT_USAGE;
    if (client_open(&client, invocation, &error) &&
        client_place_job(&client, request, invocation->device, "default", &error)) {
        status = run(&client, request, is_suite);
    } else {
        cJSON_Delete(request);
        command_fail(invocation, &error, status);
    }
    client_close(&client);
    return status;
}

const struct command bench_command = {
    .name = "bench",
    .words = "[NAME [KEY=VALUE...]]",
    .most_words = INT_MAX,
    .summary = "Run a workload or suite, and verify what it computes",
    .description = "Runs a workload or suite, by default peak, and verifies what it computes. "
                   "`clvitals help NAME` lists the parameters of one.",
    .options =
        (const struct command_option[]){
            {"device", "D", "Run on these devices, in place of the default one."},
            {"force", NULL, "Run even on a card that others are using."},
            {0},
        },
    .exit_status = "0 if the job is done and verified, and 1 if it is not.",
    .example = "clvitals bench gemm precision=fp16 --device 0,1",
    .run = run_bench,
};
