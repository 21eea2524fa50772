/* clvitals accept: the steps of the test, and how they share the time. */
#include "app/acceptance.h"
#include "app/report_file.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "base/units.h"
#include "model/job.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double default_duration_s = 600;
static const double longest_duration_s = 86400;
static const double optional_share = 0.5; /* of the duration; the rest is kept for the heat */
static const double log_period_s = 30;    /* of progress, where there is no terminal */
/* The last check is held against the first, so the power cap is given time to let go. */
static const double longest_rest_s = 3;
static const double rest_share = 0.03;
static const double most_cards_at_once = 16;

/* A check comes before these and after them. */
static const struct step {
    const char *workload;
    bool is_optional;  /* it is cut short when its share of the duration is over */
    double time_share; /* of what is left; 0 if it takes as long as it takes */
} steps[] = {
    {"memtest"},
    {"peak", .is_optional = true},
    {"layers", .is_optional = true},
    {"burn", .time_share = 0.75},
    {"screen", .time_share = 1},
};

struct test {
    struct client *client;
    struct report_file report; /* with no path, none is wanted */
    struct acceptance_evidence evidence;
    double start_s;
    struct buffer device_ids; /* of those that the first check could run on */
    double device_count;
    double cards_at_once;
    double closing_s; /* kept for the rest and the last check */

    /* The step under way. */
    const char *workload;
    double step_start_s;
    double cut_at_s; /* or infinity */
    bool was_cut_short;
    double logged_s;
};

static double time_left_s(const struct test *test)
{
    return test->start_s + test->evidence.duration_s - clock_now_s();
}

static double rest_s(const struct test *test)
{
    return fmin(rest_share * test->evidence.duration_s, longest_rest_s);
}

static void show_progress(struct test *test, double progress)
{
    bool is_terminal = isatty(STDERR_FILENO);
    if (!is_terminal && clock_now_s() - test->logged_s < log_period_s)
        return;
    test->logged_s = clock_now_s();
    fprintf(stderr, "%sstep %d of %zu, %s: %.0f%%, %s left%s", is_terminal ? "\r\033[K" : "",
            cJSON_GetArraySize(test->evidence.steps) + 1, COUNT_OF(steps) + 2, test->workload,
            100 * progress, show_duration(time_left_s(test)).text, is_terminal ? "" : "\n");
}

/* Takes over the reply. NULL if the call failed, which leaves the test in doubt. */
static cJSON *keep(struct test *test, struct response response)
{
    cJSON *reply = NULL;
    if (!response.error.code) {
        reply = response.json;
        response.json = NULL;
    } else if (!test->evidence.doubt.code) {
        test->evidence.doubt = response.error;
    }
    response_free(&response);
    return reply;
}

static bool can_go_on(struct test *test)
{
    if (loop_interrupted(test->client->connection.loop))
        error_set(&test->evidence.doubt, "interrupted", "the test was interrupted");
    return !test->evidence.doubt.code;
}

static void begin_step(struct test *test, const char *workload, double cut_at_s)
{
    test->workload = workload;
    test->step_start_s = clock_now_s();
    test->cut_at_s = cut_at_s;
    test->was_cut_short = test->step_start_s >= cut_at_s;
    test->logged_s = -INFINITY;
    if (!test->was_cut_short)
        show_progress(test, 0);
}

/* Takes over the job, which may be NULL. */
static void end_step(struct test *test, cJSON *job)
{
    cJSON *step = json_append_object(test->evidence.steps);
    json_add_text(step, "workload", test->workload);
    cJSON_AddBoolToObject(step, "required", isinf(test->cut_at_s));
    cJSON_AddBoolToObject(step, "cut_short", test->was_cut_short);
    json_add_number(step, "seconds", clock_now_s() - test->step_start_s);
    cJSON_AddItemToObject(step, "job", job);
}

static cJSON *run_check(struct test *test)
{
    begin_step(test, "check", INFINITY);
    cJSON *verdict = keep(test, client_run_check(test->client));
    end_step(test, cJSON_Duplicate(json_member(verdict, "job"), true));
    return verdict;
}

static void on_progress(void *context, const cJSON *job)
{
    struct test *test = context;
    show_progress(test, json_number(job, "progress"));
    if (clock_now_s() < test->cut_at_s || test->was_cut_short)
        return;
    char path[ID_SIZE];
    text_format(path, sizeof path, "/jobs/%s", json_text(job, "id"));
    struct response cancelled = client_call(test->client, "DELETE", path, NULL);
    test->was_cut_short = !cancelled.error.code;
    response_free(&cancelled);
}

static cJSON *make_request(const struct test *test, const struct step *step)
{
    cJSON *request = cJSON_CreateObject();
    json_add_text(request, "workload", step->workload);
    json_add_text(request, "device", test->device_ids.data);
    cJSON_AddBoolToObject(request, "force",
                          command_option(test->client->invocation, "force") != NULL);
    client_add_limits(test->client, request);
    if (!json_member(request, "max_parallel"))
        json_add_number(request, "max_parallel", test->cards_at_once);
    if (step->time_share > 0) {
        double turns = ceil(test->device_count / json_number(request, "max_parallel"));
        double seconds = (time_left_s(test) - test->closing_s) * step->time_share / turns;
        json_add_number(cJSON_AddObjectToObject(request, "params"), "seconds",
                        fmax(floor(seconds), 1));
    }
    return request;
}

static void run_step(struct test *test, const struct step *step)
{
    double optional_end_s = test->start_s + optional_share * test->evidence.duration_s;
    begin_step(test, step->workload, step->is_optional ? optional_end_s : INFINITY);
    struct job_listener listener = {.on_progress = on_progress, .context = test};
    cJSON *job = NULL;
    if (!test->was_cut_short)
        job = keep(test, client_run_job(test->client, make_request(test, step), listener));
    end_step(test, job);
}

/* The first check shows which cards can be used, and how long the last check will take. */
static void plan_from_check(struct test *test)
{
    const cJSON *devices = json_member(test->evidence.devices, "devices");
    const cJSON *job = json_member(test->evidence.first_verdict, "job");
    const char *last_id = "";
    double build_s = 0;
    bool has_card = test->client->invocation->device;
    const cJSON *result = NULL;
    cJSON_ArrayForEach (result, json_member(job, "results")) {
        const char *id = json_text(result, "device");
        has_card |= strcmp(json_text(json_find(devices, "id", id), "type"), "cpu") != 0;
        build_s += fmax(json_number(result, "build_seconds"), 0);
        if (text_find(result_status_names, json_text(result, "status")) != RESULT_OK ||
            strcmp(id, last_id) == 0)
            continue;
        buffer_add_item(&test->device_ids, ",", id);
        test->device_count++;
        last_id = id;
    }
    double limit = json_number(test->client->owner_setup, "max_parallel");
    test->cards_at_once = limit > 0 ? limit : most_cards_at_once;
    double check_s = clock_now_s() - test->step_start_s - build_s / fmax(test->device_count, 1);
    test->closing_s = rest_s(test) + fmax(check_s, 0);
    if (!can_go_on(test))
        return;
    if (cJSON_IsObject(job) && !has_card)
        error_set(&test->evidence.doubt, "no_device",
                  "it has no GPU; to test its processor instead, add --device cpu");
    else if (!test->device_count)
        error_set(&test->evidence.doubt, "no_device", "no card could be tested; %s",
                  json_text(test->evidence.first_verdict, "reason"));
}

static void fetch_events(struct test *test)
{
    char since[RFC3339_SIZE];
    char before[ID_SIZE] = "";
    clock_format(test->evidence.started_ms, since);
    do {
        struct buffer path = {0};
        buffer_add(&path, "/events?limit=200");
        path_add_argument(&path, "since", since);
        path_add_argument(&path, "before", before[0] ? before : NULL);
        cJSON *page = keep(test, client_call(test->client, "GET", path.data, NULL));
        buffer_free(&path);
        const cJSON *event = NULL;
        cJSON_ArrayForEach (event, json_member(page, "events"))
            cJSON_AddItemToArray(test->evidence.events, cJSON_Duplicate(event, true));
        json_copy_text(page, "next", before, sizeof before);
        cJSON_Delete(page);
    } while (before[0]);
}

static void run_test(struct test *test)
{
    struct client *client = test->client;
    struct acceptance_evidence *evidence = &test->evidence;
    evidence->sensors_before = keep(test, client_call(client, "GET", "/sensors", NULL));
    evidence->started_ms = clock_wall_ms();
    evidence->first_verdict = run_check(test);
    plan_from_check(test);
    for (size_t i = 0; i < COUNT_OF(steps) && can_go_on(test); i++)
        run_step(test, &steps[i]);
    if (can_go_on(test))
        loop_sleep(client->connection.loop, (int64_t)(rest_s(test) * 1000));
    if (can_go_on(test))
        evidence->last_verdict = run_check(test);
    can_go_on(test);
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
    client_settle(client);
    evidence->sensors_after = keep(test, client_call(client, "GET", "/sensors", NULL));
    fetch_events(test);
    evidence->seconds = clock_now_s() - test->start_s;
}

static void print_outcome(const struct invocation *invocation, const cJSON *outcome)
{
    if (invocation->json) {
        command_print_json(cJSON_Duplicate(outcome, true));
        return;
    }
    struct document document = document_begin(FORMAT_TEXT, "", layout_width());
    acceptance_write(&document, outcome);
    char *text = document_end(&document);
    fputs(text, stdout);
    free(text);
}

static void write_preface(struct document *document, const cJSON *report)
{
    document_heading(document, 1, "Acceptance test");
    acceptance_write(document, json_member(report, "acceptance"));
}

static bool write_report(const struct test *test, const cJSON *outcome, struct error *error)
{
    struct buffer ids = {0};
    const cJSON *card = NULL;
    cJSON_ArrayForEach (card, json_member(outcome, "cards"))
        buffer_add_item(&ids, ",", json_text(card, "id"));
    struct response response = report_file_fetch(test->client, ids.data);
    buffer_free(&ids);
    *error = response.error;
    if (!error->code) {
        cJSON_AddItemToObject(response.json, "acceptance", cJSON_Duplicate(outcome, true));
        report_file_write(&test->report, response.json, write_preface, error);
    }
    response_free(&response);
    return !error->code;
}

static int test_and_conclude(struct test *test)
{
    const struct invocation *invocation = test->client->invocation;
    /* A selector that picks nothing is refused now, and not after hours on the other cards. */
    struct buffer path = {0};
    buffer_add(&path, "/devices");
    path_add_argument(&path, "device", invocation->device);
    test->evidence.devices = keep(test, client_call(test->client, "GET", path.data, NULL));
    buffer_free(&path);
    if (!can_go_on(test))
        return command_fail(invocation, &test->evidence.doubt, ACCEPTANCE_INCOMPLETE);
    run_test(test);
    cJSON *outcome = acceptance_conclude(&test->evidence);
    int status = text_find(acceptance_result_names, json_text(outcome, "result"));
    print_outcome(invocation, outcome);
    struct error error;
    if (test->report.path && !write_report(test, outcome, &error)) {
        log_line("the report was not written: %s", error.message);
        status = status == ACCEPTANCE_PASS ? ACCEPTANCE_INCOMPLETE : status;
    }
    cJSON_Delete(outcome);
    return status;
}

static bool read_duration(const char *text, double *seconds, struct error *error)
{
    *seconds = default_duration_s;
    if (!text ||
        (text_to_seconds(text, seconds) && *seconds >= 1 && *seconds <= longest_duration_s))
        return true;
    return FAIL(error, "usage", "--duration must be from 1s to 24h, such as 10m, not '%.60s'",
                text);
}

static int run_accept(struct invocation *invocation)
{
    struct client client;
    struct test test = {.client = &client, .start_s = clock_now_s()};
    struct error error;
    if (!read_duration(command_option(invocation, "duration"), &test.evidence.duration_s, &error) ||
        !report_file_choose(&test.report, command_option(invocation, "report"), NULL, &error))
        return command_fail(invocation, &error, EXIT_USAGE);
    test.evidence.steps = cJSON_CreateArray();
    test.evidence.events = cJSON_CreateArray();
    int status = client_open(&client, invocation, &error)
                     ? test_and_conclude(&test)
                     : command_fail(invocation, &error, ACCEPTANCE_INCOMPLETE);
    acceptance_free_evidence(&test.evidence);
    buffer_free(&test.device_ids);
    client_close(&client);
    return status;
}

const struct command accept_command = {
    .name = "accept",
    .summary = "Test a new or repaired node, and end in one pass or fail",
    .description =
        "Tests all cards together: a check, memtest, peak, layers, burn, screen, and a check "
        "again. Burn and screen take the time that the others leave. A card fails if it is faulty "
        "or degraded at any time, or if one of its error counters rises.",
    .options =
        (const struct command_option[]){
            {"duration", "D", "How long the whole test takes, from 1s to 24h. The default is 10m."},
            {"report", "FILE", "Also write a report, as text, JSON or HTML by the file's ending."},
            {"device", "D", "Test only these devices."},
            {"force", NULL, "Also load a card for which no sensor shows whether it is in use."},
            {0},
        },
    .exit_status =
        "0 if all pass, 1 if any card or the machine fails, and 2 if not all was tested.",
    .example = "clvitals accept --duration 30m --report accepted.html",
    .run = run_accept,
};
