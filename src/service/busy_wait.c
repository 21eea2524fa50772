#include "service/busy_wait.h"

#include "base/clock.h"
#include "service/card_lock.h"

#include <string.h>

enum {
    ANSWER_LIMIT_MS = 3000,
    /* What looks busy may be our own last job: utilisation is a mean over up to a second, and the
     * engine of another clvitals process lingers for a moment. */
    SETTLE_LIMIT_MS = 1500,
    ASK_AGAIN_MS = 100,
};

static const char *remedy_for(const struct card_runner *runner)
{
    return runner->run->job->request.params.workload->is_check ? "check it when it is idle"
                                                               : "force overrides this";
}

static bool wait_for(struct card_runner *runner, int64_t delay_ms)
{
    loop_start_timer(runner->owner->loop, &runner->wait.timer, delay_ms);
    return false;
}

static bool refuse(struct card_runner *runner, const char *why, const char *remedy)
{
    memcpy(runner->wait.refused_job_id, runner->run->job->id, JOB_ID_SIZE);
    card_runner_fail(runner, RESULT_DEVICE_BUSY, "%s; %s", why, remedy);
    return false;
}

/* Gives the card a moment to come free, once for each job. */
static bool wait_or_refuse(struct card_runner *runner, const char *why, const char *remedy)
{
    struct busy_wait *wait = &runner->wait;
    if (!wait->busy_since_ms)
        wait->busy_since_ms = clock_now_ms();
    if (strcmp(wait->refused_job_id, runner->run->job->id) != 0 &&
        clock_now_ms() - wait->busy_since_ms < SETTLE_LIMIT_MS)
        return wait_for(runner, ASK_AGAIN_MS);
    return refuse(runner, why, remedy);
}

static bool pass_without_evidence(struct card_runner *runner, const char *why)
{
    const struct run *run = runner->run;
    return !(run->params.workload->heavy || params_number(&run->params, "seconds") > 10 ||
             run->job->request.origin == ORIGIN_SCHEDULE) ||
           refuse(runner, why, remedy_for(runner));
}

static bool judge(struct card_runner *runner, const struct use_signs *signs)
{
    struct busy_wait *wait = &runner->wait;
    const char *job_id = runner->run->job->id;
    wait->check = 0;
    if (runner->engine) {
        /* Where no process is listed, our own work hides that of others. Within a job we go on;
         * before another, or if anybody else shows, the engine goes and we look again. */
        if (guard_sees_only_engine(signs) ||
            (!(signs->computing > 0) && strcmp(wait->passed_job_id, job_id) == 0))
            return true;
        card_runner_stop_engine(runner);
        return false;
    }
    struct error why;
    enum card_use use = guard_judge(signs, &why);
    if (use == CARD_USE_UNKNOWN)
        return pass_without_evidence(runner, why.message);
    return use == CARD_USE_IDLE || wait_or_refuse(runner, why.message, remedy_for(runner));
}

static bool decide(struct card_runner *runner, struct monitor *monitor, const struct card *card)
{
    struct busy_wait *wait = &runner->wait;
    bool forced = runner->run->job->request.force;
    if (card && !wait->check) {
        if (wait->timer.running)
            return false;
        wait->check = monitor_check(monitor, card);
        wait->had_engine = runner->engine;
        if (wait->check)
            return wait_for(runner, ANSWER_LIMIT_MS);
    }
    if (card && wait->check && card->answered_check >= wait->check) {
        loop_stop_timer(runner->owner->loop, &wait->timer);
        if (wait->had_engine == (runner->engine != NULL))
            return forced || judge(runner, &card->use_signs);
        wait->check = 0; /* the engine left while we looked */
        return wait_for(runner, 0);
    }
    if (wait->timer.running)
        return false;
    return forced || pass_without_evidence(runner, "no sensor shows whether others are using it");
}

bool busy_wait_pass(struct card_runner *runner, struct monitor *monitor,
                    const struct device *device, uint64_t *free_bytes)
{
    *free_bytes = 0;
    if (device->type == DEVICE_CPU)
        return true;
    /* A source that is still starting will soon have the evidence. */
    if (monitor->pause.running || !monitor_settled(monitor))
        return false;
    /* Two of our processes that start together would both find the card idle. */
    if (runner->lock < 0)
        runner->lock = card_lock_take(monitor->settings->sysfs_root, device);
    if (runner->lock == LOCK_TAKEN)
        return wait_or_refuse(runner, "another clvitals process is benchmarking it",
                              "try again later");
    const struct card *card = cards_find(monitor->cards, device);
    if (!decide(runner, monitor, card))
        return false;
    if (card && card->answered_check > runner->wait.answered_before &&
        card->use_signs.free_bytes > 0 && card->use_signs.free_bytes < 0x1p60)
        *free_bytes = (uint64_t)card->use_signs.free_bytes;
    runner->wait.answered_before = card ? card->answered_check : 0;
    memcpy(runner->wait.passed_job_id, runner->run->job->id, JOB_ID_SIZE);
    return true;
}
