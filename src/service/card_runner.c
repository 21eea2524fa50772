#include "service/card_runner.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "model/engine_protocol.h"
#include "service/drivers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LINGER_MS = 700, /* saves the next request a new context, yet soon frees the GPU's memory */
    CANCEL_GRACE_MS = 1000,
    REST_MS = 300, /* before a repeat; an H100's clock is back in half of this after a full load */
};

/* A dropped run is kept in memory, with its job, until its engine has answered. */
static struct run *free_runner(struct card_runner *runner)
{
    struct run *run = runner->run;
    if (runner->state == RUNNER_DROPPING)
        run->job->users--;
    runner->state = RUNNER_FREE;
    runner->run = NULL;
    return run;
}

void card_runner_fail(struct card_runner *runner, enum result_status status, enum blame blame,
                      const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    text_vformat(message, sizeof message, format, args);
    va_end(args);
    struct result result;
    result_init(&result, status, message);
    result.blame = blame;
    runner->owner->on_result(runner->owner->context, free_runner(runner), &result);
}

void card_runner_stop_engine(struct card_runner *runner)
{
    runner->keeps_engine = false;
    if (runner->engine && runner->state != RUNNER_DROPPING)
        child_stop(runner->engine);
}

static double timeout_s(const struct card_runner *runner)
{
    double asked_s = runner->run->job->request.timeout_s;
    return asked_s > 0 ? asked_s : runner->owner->settings->run_timeout_s;
}

static double stall_timeout_s(const struct card_runner *runner)
{
    double asked_s = runner->run->job->request.stall_timeout_s;
    return asked_s > 0 ? asked_s : runner->owner->settings->stall_timeout_s;
}

static double time_limit_s(const struct card_runner *runner)
{
    return timeout_s(runner) + params_number(&runner->run->params, "seconds");
}

/* A request can shorten its own time limits, but must not get a card accused that way. */
static enum blame blame_for_timeout(const struct card_runner *runner, bool limit_was_shortened)
{
    if (runner->on_cpu || loop_was_suspended_since(runner->owner->loop, runner->sent_ms))
        return BLAME_HOST;
    return limit_was_shortened ? BLAME_NOBODY : BLAME_DEVICE;
}

static void on_timer(void *context)
{
    struct card_runner *runner = context;
    card_runner_stop_engine(runner);
    if (runner->state != RUNNER_WORKING)
        return;
    bool shortened = timeout_s(runner) < runner->owner->settings->run_timeout_s;
    card_runner_fail(runner, RESULT_TIMED_OUT, blame_for_timeout(runner, shortened),
                     "it ran for more than %g s (bench.timeout)", time_limit_s(runner));
}

static void expect_heartbeat(struct card_runner *runner)
{
    child_set_deadline(runner->engine, (int64_t)(stall_timeout_s(runner) * 1000));
}

static bool leaves_driver_sound(enum result_status status)
{
    return status == RESULT_OK || status == RESULT_UNSUPPORTED || status == RESULT_BUILD_FAILED ||
           status == RESULT_INTERRUPTED;
}

static void take_result(void *context, const cJSON *message)
{
    struct card_runner *runner = context;
    const struct card_runner_owner *owner = runner->owner;
    if (runner->state != RUNNER_WORKING && runner->state != RUNNER_DROPPING)
        return;
    struct result result = engine_result_decode(message);
    bool is_late = runner->state == RUNNER_DROPPING;
    if (is_late)
        owner->on_late_result(owner->context, runner->run, &result);
    struct run *run = free_runner(runner);
    runner->worked_until_ms = clock_now_ms();
    child_clear_deadline(runner->engine);
    loop_start_timer(owner->loop, &runner->timer, LINGER_MS);
    if (!runner->keeps_engine || !leaves_driver_sound(result.status))
        card_runner_stop_engine(runner);
    if (is_late)
        result_free(&result);
    else
        owner->on_result(owner->context, run, &result);
}

static void take_progress(void *context, const cJSON *message)
{
    struct card_runner *runner = context;
    if (runner->state != RUNNER_WORKING)
        return;
    struct engine_progress progress = engine_progress_decode(message);
    runner->run->progress = fmin(fmax(progress.fraction, runner->run->progress), 1);
    runner->run->figure = progress.figure;
    expect_heartbeat(runner);
    runner->owner->on_load(runner->owner->context, runner->run, progress.loaded);
}

static bool on_message(void *context, const cJSON *message)
{
    static message_handler *const handlers[] = {
        [ENGINE_PROGRESS] = take_progress, [ENGINE_RESULT] = take_result};
    struct card_runner *runner = context;
    runner->owner->on_change(runner->owner->context);
    return message_dispatch(engine_report_names, handlers, runner, message);
}

static void on_wedged(void *context, const struct child_end *end)
{
    struct card_runner *runner = context;
    loop_stop_timer(runner->owner->loop, &runner->timer);
    if (runner->state == RUNNER_DROPPING) {
        free_runner(runner);
    } else if (runner->state == RUNNER_WORKING && end->timed_out) {
        bool shortened = stall_timeout_s(runner) < runner->owner->settings->stall_timeout_s;
        card_runner_fail(runner, RESULT_TIMED_OUT, blame_for_timeout(runner, shortened),
                         "the driver gave no sign of life for %g s (bench.stall_timeout)",
                         stall_timeout_s(runner));
    } else if (runner->state == RUNNER_WORKING) {
        card_runner_fail(runner, RESULT_CRASHED, end->killed_by_others ? BLAME_HOST : BLAME_DRIVER,
                         "the engine process %s", end->reason);
    }
    runner->owner->on_change(runner->owner->context);
}

static void on_exit_of_engine(void *context, const struct child_end *end)
{
    struct card_runner *runner = context;
    runner->engine = NULL;
    runner->engine_left_ms = clock_now_ms();
    on_wedged(runner, end);
}

struct card_runner *card_runner_new(const struct card_runner_owner *owner, const char *card_id)
{
    struct card_runner *runner = mem_alloc(sizeof *runner);
    runner->owner = owner;
    runner->lock = -1;
    runner->timer = (struct loop_timer){.on_due = on_timer, .context = runner};
    runner->wait.timer = (struct loop_timer){.on_due = owner->on_change, .context = owner->context};
    text_copy(runner->card_id, sizeof runner->card_id, card_id);
    return runner;
}

void card_runner_free(struct card_runner *runner)
{
    if (runner->engine)
        child_abandon(runner->engine);
    loop_stop_timer(runner->owner->loop, &runner->timer);
    loop_stop_timer(runner->owner->loop, &runner->wait.timer);
    if (runner->lock >= 0)
        close(runner->lock);
    free(runner);
}

void card_runner_assign(struct card_runner *runner, struct run *run)
{
    runner->state = RUNNER_ASSIGNED;
    runner->run = run;
    runner->wait.state = WAIT_TO_LOOK;
    loop_stop_timer(runner->owner->loop, &runner->wait.timer);
    int64_t rest_ms = runner->worked_until_ms + REST_MS - clock_now_ms();
    if (run->is_repeat && rest_ms > 0) {
        runner->wait.state = WAIT_TO_SETTLE;
        loop_start_timer(runner->owner->loop, &runner->wait.timer, rest_ms);
    }
}

void card_runner_release_if_idle(struct card_runner *runner)
{
    if (runner->lock < 0 || runner->run || runner->engine)
        return;
    close(runner->lock);
    runner->lock = -1;
}

bool card_runner_is_wedged(const struct card_runner *runner)
{
    return runner->engine && child_is_wedged(runner->engine);
}

bool card_runner_make_ready(struct card_runner *runner, const struct device *device)
{
    if (!runner->engine)
        return true;
    if (strcmp(runner->engine_device_id, device->id) != 0)
        card_runner_stop_engine(runner);
    return !child_is_ending(runner->engine);
}

/* NULL on error. */
static struct child *start_engine(struct card_runner *runner, const char *library,
                                  struct error *error)
{
    static const struct child_handlers handlers = {
        .on_message = on_message, .on_wedged = on_wedged, .on_exit = on_exit_of_engine};
    const struct card_runner_owner *owner = runner->owner;
    struct child *spare = probes_take_spare(owner->probes, library);
    if (!spare)
        return driver_spawn(owner->loop, "engine", library, owner->settings->cache_dir, &handlers,
                            runner, error);
    child_hand_over(spare, &handlers, runner);
    return spare;
}

void card_runner_send(struct card_runner *runner, const struct device *device, uint64_t free_bytes)
{
    const struct card_runner_owner *owner = runner->owner;
    struct error error;
    if (!runner->engine)
        runner->engine = start_engine(runner, device->platform->library, &error);
    if (!runner->engine) {
        card_runner_fail(runner, RESULT_CRASHED, BLAME_HOST, "the engine process %s",
                         error.message);
        return;
    }
    text_copy(runner->engine_device_id, sizeof runner->engine_device_id, device->id);
    runner->on_cpu = device->type == DEVICE_CPU;
    runner->keeps_engine = true;
    /* A CPU device takes every core, and a daemon has scrapes to answer meanwhile. */
    struct engine_run order = {
        .params = runner->run->params,
        .free_bytes = free_bytes,
        .on_cpu = runner->on_cpu,
        .in_background = runner->on_cpu && owner->settings->owner_kind == OWNER_DAEMON,
    };
    child_send(runner->engine, engine_run_encode(&order, device));
    runner->state = RUNNER_WORKING;
    runner->sent_ms = clock_now_ms();
    expect_heartbeat(runner);
    loop_start_timer(owner->loop, &runner->timer, (int64_t)(time_limit_s(runner) * 1000));
}

void card_runner_drop_run(struct card_runner *runner)
{
    if (runner->state == RUNNER_ASSIGNED)
        free_runner(runner);
    if (runner->state != RUNNER_WORKING)
        return;
    runner->owner->on_load(runner->owner->context, runner->run, false);
    runner->state = RUNNER_DROPPING;
    runner->run->job->users++;
    child_send(runner->engine, message_new(engine_order_names[ENGINE_CANCEL]));
    child_set_deadline(runner->engine, CANCEL_GRACE_MS);
    loop_stop_timer(runner->owner->loop, &runner->timer);
}
