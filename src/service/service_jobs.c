/* A job's life in the service: queueing, results and cutting off. */
#include "service/service_state.h"

#include "base/clock.h"
#include "base/text.h"
#include "health/judge.h"
#include "health/run_rules.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double longest_brief_run_s = 1;

bool jobs_is_on_cpu(const struct service *service, const struct run *run)
{
    const struct device *device = inventory_device(&service->inventory, run->device_id);
    return device && device->type == DEVICE_CPU;
}

struct card *jobs_card_of(const struct service *service, const struct run *run)
{
    const struct device *device = inventory_device(&service->inventory, run->device_id);
    return device ? cards_find(service->monitor.cards, device) : NULL;
}

static void push_job(struct service *service, struct job *job)
{
    struct health_inputs inputs = service_health_inputs(service);
    for (struct run *run = job->runs; run < job->runs + job->run_count;
         run += job->runs_per_device) {
        const struct device *device = inventory_device(&service->inventory, run->device_id);
        const struct subject *subject = device ? subjects_find(&inputs, device) : NULL;
        const struct known_card *known =
            subject ? known_card_find(inputs.ledger, subject->holder) : NULL;
        for (size_t i = 0; known && i < job->runs_per_device; i++) {
            text_copy(run[i].uuid, sizeof run->uuid, identity_uuid(&known->identity));
            memcpy(run[i].serial, known->identity.serial, sizeof run->serial);
        }
    }
    queue_push(&service->queue, job);
    service_update_soon(service);
}

/* One diagnosis of a device at a time is enough, however many of its runs go wrong. */
static void diagnose(struct service *service, const struct run *wrong)
{
    if (!run_rule_needs_diagnosis(wrong) || service->view.stopping)
        return;
    for (const struct job *job = service->queue.first; job; job = job->next)
        if (job->request.origin == ORIGIN_DIAGNOSIS && !job_has_ended(job) &&
            strcmp(job->runs->device_id, wrong->device_id) == 0)
            return;
    push_job(service, job_new_diagnosis(wrong, service->view.catalogue, clock_wall_ms()));
}

static void end_run(struct service *service, struct run *run)
{
    job_end_run(run, clock_wall_ms());
    service->view.results[run->result.status]++;
    if (job_has_ended(run->job))
        service->view.jobs_ended[run->job->state]++;
    struct health_inputs inputs = service_health_inputs(service);
    judge_run(&inputs, run);
    conditions_clear(&run->conditions);
    diagnose(service, run);
    service_update_soon(service);
}

void jobs_end_unmeasured(struct service *service, struct run *run, enum result_status status,
                         const char *why, bool at_once)
{
    if (run->state >= RUN_MEASURED)
        return;
    scheduler_drop_run(&service->scheduler, run, at_once);
    struct result result;
    result_init(&result, status, why);
    job_measure_run(run, &result, clock_wall_ms());
    end_run(service, run);
}

void jobs_end_rest_on_device(struct service *service, const struct run *run,
                             enum result_status status, const char *why)
{
    struct run *runs = job_device_runs(run);
    for (size_t i = 0; i < run->job->runs_per_device; i++)
        jobs_end_unmeasured(service, &runs[i], status, why, true);
}

void jobs_on_load(void *context, const struct run *run, bool loaded)
{
    struct service *service = context;
    struct card *card = jobs_card_of(service, run);
    if (card)
        monitor_record(&service->monitor, card, loaded);
}

/* A sound card's figure may be low because cards share a host link or a power supply. A brief one
 * may also be low because the power cap had not yet let go after the work before it. */
static bool may_be_repeated(const struct service *service, const struct run *run)
{
    if (run->result.status != RESULT_OK || run->is_repeat || run->params.workload->heavy ||
        run->job->request.force)
        return false;
    bool is_brief = json_number(run->result.params, "seconds") <= longest_brief_run_s;
    return job_ran_beside_peers(run) || (is_brief && !jobs_is_on_cpu(service, run));
}

void jobs_on_result(void *context, struct run *run, struct result *result)
{
    struct service *service = context;
    struct card *card = jobs_card_of(service, run);
    jobs_on_load(service, run, false);
    if (card) {
        run->conditions = card->conditions;
        card->conditions = (struct conditions){0};
    }
    bool is_rate = result->status == RESULT_OK && workload_is_rate(run->params.workload);
    result->conditions = conditions_to_json(&run->conditions, is_rate ? result->value : NAN);
    if (result->status == RESULT_OK && run->params.workload->seeks_power_limit)
        conditions_add_reached(&run->conditions,
                               card ? reading_get(&card->reading, METRIC_POWER_LIMIT, NULL) : NAN,
                               !(params_number(&run->params, "pulse") > 0), result->details);
    job_measure_run(run, result, clock_wall_ms());
    service_update_soon(service);
    if (may_be_repeated(service, run))
        return;
    end_run(service, run);
    /* A check is to be quick, and would wait as long again for each of its other runs. */
    if (run->result.status == RESULT_TIMED_OUT && run->job->request.params.workload->is_check)
        jobs_end_rest_on_device(service, run, RESULT_INTERRUPTED,
                                "an earlier run on the device timed out");
}

void jobs_on_late_result(void *context, const struct run *run, const struct result *result)
{
    struct service *service = context;
    struct run late = *run;
    late.result = *result;
    struct health_inputs inputs = service_health_inputs(service);
    judge_wrong_result(&inputs, &late);
    diagnose(service, &late);
}

/* Whether the same run is still to come on another of the job's cards, beside this one's. */
static bool has_peer_to_come(const struct service *service, const struct run *run)
{
    const struct job *job = run->job;
    bool all_at_once =
        scheduler_parallel_limit(&service->scheduler, job) >= job->run_count / job->runs_per_device;
    for (size_t i = (size_t)(run - job_device_runs(run)); i < job->run_count;
         i += job->runs_per_device) {
        const struct run *peer = &job->runs[i];
        if (!peer->alone &&
            (peer->state == RUN_ACTIVE || (peer->state == RUN_WAITING && all_at_once)))
            return true;
    }
    return false;
}

static void settle_measured(struct service *service, struct job *job)
{
    struct health_inputs inputs = service_health_inputs(service);
    for (struct run *run = job->runs; run < job->runs + job->run_count; run++) {
        if (run->state != RUN_MEASURED ||
            (job_ran_beside_peers(run) && has_peer_to_come(service, run)))
            continue;
        if (judge_seems_slow(&inputs, run))
            job_repeat_run(run);
        else
            end_run(service, run);
    }
}

/* A scheduled job that cannot be stored is let go, or they would pile up while the store fails. */
static bool is_done_with(const struct service *service, const struct job *job)
{
    bool is_hopeless = job->request.origin == ORIGIN_SCHEDULE && !job->stored_version &&
                       service->sync.trouble.kind != TROUBLE_NONE;
    return job_has_ended(job) && !job->users &&
           (job->stored_version == job->version || is_hopeless);
}

void jobs_step(struct service *service)
{
    for (struct job *job = service->queue.first, *next = NULL; job; job = next) {
        if (!job_has_ended(job))
            settle_measured(service, job);
        if (!job_has_ended(job))
            precedence_step(service, job);
        next = job->next;
        if (is_done_with(service, job)) {
            queue_remove(&service->queue, job);
            job_free(job);
        }
    }
    precedence_guard_cards(service);
}

struct job *jobs_enqueue(struct service *service, const struct request *request,
                         const struct device *const *devices)
{
    struct job *job = job_new(request, service->view.catalogue, devices, clock_wall_ms());
    push_job(service, job);
    return job;
}

enum submission jobs_find_room(const struct service *service, struct error *error)
{
    if (service->view.stopping) {
        error_set(error, "stopping", "the daemon is stopping");
        return SUBMISSION_STOPPING;
    }
    if (queue_is_full(&service->queue)) {
        error_set(error, "queue_full",
                  "%zu jobs are waiting, which is the limit (bench.queue_size)",
                  service->queue.capacity);
        return SUBMISSION_QUEUE_FULL;
    }
    return SUBMISSION_QUEUED;
}

enum submission service_submit(struct service *service, const struct request *request,
                               char job_id[JOB_ID_SIZE], struct error *error)
{
    const struct device **devices = inventory_select(&service->inventory, request->selector, error);
    enum submission outcome = devices ? jobs_find_room(service, error) : SUBMISSION_NO_DEVICE;
    if (outcome == SUBMISSION_QUEUED) {
        struct job *job = jobs_enqueue(service, request, devices);
        job->held = request->origin == ORIGIN_API;
        job->users = request->origin == ORIGIN_COMMAND;
        memcpy(job_id, job->id, JOB_ID_SIZE);
    }
    free(devices);
    return outcome;
}

const struct job *service_find_job(const struct service *service, const char *job_id)
{
    return queue_find(&service->queue, job_id);
}

void jobs_cut_off(struct service *service, struct job *job, enum job_state state,
                  const char *reason)
{
    if (job_has_ended(job))
        return;
    for (const struct run *run = job->runs; run < job->runs + job->run_count; run++) {
        if (run->state == RUN_ACTIVE)
            scheduler_drop_run(&service->scheduler, run, false);
        if (run->state != RUN_ENDED)
            service->view.results[run->state == RUN_MEASURED ? RESULT_OK : RESULT_INTERRUPTED]++;
    }
    job_cut_off(job, state, reason, clock_wall_ms());
    service->view.jobs_ended[state]++;
    service_update_soon(service);
}

void service_cancel(struct service *service, const char *job_id)
{
    struct job *job = queue_find(&service->queue, job_id);
    if (job)
        jobs_cut_off(service, job, JOB_CANCELLED, "the job was cancelled");
}

void service_release_job(struct service *service, const char *job_id)
{
    struct job *job = queue_find(&service->queue, job_id);
    if (!job)
        return;
    jobs_cut_off(service, job, JOB_FAILED, "the command that had started it has gone");
    job->users--;
    service_update_soon(service);
}

bool service_is_diagnosing(const struct service *service)
{
    for (const struct job *job = service->queue.first; job; job = job->next)
        if (job->request.origin == ORIGIN_DIAGNOSIS && !job_has_ended(job))
            return true;
    return false;
}
