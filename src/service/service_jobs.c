/* A job's life in the service: queueing, results and cutting off. */
#include "service/service_parts.h"

#include "base/clock.h"
#include "service/periodic_check.h"

#include <math.h>
#include <stdlib.h>

void jobs_retire(struct service *service)
{
    for (struct job *job = service->queue.first, *next = NULL; job; job = next) {
        next = job->next;
        if (job_has_ended(job)) {
            queue_remove(&service->queue, job);
            service->jobs_ended[job->state]++;
        }
    }
}

static struct card *card_of(const struct service *service, const struct run *run)
{
    const struct device *device = inventory_device(&service->inventory, run->device_id);
    return device ? cards_find(service->monitor.cards, device) : NULL;
}

void jobs_on_load(void *context, const struct run *run, bool loaded)
{
    struct service *service = context;
    struct card *card = card_of(service, run);
    if (card)
        monitor_record(&service->monitor, card, loaded);
}

static void end_run(struct service *service, struct run *run, struct result *result,
                    const struct conditions *conditions)
{
    job_end_run(run, result, clock_wall_ms());
    service->results[run->result.status]++;
    struct health_inputs inputs = service_health_inputs(service);
    rules_judge_run(&inputs, run, conditions, clock_wall_ms());
}

void jobs_on_result(void *context, struct run *run, struct result *result)
{
    struct service *service = context;
    struct card *card = card_of(service, run);
    struct conditions none = {0};
    struct conditions *conditions = card ? &card->conditions : &none;
    jobs_on_load(service, run, false);
    bool is_rate = result->status == RESULT_OK && workload_is_rate(run->params.workload);
    result->conditions = conditions_to_json(conditions, is_rate ? result->value : NAN);
    end_run(service, run, result, conditions);
    conditions_clear(conditions);

    /* A check is to be quick, and would wait as long again for each of its other runs. */
    bool hung =
        run->result.status == RESULT_TIMED_OUT && run->job->request.params.workload->is_check;
    while (hung && (run = job_next_run(run))) {
        struct result skipped;
        result_init(&skipped, RESULT_INTERRUPTED, "an earlier run on the device timed out");
        end_run(service, run, &skipped, &none);
    }
    service_update_soon(service);
}

void jobs_on_refused(void *context, struct job *job)
{
    struct service *service = context;
    queue_remove(&service->queue, job);
}

static const struct job *enqueue(struct service *service, const struct request *request,
                                 const struct device *const *devices)
{
    uint64_t entropy = 0;
    arc4random_buf(&entropy, sizeof entropy);
    struct job *job = job_new(request, service->catalogue, devices, clock_wall_ms(), entropy);
    job->held = request->origin == ORIGIN_API;
    store_sync_add(&service->sync, job);
    queue_push(&service->queue, job);
    service_update(service);
    return job;
}

void jobs_run_periodic_check(void *context)
{
    struct service *service = context;
    double interval_s = service->settings->schedule_s;
    loop_start_timer(service->loop, &service->periodic_check, periodic_check_delay_ms(interval_s));
    if (!service->ready || service->stopping || service->queue.first)
        return;
    struct health_inputs inputs = service_health_inputs(service);
    const struct device **due = periodic_check_due_devices(&inputs, interval_s, clock_wall_ms());
    struct request request = request_for_check(service->catalogue, "idle", ORIGIN_SCHEDULE);
    if (due)
        enqueue(service, &request, due);
    free(due);
}

static bool has_room(struct service *service, struct error *error)
{
    jobs_retire(service);
    if (service->stopping)
        return FAIL(error, "stopping", "the daemon is stopping");
    if (queue_is_full(&service->queue))
        return FAIL(error, "queue_full",
                    "%zu jobs are waiting, which is the limit (bench.queue_size)",
                    service->queue.capacity);
    return true;
}

const struct job *service_submit(struct service *service, const struct request *request,
                                 struct error *error)
{
    const struct device **devices = inventory_select(&service->inventory, request->selector, error);
    const struct job *job =
        devices && has_room(service, error) ? enqueue(service, request, devices) : NULL;
    free(devices);
    return job;
}

void jobs_cut_off(struct service *service, struct job *job, enum job_state state,
                  const char *reason)
{
    scheduler_drop_job(&service->scheduler, job);
    for (const struct run *run = job->runs; run < job->runs + job->run_count; run++) {
        struct card *card = run->state == RUN_ACTIVE ? card_of(service, run) : NULL;
        if (card)
            conditions_clear(&card->conditions);
    }
    size_t ended_before = job->ended_count;
    job_cut_off(job, state, reason, clock_wall_ms());
    service->results[RESULT_INTERRUPTED] += job->ended_count - ended_before;
}

bool service_cancel(struct service *service, const char *job_id)
{
    struct job *job = store_sync_find(&service->sync, job_id);
    if (!job || job_has_ended(job))
        return false;
    jobs_cut_off(service, job, JOB_CANCELLED, "the job was cancelled");
    service_update(service);
    return true;
}
