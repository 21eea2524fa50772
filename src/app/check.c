/* clvitals check */
#include "app/command.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "health/verdict.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    EXIT_FAULTY = 1,
    EXIT_CANNOT_TELL = 2,
    LAST_LOOK_MS = 1000,
    MOST_CLAUSES = 3, /* in the one line */
};

struct check {
    struct service *service;
    const char *selector; /* NULL for the whole machine */
    const struct job *job;
    struct error doubt; /* why nothing could be run */
};

/* With a driver in that state, a GPU may be there unseen, and the CPU must not pass for it. */
static const struct problem *find_hidden_gpu(const struct inventory *inventory)
{
    static const char *const codes[] = {"driver_crashed", "driver_timed_out", "sensors_failed",
                                        "wedged", NULL};
    for (size_t i = 0; i < inventory->problems.count; i++)
        if (text_find(codes, inventory->problems.items[i].code) >= 0)
            return &inventory->problems.items[i];
    return NULL;
}

static void run_suite(struct check *check)
{
    struct service *service = check->service;
    const struct inventory *inventory = &service->inventory;
    bool has_gpu = inventory_has_gpu(inventory);
    const struct problem *problem = check->selector || has_gpu ? NULL : find_hidden_gpu(inventory);
    if (problem) {
        error_set(&check->doubt, "no_device", "no GPU is listed, but %s", problem->message);
        return;
    }
    const char *selector = check->selector ? check->selector : has_gpu ? "gpus" : "default";
    struct request request = request_for_check(service->catalogue, selector, ORIGIN_COMMAND);
    check->job = service_submit(service, &request, &check->doubt);
    if (!check->job && !check->selector && has_gpu)
        error_set(&check->doubt, "no_device", "OpenCL can run on no GPU; `clvitals info` says why");
    while (check->job && command_follow(service, check->job))
        ;
}

/* For the memory errors and Xids that the suite has just provoked. */
static void take_last_look(struct service *service)
{
    uint64_t first = service->monitor.checks_asked + 1;
    for (const struct card *card = service->monitor.cards; card; card = card->next)
        monitor_check(&service->monitor, card);
    int64_t end_ms = clock_now_ms() + LAST_LOOK_MS;
    for (const struct card *card = service->monitor.cards; card; card = card->next)
        while (card->answered_check < first && card->state == CARD_UP && clock_now_ms() < end_ms)
            loop_turn(service->loop);
}

/* The run that kept the job from checking a card through any of its listings, or NULL. */
static const struct run *find_first_failure(const struct check *check, const char *card_id,
                                            bool *ran)
{
    const struct run *first_failure = NULL;
    *ran = false;
    for (size_t i = 0; check->job && i < check->job->run_count && !first_failure; i++) {
        const struct run *run = &check->job->runs[i];
        const struct device *device = inventory_device(&check->service->inventory, run->device_id);
        if (!job_next_run(run) && device && strcmp(device_card(device)->id, card_id) == 0) {
            *ran = true;
            first_failure = job_first_failure(check->job, run->device_id);
        }
    }
    return first_failure;
}

/* What the one line says, by the status that it is said for. */
struct summary {
    struct buffer clauses[HEALTH_COUNT];
    size_t counts[HEALTH_COUNT];
    struct buffer verified;
    size_t verified_count;
    struct buffer asides;
};

static void say(struct summary *summary, enum health status, const char *id, const char *what)
{
    if (summary->counts[status]++ >= MOST_CLAUSES)
        return;
    buffer_add_item(&summary->clauses[status], "; ", id);
    buffer_printf(&summary->clauses[status], "%s%s", id[0] ? ": " : "", what);
}

static void say_findings(struct summary *summary, const struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->finding_count; i++) {
        const struct reason_info *info = &reason_table[reason_of(diagnosis->findings[i])];
        char text[MESSAGE_SIZE];
        text_format(text, sizeof text, "%s [%s]", diagnosis->findings[i]->finding.message,
                    info->code);
        if (verdict_leads_reason(diagnosis, i))
            say(summary, info->status, diagnosis->id, text);
    }
}

/* False if the device is no concern of this check. */
static bool weigh(const struct check *check, struct diagnosis *diagnosis, struct summary *summary)
{
    bool ran = false;
    const struct run *first_failure = find_first_failure(check, diagnosis->id, &ran);
    if (!ran && (check->selector ? strcasecmp(check->selector, diagnosis->id) != 0
                                 : diagnosis->device && !diagnosis->decides))
        return false;
    say_findings(summary, diagnosis);
    if (first_failure) {
        char text[MESSAGE_SIZE];
        text_format(text, sizeof text, "%s in %s: %s",
                    result_status_names[first_failure->result.status],
                    first_failure->params.workload->name, result_explain(&first_failure->result));
        say(summary, HEALTH_UNKNOWN, diagnosis->id, text);
        if (diagnosis->status != HEALTH_FAULTY)
            diagnosis->status = HEALTH_UNKNOWN;
    } else if (ran) {
        summary->verified_count++;
        buffer_add_item(&summary->verified, ", ", diagnosis->id);
    } else if (diagnosis->device) {
        buffer_printf(&summary->asides, "; %s has no OpenCL driver, and is %s by its readings",
                      diagnosis->id, health_names[diagnosis->status]);
    }
    return true;
}

/* Narrows the report to this check's devices, and gives its verdict with the line that explains it.
 */
static char *conclude(const struct check *check, struct report *report)
{
    struct summary summary = {0};
    if (check->selector)
        report->machine.finding_count = 0;
    say_findings(&summary, &report->machine);
    size_t kept = 0;
    for (size_t i = 0; i < report->device_count; i++) {
        if (weigh(check, &report->devices[i], &summary))
            report->devices[kept++] = report->devices[i];
        else
            free(report->devices[i].findings);
    }
    report->device_count = kept;
    if (!check->job)
        say(&summary, HEALTH_UNKNOWN, "", check->doubt.message);
    if (report->unreadable)
        say(&summary, HEALTH_UNKNOWN, "", report->unreadable);

    const size_t *counts = summary.counts;
    enum health status = report->status = counts[HEALTH_FAULTY]     ? HEALTH_FAULTY
                                          : counts[HEALTH_UNKNOWN]  ? HEALTH_UNKNOWN
                                          : counts[HEALTH_DEGRADED] ? HEALTH_DEGRADED
                                                                    : HEALTH_HEALTHY;
    struct buffer line = {0};
    if (status != HEALTH_HEALTHY)
        buffer_add(&line, buffer_text(&summary.clauses[status]));
    else if (summary.verified_count > MOST_CLAUSES)
        buffer_printf(&line, "verified %zu devices", summary.verified_count);
    else
        buffer_printf(&line, "verified %s", buffer_text(&summary.verified));
    if (counts[status] > MOST_CLAUSES)
        buffer_printf(&line, "; and %zu more", counts[status] - MOST_CLAUSES);
    buffer_add(&line, buffer_text(&summary.asides));
    for (size_t i = 0; i < HEALTH_COUNT; i++)
        buffer_free(&summary.clauses[i]);
    buffer_free(&summary.verified);
    buffer_free(&summary.asides);
    return buffer_take(&line);
}

int command_check(const struct invocation *invocation)
{
    struct check check = {command_start_service(invocation), invocation->device};
    run_suite(&check);
    take_last_look(check.service);
    command_settle(check.service);
    if (loop_interrupted(invocation->loop)) /* what others have stored may not have been read */
        error_set(&check.service->sync.unreadable, "interrupted", "the check was interrupted");

    struct health_inputs inputs = service_health_inputs(check.service);
    struct report report = verdict_reach(&inputs);
    char *line = conclude(&check, &report);
    if (invocation->json) {
        cJSON *tree = verdict_to_json(&report);
        json_add_text(tree, "reason", line);
        cJSON_AddItemToObject(tree, "job", check.job ? job_to_json(check.job) : cJSON_CreateNull());
        command_print_json(tree);
    } else {
        printf("%s: %s\n", health_names[report.status], line);
    }
    fflush(stdout);
    int status = report.status == HEALTH_FAULTY    ? EXIT_FAULTY
                 : report.status == HEALTH_UNKNOWN ? EXIT_CANNOT_TELL
                                                   : EXIT_SUCCESS;
    free(line);
    verdict_free(&report);
    command_end_service(check.service);
    return status;
}
