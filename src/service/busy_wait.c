#include "service/busy_wait.h"

#include "base/clock.h"
#include "base/mem.h"
#include "service/card_lock.h"

#include <string.h>

enum {
    ANSWER_LIMIT_MS = 3000,
    /* What looks busy may be a job that has just ended: utilisation is a mean over up to a second,
     * and an engine lingers for a moment. */
    SETTLE_LIMIT_MS = 1200,
    ASK_AGAIN_MS = 100,
};

static bool wait_in(struct card_runner *runner, enum busy_wait_state state, int64_t delay_ms)
{
    runner->wait.state = state;
    loop_start_timer(runner->owner->loop, &runner->wait.timer, delay_ms);
    return false;
}

static bool refuse(struct card_runner *runner, const char *why, const char *remedy)
{
    card_runner_fail(runner, RESULT_DEVICE_BUSY, BLAME_NOBODY, "%s; %s", why, remedy);
    return false;
}

static const char *remedy_for(const struct card_runner *runner)
{
    return runner->run->job->request.params.workload->is_check ? "check it when it is idle"
                                                               : "force overrides this";
}

/* The time is counted from the job's start, so that eight busy cards take no longer than one. */
static bool wait_or_refuse(struct card_runner *runner, const char *why, const char *remedy)
{
    int64_t since_ms = MAX(runner->run->job->started_now_ms, runner->engine_left_ms);
    if (clock_now_ms() - since_ms < SETTLE_LIMIT_MS)
        return wait_in(runner, WAIT_TO_SETTLE, ASK_AGAIN_MS);
    return refuse(runner, why, remedy);
}

static bool pass_without_evidence(struct card_runner *runner, const char *why)
{
    const struct run *run = runner->run;
    bool is_long = run->params.workload->heavy || params_number(&run->params, "seconds") > 10;
    if (run->job->request.force || (!is_long && run->job->request.origin != ORIGIN_SCHEDULE))
        return true;
    return refuse(runner, why, remedy_for(runner));
}

static bool judge(struct card_runner *runner, const struct use_signs *signs)
{
    if (runner->run->job->request.force)
        return true;
    if (runner->engine) {
        /* Where no process is listed, our own work hides that of others. Within a job we go on;
         * before another, or if anybody else shows, the engine goes and we look again. */
        bool is_same_job = strcmp(runner->wait.passed_job_id, runner->run->job->id) == 0;
        bool shows_anybody = signs->computing > 0 || signs->allotted > 0;
        if (guard_sees_only_engine(signs) || (is_same_job && !shows_anybody))
            return true;
        card_runner_stop_engine(runner);
        return wait_in(runner, WAIT_TO_SETTLE, 0);
    }
    struct error why;
    enum card_use use = guard_judge(signs, &why);
    if (use == CARD_USE_UNKNOWN)
        return pass_without_evidence(runner, why.message);
    return use == CARD_USE_IDLE || wait_or_refuse(runner, why.message, remedy_for(runner));
}

static bool step(struct card_runner *runner, struct monitor *monitor, const struct card *card,
                 uint64_t *free_bytes)
{
    static const char no_sensor[] = "no sensor shows whether others are using it";
    struct busy_wait *wait = &runner->wait;
    if (wait->state == WAIT_TO_SETTLE && wait->timer.running)
        return false;
    if (wait->state != WAIT_FOR_LOOK) {
        wait->look = card ? monitor_check(monitor, card) : 0;
        wait->had_engine = runner->engine;
        return wait->look ? wait_in(runner, WAIT_FOR_LOOK, ANSWER_LIMIT_MS)
                          : pass_without_evidence(runner, no_sensor);
    }
    if (!card || card->answered_check < wait->look)
        return !wait->timer.running && pass_without_evidence(runner, no_sensor);
    if (wait->had_engine != (runner->engine != NULL)) /* it left while we looked */
        return wait_in(runner, WAIT_TO_SETTLE, 0);
    if (card->use_signs.free_bytes > 0 && card->use_signs.free_bytes < 0x1p60)
        *free_bytes = (uint64_t)card->use_signs.free_bytes;
    return judge(runner, &card->use_signs);
}

bool busy_wait_pass(struct card_runner *runner, struct monitor *monitor,
                    const struct device *device, uint64_t *free_bytes)
{
    *free_bytes = 0;
    if (device->type == DEVICE_CPU)
        return true;
    /* A source that is still starting will soon have the evidence. */
    if (!monitor_settled(monitor))
        return false;
    /* Two owners that start together would both find the card idle. */
    if (runner->lock < 0)
        runner->lock = card_lock_take(monitor->settings->sysfs_root, device);
    if (runner->lock == LOCK_TAKEN)
        return wait_or_refuse(runner, "another clvitals process is benchmarking it",
                              "try again later");
    if (!step(runner, monitor, cards_find(monitor->cards, device), free_bytes))
        return false;
    loop_stop_timer(runner->owner->loop, &runner->wait.timer);
    memcpy(runner->wait.passed_job_id, runner->run->job->id, JOB_ID_SIZE);
    return true;
}
