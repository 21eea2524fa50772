/* When a job has to leave a card, or do without it: for other work, or for a pause. */
#include "service/service_state.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

static bool is_wanted_by_other_job(const struct service *service, const struct run *run)
{
    for (const struct job *job = service->queue.first; job; job = job->next) {
        if (job->request.origin == ORIGIN_SCHEDULE || job_has_ended(job))
            continue;
        for (size_t i = 0; i < job->run_count; i += job->runs_per_device)
            if (strcmp(job->runs[i].device_id, run->device_id) == 0)
                return true;
    }
    return false;
}

/* Each partition of a card has an engine of its own. */
static bool has_other_users(const struct service *service, const struct card *card)
{
    double ours = 0;
    for (const struct card_runner *runner = service->scheduler.runners; runner;
         runner = runner->next) {
        const struct device *device = inventory_device(&service->inventory, runner->card_id);
        ours += runner->engine && device && cards_find(service->monitor.cards, device) == card;
    }
    return card->computing_now > fmax(ours, 1);
}

/* Scheduled work gives a card up as soon as anybody else starts on it. Our own jobs wait for a
 * check, which is over in a moment. */
static void yield_cards(struct service *service, struct job *job)
{
    for (struct run *run = job->runs; run < job->runs + job->run_count;
         run += job->runs_per_device) {
        struct card *card = jobs_card_of(service, run);
        if (!job_has_ended_on_device(run) &&
            ((card && has_other_users(service, card)) ||
             (!job->request.params.workload->is_check && is_wanted_by_other_job(service, run))))
            jobs_end_rest_on_device(service, run, RESULT_INTERRUPTED,
                                    "it made way for other work on the card");
    }
}

void precedence_guard_cards(struct service *service)
{
    for (struct card *card = service->monitor.cards; card; card = card->next) {
        bool is_scheduled = false;
        for (const struct card_runner *runner = service->scheduler.runners; runner;
             runner = runner->next)
            is_scheduled |= runner->run && runner->run->job->request.origin == ORIGIN_SCHEDULE &&
                            jobs_card_of(service, runner->run) == card;
        monitor_guard(&service->monitor, card, is_scheduled);
    }
}

/* A command, such as a prolog's, cannot wait for hours; a job from the API can. */
static void refuse_during_pause(struct service *service, struct job *job)
{
    for (struct run *run = job->runs; run < job->runs + job->run_count; run++)
        if (!jobs_is_on_cpu(service, run))
            jobs_end_unmeasured(service, run, RESULT_DEVICE_BUSY, service->pause_text, false);
}

void precedence_step(struct service *service, struct job *job)
{
    if (job->request.origin == ORIGIN_SCHEDULE)
        yield_cards(service, job);
    bool waits_out_pause = job->request.origin == ORIGIN_API && !job->users;
    if (!job_has_ended(job) && service->view.paused_until_ms && !waits_out_pause)
        refuse_during_pause(service, job);
}

void precedence_refuse_behind_benchmarks(struct service *service, struct job *job)
{
    for (struct run *run = job->runs; run < job->runs + job->run_count;
         run += job->runs_per_device) {
        const struct job *other = scheduler_job_on_card(&service->scheduler, run);
        if (!other || other->request.params.workload->is_check ||
            other->request.origin == ORIGIN_SCHEDULE || other->request.origin == ORIGIN_DIAGNOSIS)
            continue;
        char why[MESSAGE_SIZE];
        text_format(why, sizeof why, "job %s is benchmarking it; check it when it is idle",
                    other->id);
        jobs_end_rest_on_device(service, run, RESULT_DEVICE_BUSY, why);
    }
}

void precedence_leave_cards(struct service *service)
{
    for (struct job *job = service->queue.first; job; job = job->next)
        for (struct run *run = job->runs; run < job->runs + job->run_count; run++)
            if (run->state == RUN_ACTIVE && !jobs_is_on_cpu(service, run))
                jobs_end_unmeasured(service, run, RESULT_INTERRUPTED,
                                    "the drivers were let go of, for a pause", false);
}
