#include "service/scheduler.h"

#include "base/clock.h"
#include "service/busy_wait.h"

#include <string.h>

enum {
    MOST_CARDS_TESTED_AT_ONCE = 16 /* each engine takes about 200 MB of the host's memory */
};

static struct card_runner *card_runner_of(struct scheduler *scheduler, const struct run *run)
{
    const struct device *device = inventory_device(scheduler->inventory, run->device_id);
    const char *card_id = device ? device_card(device)->id : run->device_id;
    struct card_runner **link = &scheduler->runners;
    while (*link && strcmp((*link)->card_id, card_id) != 0)
        link = &(*link)->next;
    if (!*link)
        *link = card_runner_new(&scheduler->owner, card_id);
    return *link;
}

static void send_run(const struct scheduler *scheduler, struct card_runner *runner,
                     const struct device *device, uint64_t free_bytes)
{
    /* Conditions that nobody is recording are left over from a run that was dropped. */
    struct card *card = cards_find(scheduler->monitor->cards, device);
    if (card && !card->conditions.recording)
        conditions_clear(&card->conditions);
    card_runner_send(runner, device, free_bytes);
}

/* Moves a run that has its runner towards the engine. */
static void advance(struct scheduler *scheduler, struct card_runner *runner)
{
    if (runner->state != RUNNER_ASSIGNED)
        return;
    const struct device *device = inventory_device(scheduler->inventory, runner->run->device_id);
    uint64_t free_bytes = 0;
    if (!device || !device->platform)
        card_runner_fail(runner, RESULT_DRIVER_ERROR, BLAME_DRIVER,
                         "OpenCL no longer lists the device");
    else if (card_runner_is_wedged(runner))
        card_runner_fail(runner, RESULT_DRIVER_ERROR, BLAME_DEVICE,
                         "the device's last engine, process %d, is wedged: it cannot be killed",
                         child_pid(runner->engine));
    else if (card_runner_make_ready(runner, device) &&
             busy_wait_pass(runner, scheduler->monitor, device, &free_bytes))
        send_run(scheduler, runner, device, free_bytes);
}

size_t scheduler_parallel_limit(const struct scheduler *scheduler, const struct job *job)
{
    const struct request *request = &job->request;
    if (request->max_parallel)
        return request->max_parallel;
    if (scheduler->owner.settings->max_parallel > 0)
        return (size_t)scheduler->owner.settings->max_parallel;
    /* A benchmark has the host to itself. A test of health is wanted soon, or on all cards. */
    bool is_test = request->params.workload->is_check || request->params.workload->heavy ||
                   request->origin == ORIGIN_SCHEDULE || request->origin == ORIGIN_DIAGNOSIS;
    return is_test ? MOST_CARDS_TESTED_AT_ONCE : 1;
}

/* Scheduled work holds up no other job, and a job that somebody is waiting for on the line is held
 * up only by work on its own cards. */
static size_t count_working(const struct scheduler *scheduler, const struct job *job)
{
    size_t count = 0;
    for (const struct card_runner *runner = scheduler->runners; runner; runner = runner->next)
        count += runner->run && runner->state != RUNNER_DROPPING &&
                 (runner->run->job == job ||
                  (!job->users && runner->run->job->request.origin != ORIGIN_SCHEDULE));
    return count;
}

static bool may_start(const struct scheduler *scheduler, const struct run *run)
{
    const struct device *device = inventory_device(scheduler->inventory, run->device_id);
    if (scheduler->monitor->pause.running && device && device->type != DEVICE_CPU)
        return false;
    const struct job *job = run->job;
    for (size_t i = 0; run->alone && i < job->run_count; i++)
        if (job->runs[i].state == RUN_ACTIVE ||
            (job->runs[i].state == RUN_WAITING && !job->runs[i].alone))
            return false;
    return true;
}

/* A device's runs go in order, but those that are repeated alone go last. NULL if none waits. */
static struct run *find_next_run(struct run *runs, size_t count)
{
    struct run *next = NULL;
    for (struct run *run = runs; run < runs + count; run++)
        if (run->state == RUN_WAITING && (!next || (next->alone && !run->alone)))
            next = run;
    return next;
}

static void start_runs(struct scheduler *scheduler, struct job *job)
{
    size_t limit = scheduler_parallel_limit(scheduler, job);
    for (size_t i = 0; i < job->run_count && count_working(scheduler, job) < limit;
         i += job->runs_per_device) {
        struct run *run = find_next_run(&job->runs[i], job->runs_per_device);
        struct card_runner *runner =
            run && may_start(scheduler, run) ? card_runner_of(scheduler, run) : NULL;
        if (!runner || runner->state != RUNNER_FREE)
            continue;
        if (job->state == JOB_QUEUED)
            job->started_now_ms = clock_now_ms();
        card_runner_assign(runner, run);
        job_start_run(run, clock_wall_ms());
        advance(scheduler, runner);
    }
}

static void mark_crowded(const struct scheduler *scheduler)
{
    size_t count = 0;
    for (const struct card_runner *runner = scheduler->runners; runner; runner = runner->next)
        count += runner->state == RUNNER_WORKING;
    for (const struct card_runner *runner = scheduler->runners; runner; runner = runner->next)
        if (runner->state == RUNNER_WORKING && count > 1)
            runner->run->crowded = true;
}

void scheduler_dispatch(struct scheduler *scheduler)
{
    for (struct card_runner *runner = scheduler->runners; runner; runner = runner->next) {
        advance(scheduler, runner);
        card_runner_release_if_idle(runner);
    }
    for (struct job *job = scheduler->queue->first; job; job = job->next)
        if (!job->held && !job_has_ended(job))
            start_runs(scheduler, job);
    mark_crowded(scheduler);
}

const struct job *scheduler_job_on_card(struct scheduler *scheduler, const struct run *run)
{
    const struct card_runner *runner = card_runner_of(scheduler, run);
    return runner->run && runner->state != RUNNER_DROPPING ? runner->run->job : NULL;
}

void scheduler_drop_run(struct scheduler *scheduler, const struct run *run, bool at_once)
{
    for (struct card_runner *runner = scheduler->runners; runner; runner = runner->next) {
        if (runner->run != run)
            continue;
        card_runner_drop_run(runner);
        if (at_once && runner->engine)
            child_kill(runner->engine);
    }
}

void scheduler_report(const struct scheduler *scheduler, struct problems *problems)
{
    for (const struct card_runner *runner = scheduler->runners; runner; runner = runner->next)
        if (card_runner_is_wedged(runner))
            problems_add(problems, "wedged", wedged_hint,
                         "%s: process %d, which ran a benchmark, cannot be killed", runner->card_id,
                         child_pid(runner->engine));
}

size_t scheduler_wedged_count(const struct scheduler *scheduler)
{
    size_t count = 0;
    for (const struct card_runner *runner = scheduler->runners; runner; runner = runner->next)
        count += card_runner_is_wedged(runner);
    return count;
}

void scheduler_stop_engines(struct scheduler *scheduler, bool cards_only)
{
    for (struct card_runner *runner = scheduler->runners; runner; runner = runner->next)
        if (!(cards_only && runner->on_cpu))
            card_runner_stop_engine(runner);
}

bool scheduler_has_children(const struct scheduler *scheduler, bool cards_only)
{
    for (const struct card_runner *runner = scheduler->runners; runner; runner = runner->next)
        if (runner->engine && !(cards_only && runner->on_cpu))
            return true;
    return false;
}

void scheduler_free(struct scheduler *scheduler)
{
    while (scheduler->runners) {
        struct card_runner *runner = scheduler->runners;
        scheduler->runners = runner->next;
        card_runner_free(runner);
    }
}
