#include "service/scheduler.h"

#include "base/clock.h"
#include "service/busy_wait.h"

#include <string.h>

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

/* Moves a run that has its runner towards the engine. */
static void advance(struct scheduler *scheduler, struct card_runner *runner)
{
    if (!runner->run || runner->run_sent)
        return;
    const struct device *device = inventory_device(scheduler->inventory, runner->run->device_id);
    uint64_t free_bytes = 0;
    if (!device || !device->platform)
        card_runner_fail(runner, RESULT_DRIVER_ERROR, "OpenCL no longer lists the device");
    else if (card_runner_is_wedged(runner))
        card_runner_fail(runner, RESULT_DRIVER_ERROR,
                         "the device's last engine, process %d, is wedged: it cannot be killed",
                         child_pid(runner->engine));
    else if (card_runner_make_ready(runner, device) &&
             busy_wait_pass(runner, scheduler->monitor, device, &free_bytes))
        card_runner_send(runner, device, free_bytes);
}

void scheduler_dispatch(struct scheduler *scheduler)
{
    double working = 0;
    for (struct card_runner *runner = scheduler->runners; runner; runner = runner->next) {
        advance(scheduler, runner);
        card_runner_release_if_idle(runner);
        working += runner->run != NULL;
    }
    double limit = scheduler->owner.settings->max_parallel;
    for (struct job *job = scheduler->queue->first; job && working < limit; job = job->next) {
        for (size_t i = 0; i < job->run_count && working < limit && !job->held; i++) {
            struct run *run = &job->runs[i];
            /* A device's runs lie together and go in order, so only its next one can start. */
            if (run->state != RUN_WAITING ||
                (i && run[-1].state != RUN_ENDED && strcmp(run[-1].device_id, run->device_id) == 0))
                continue;
            struct card_runner *runner = card_runner_of(scheduler, run);
            if (runner->run)
                continue;
            card_runner_assign(runner, run);
            job_start_run(run, clock_wall_ms());
            advance(scheduler, runner);
            working += runner->run != NULL;
        }
    }
}

void scheduler_drop_job(struct scheduler *scheduler, const struct job *job)
{
    for (struct card_runner *runner = scheduler->runners; runner; runner = runner->next)
        if (runner->run && runner->run->job == job)
            card_runner_drop_run(runner);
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

void scheduler_stop(struct scheduler *scheduler, bool cards_only)
{
    for (struct card_runner *runner = scheduler->runners; runner; runner = runner->next) {
        if (cards_only && runner->engine_on_cpu)
            continue;
        card_runner_stop_engine(runner);
        if (runner->run_sent)
            card_runner_fail(runner, RESULT_INTERRUPTED, "the drivers were let go of, for a pause");
    }
}

bool scheduler_has_children(const struct scheduler *scheduler, bool cards_only)
{
    for (const struct card_runner *runner = scheduler->runners; runner; runner = runner->next)
        if (runner->engine && !(cards_only && runner->engine_on_cpu))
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
