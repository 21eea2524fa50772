/* mem_latency and launch_latency. */
#include "base/embed.h"
#include "base/mem.h"
#include "bench/stage.h"
#include "bench/verify.h"
#include "bench/workload.h"
#include "kernels/chase.h"

#include <math.h>
#include <stdlib.h>

EMBED(chase_source, "kernels/chase.h");
EMBED(latency_source, "kernels/latency.cl");

enum {
    HOPS = 8192,
    KEPT_DISPATCHES = 512,
};

struct chase {
    uint32_t lines;
    uint32_t mask;
    uint32_t key;
    struct array *out;
    uint32_t line; /* as far as the host has followed */
    uint32_t hops;
};

static void prepare_chase(struct plan *plan)
{
    struct chase *chase = plan_state(plan, sizeof *chase);
    if (!params_find(&plan->params, "n")->known)
        params_choose(
            &plan->params, "n",
            (double)plan_default_bytes(plan, MIN(plan_streaming_bytes(plan), 1 << 30), 1) /
                (4 * LINE_WORDS));
    chase->lines = (uint32_t)params_count(&plan->params, "n");
    while (chase->mask < chase->lines - 1)
        chase->mask = 2 * chase->mask + 1;
    chase->key = plan_key(plan);
    struct array *table = plan_scratch(plan, ELEMENT_U32, (uint64_t)chase->lines * LINE_WORDS);
    struct array *place = plan_scratch(plan, ELEMENT_U32, 2);
    chase->out = plan_output(plan, ELEMENT_U32, 2);
    plan->extra_source = chase_source;
    plan->source = latency_source;
    plan->work = HOPS;
    plan_step(
        plan, PHASE_SETUP, "chase_link",
        divide_up(chase->lines, (uint64_t)plan->group * plan->depth),
        ARGS(ARRAY(table), UINT(chase->lines), UINT(chase->mask), UINT(chase->key), ARRAY(place)));
    plan_step(plan, PHASE_TIMED, "chase", 1,
              ARGS(ARRAY(table), UINT(HOPS), ARRAY(place), ARRAY(chase->out)));
}

static void verify_chase(struct plan *plan)
{
    struct chase *chase = plan->state;
    uint32_t *out = verify_fetch(plan, chase->out);
    uint32_t hops = out[1] - chase->hops;
    if (plan_ok(plan) && (!hops || hops % HOPS)) {
        plan_fail(plan, RESULT_WRONG, "the chase did not move on by whole launches");
        verify_report(plan, 1, 1, chase->hops + MAX(hops / HOPS, 1) * HOPS, out[1]);
    }
    for (; plan_ok(plan) && chase->hops != out[1]; chase->hops++)
        chase->line = next_line(chase->line, chase->lines, chase->mask, chase->key);
    if (plan_ok(plan))
        verify_value(plan, 0, out[0], exactly(chase->line), 0);
    free(out);
}

const struct workload mem_latency_workload = {
    .info = {"mem_latency", 1, "One load from device memory that waits for the last", "s",
             .tests_memory_or_link = true,
             .params = PARAMS(&(const struct param_spec){
                 "n", PARAM_COUNT, "Lines of 128 bytes, in random order", 1, 1 << 30}),
             .variants = VARIANTS({"portable", .group = 32, .width = 1, .depth = 16})},
    .prepare = prepare_chase,
    .verify = verify_chase,
};

struct echo {
    struct step *step;
    size_t count;
    double dispatch_s[KEPT_DISPATCHES];
};

static struct expected sent_token(const struct plan *plan, uint64_t index)
{
    (void)index;
    return exactly((uint32_t)((const struct echo *)plan->state)->step->args[1].whole);
}

static void prepare_echo(struct plan *plan)
{
    struct echo *echo = plan_state(plan, sizeof *echo);
    struct array *out = plan_expect(plan_output(plan, ELEMENT_U32, 1), sent_token, 0, 0);
    plan->extra_source = chase_source;
    plan->source = latency_source;
    plan->work = 1;
    echo->step =
        plan_step(plan, PHASE_TIMED, "echo", 1, ARGS(ARRAY(out), UINT(plan_key(plan) >> 1)));
}

static void launch_echo(struct plan *plan)
{
    struct echo *echo = plan->state;
    stage_enqueue_step(plan, echo->step, NULL);
    double dispatch_s = compute_wait(plan->compute).dispatch_s;
    if (!isnan(dispatch_s))
        echo->dispatch_s[echo->count++ % KEPT_DISPATCHES] = dispatch_s;
}

static void conclude_echo(struct plan *plan, const struct result *result)
{
    struct echo *echo = plan->state;
    double dispatch_s =
        echo->count ? stats_spread(echo->dispatch_s, MIN(echo->count, KEPT_DISPATCHES)).median
                    : NAN;
    /* It is by the device's clock, so it counts only if it fits into the round trip. */
    json_add_measure(plan->details, "dispatch_seconds",
                     dispatch_s <= result->median_s ? dispatch_s : NAN);
}

const struct workload launch_latency_workload = {
    .info = {"launch_latency", 1, "The round trip of a kernel that does next to nothing", "s",
             .variants = VARIANTS({"portable", .group = 1, .width = 1, .depth = 1})},
    .prepare = prepare_echo,
    .launch = launch_echo,
    .conclude = conclude_echo,
};
