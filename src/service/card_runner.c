#include "service/card_runner.h"

#include "base/mem.h"
#include "base/text.h"
#include "service/drivers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LINGER_MS = 700, /* saves the next request a new context, yet soon frees the GPU's memory */
    CANCEL_GRACE_MS = 1000,
};

static void end_run(struct card_runner *runner, struct result *result)
{
    struct run *run = runner->run;
    runner->run = NULL;
    runner->run_sent = false;
    runner->owner->on_result(runner->owner->context, run, result);
}

void card_runner_fail(struct card_runner *runner, enum result_status status, const char *format,
                      ...)
{
    char message[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    text_vformat(message, sizeof message, format, args);
    va_end(args);
    struct result result;
    result_init(&result, status, message);
    end_run(runner, &result);
}

void card_runner_stop_engine(struct card_runner *runner)
{
    if (runner->engine)
        child_stop(runner->engine);
}

static double time_limit_s(const struct card_runner *runner)
{
    return runner->owner->settings->run_timeout_s + params_number(&runner->run->params, "seconds");
}

static void on_timer(void *context)
{
    struct card_runner *runner = context;
    card_runner_stop_engine(runner);
    if (runner->run_sent)
        card_runner_fail(runner, RESULT_TIMED_OUT, "it ran for more than %g s (bench.timeout)",
                         time_limit_s(runner));
}

static void expect_heartbeat(struct card_runner *runner)
{
    child_set_deadline(runner->engine, (int64_t)(runner->owner->settings->stall_timeout_s * 1000));
}

static void take_result(struct card_runner *runner, const cJSON *message)
{
    struct result result;
    result_from_json(&result, message);
    runner->engine_working = false;
    child_clear_deadline(runner->engine);
    loop_start_timer(runner->owner->loop, &runner->timer, LINGER_MS);
    /* After any trouble the driver's state is suspect, and the next run gets a new process. */
    if (result.status != RESULT_OK && result.status != RESULT_UNSUPPORTED &&
        result.status != RESULT_BUILD_FAILED && result.status != RESULT_INTERRUPTED)
        card_runner_stop_engine(runner);
    if (runner->run_sent)
        end_run(runner, &result);
    else
        result_free(&result);
}

static bool on_message(void *context, const cJSON *message)
{
    struct card_runner *runner = context;
    if (message_is(message, "result") && runner->engine_working) {
        take_result(runner, message);
    } else if (message_is(message, "progress") && runner->run_sent) {
        runner->run->progress =
            fmin(fmax(json_number(message, "fraction"), runner->run->progress), 1);
        expect_heartbeat(runner);
        runner->owner->on_load(runner->owner->context, runner->run,
                               cJSON_IsTrue(json_member(message, "loaded")));
    }
    runner->owner->on_change(runner->owner->context);
    return true;
}

static void on_wedged(void *context, const struct child_end *end)
{
    struct card_runner *runner = context;
    loop_stop_timer(runner->owner->loop, &runner->timer);
    runner->engine_working = false;
    if (runner->run_sent && end->timed_out)
        card_runner_fail(runner, RESULT_TIMED_OUT,
                         "the driver gave no sign of life for %g s (bench.stall_timeout)",
                         runner->owner->settings->stall_timeout_s);
    else if (runner->run_sent)
        card_runner_fail(runner, RESULT_CRASHED, "the engine process %s", end->reason);
    runner->owner->on_change(runner->owner->context);
}

static void on_exit_of_engine(void *context, const struct child_end *end)
{
    struct card_runner *runner = context;
    runner->engine = NULL;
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
    runner->run = run;
    runner->wait.check = 0;
    runner->wait.busy_since_ms = 0;
    loop_stop_timer(runner->owner->loop, &runner->wait.timer);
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
    return !child_is_ending(runner->engine) && !runner->engine_working;
}

static cJSON *describe_run(const struct run *run, const struct device *device, uint64_t free_bytes)
{
    cJSON *order = message_new("run");
    cJSON *location = cJSON_AddObjectToObject(order, "device");
    json_add_number(location, "platform", device->platform->index);
    json_add_number(location, "index", device->index);
    json_add_text(location, "name", device->name);
    json_add_text(location, "pci_address", device->listed_pci_address);
    json_add_text(location, "uuid", device->uuid);
    json_add_text(order, "workload", run->params.workload->name);
    cJSON_AddItemToObject(order, "params", params_to_json(&run->params, true));
    json_add_number(order, "seed", params_number(&run->params, "seed"));
    json_add_number(order, "free_bytes", (double)free_bytes);
    return order;
}

void card_runner_send(struct card_runner *runner, const struct device *device, uint64_t free_bytes)
{
    static const struct child_handlers handlers = {on_message, on_wedged, on_exit_of_engine};
    const struct card_runner_owner *owner = runner->owner;
    struct error error;
    if (!runner->engine)
        runner->engine = driver_spawn(owner->loop, "engine", device->platform->library,
                                      owner->settings->cache_dir, &handlers, runner, &error);
    if (!runner->engine) {
        card_runner_fail(runner, RESULT_CRASHED, "the engine process %s", error.message);
        return;
    }
    text_copy(runner->engine_device_id, sizeof runner->engine_device_id, device->id);
    runner->engine_on_cpu = device->type == DEVICE_CPU;
    cJSON *order = describe_run(runner->run, device, free_bytes);
    /* A command has no server to spare, and on a loaded machine would hardly get a turn. */
    cJSON_AddBoolToObject(order, "background", runner->engine_on_cpu && owner->settings->is_daemon);
    child_send(runner->engine, order);
    runner->engine_working = runner->run_sent = true;
    expect_heartbeat(runner);
    loop_start_timer(owner->loop, &runner->timer, (int64_t)(time_limit_s(runner) * 1000));
}

void card_runner_drop_run(struct card_runner *runner)
{
    if (runner->run_sent) {
        runner->owner->on_load(runner->owner->context, runner->run, false);
        child_send(runner->engine, message_new("cancel"));
        child_set_deadline(runner->engine, CANCEL_GRACE_MS);
        loop_stop_timer(runner->owner->loop, &runner->timer);
    }
    runner->run = NULL;
    runner->run_sent = false;
}
