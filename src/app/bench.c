/* clvitals bench */
#include "app/client.h"

#include "app/reasons.h"
#include "app/results.h"
#include "base/buffer.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "model/job.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

static void erase_progress(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

static void print_progress(void *context, const cJSON *job)
{
    (void)context;
    if (!isatty(STDERR_FILENO))
        return;
    erase_progress();
    fprintf(stderr, "%s: %s, %.0f%%", json_text(job, "workload"), json_text(job, "state"),
            100 * json_number(job, "progress"));
    if (json_number(job, "remaining_seconds") >= 1)
        fprintf(stderr, ", about %s left",
                show_duration(json_number(job, "remaining_seconds")).text);
}

static void print_result(void *printer, const cJSON *result)
{
    erase_progress();
    result_print(printer, result);
}

/* A job that is done says nothing of the card's memory errors, link or speed; the verdict does. */
static void print_what_holds(struct client *client, const cJSON *job)
{
    struct buffer ids = {0};
    buffer_add(&ids, "machine");
    const cJSON *result = NULL;
    cJSON_ArrayForEach (result, json_member(job, "results"))
        if (!result->next ||
            strcmp(json_text(result, "device"), json_text(result->next, "device")) != 0)
            buffer_add_item(&ids, ",", json_text(result, "device"));
    struct response verdict = client_get(
        client, "/health", (const char *const[]){"strict", "false", "device", ids.data, NULL});
    if (verdict.error.code && !loop_interrupted(client->connection.loop))
        log_line("the verdict is unknown: %s", verdict.error.message);
    reasons_print(verdict.json, NULL);
    response_free(&verdict);
    buffer_free(&ids);
}

static int conclude(struct client *client, const struct response *job)
{
    const struct invocation *invocation = client->invocation;
    if (job->error.code)
        return command_fail_request(invocation, job);
    const char *state = json_text(job->json, "state");
    if (invocation->json)
        fputs(job->text.data, stdout);
    else
        printf("Job %s: %s\n", json_text(job->json, "id"), state);
    fflush(stdout);
    if (text_find(job_state_names, state) == JOB_DONE)
        return EXIT_SUCCESS;
    log_line("%s: %s", state, json_text(json_member(job->json, "error"), "message"));
    return EXIT_FAILURE;
}

static int run(struct client *client, cJSON *request, bool is_suite)
{
    const struct invocation *invocation = client->invocation;
    struct response devices = client_call(client, "GET", "/devices", NULL);
    struct result_printer printer = {.catalogue = invocation->catalogue,
                                     .devices = json_member(devices.json, "devices"),
                                     .in_detail = !is_suite};
    struct response job =
        client_run_job(client, request,
                       (struct job_listener){.on_result = invocation->json ? NULL : print_result,
                                             .on_progress = print_progress,
                                             .context = &printer});
    erase_progress();
    int status = conclude(client, &job);
    client_settle(client);
    if (!job.error.code && !invocation->json)
        print_what_holds(client, job.json);
    response_free(&job);
    response_free(&devices);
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
    .description = "Runs a workload or suite, by default peak, and verifies what it computes. It "
                   "ends with the job's id, and with any reason that is held against its devices. "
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
