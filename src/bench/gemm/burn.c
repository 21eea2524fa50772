/* burn: a product over and over, with every bit of every pass compared. With no precision, it goes
 * through them all (tour.c). */
#include "bench/gemm/comparison.h"
#include "bench/gemm/tour.h"

#include "base/clock.h"
#include "base/mem.h"
#include "bench/measure.h"
#include "bench/stage.h"

#include <poll.h>

enum {
    LONGEST_NAP_MS = 50 /* between looks for a cancellation */
};

static bool is_tour(const struct plan *plan)
{
    return !params_find(&plan->params, "precision")->known;
}

static void prepare(struct plan *plan)
{
    struct product *product = plan_state(plan, sizeof *product);
    params_choose(&plan->params, "seconds", 60);
    if (is_tour(plan))
        return;
    product->precision = precision_read(&plan->params, PRECISION_FP32);
    /* A pass must take a millisecond or more, or the card rests while the host checks it. */
    uint64_t wanted = product->precision->id > PRECISION_FP64 ? 8192 : 4096;
    if (!params_find(&plan->params, "n")->known)
        params_choose(&plan->params, "n",
                      (double)product_default_side(plan, product->precision, wanted));
    product->m = product->n = product->k = params_count(&plan->params, "n");
    product->alpha = 1;
    if (product_declare(plan, product))
        product_add_steps(plan, product);
}

/* Rests through the second half of each period. Periods count from 1970, so all cards are in step,
 * and so are machines whose clocks agree. */
static void await_pulse(struct plan *plan)
{
    int64_t period_ms = (int64_t)(params_number(&plan->params, "pulse") * 1000 + 0.5);
    while (period_ms && plan_beat(plan)) {
        int64_t phase_ms = clock_wall_ms() % period_ms;
        if (phase_ms < period_ms / 2)
            return;
        poll(NULL, 0, (int)MIN(period_ms - phase_ms, LONGEST_NAP_MS));
    }
}

static void launch(struct plan *plan)
{
    const struct product *product = plan->state;
    await_pulse(plan);
    stage_enqueue(plan, PHASE_TIMED, NULL);
    stage_enqueue_step(plan, product->comparing, NULL);
    comparison_check_twin(plan, product);
}

static void measure_burn(struct plan *plan, struct result *result)
{
    if (is_tour(plan))
        tour_run(plan, result);
    else
        measure(plan, result);
}

static const struct param_spec side_param = {"n", PARAM_COUNT, "The matrices' side", .min = 1,
                                             .max = 1 << 20};
static const struct param_spec precision_param = {
    "precision", PARAM_CHOICE, "One type alone; else each in turn, with memtest and screen",
    .choices = precision_names};
static const struct param_spec pulse_param = {
    "pulse", PARAM_DURATION, "A period of which the second half is rest, in step on all cards",
    .min = 0.02, .max = 1};

const struct workload burn_workload = {
    .info = {"burn", 2,
             "A minute at full power in every type, with every bit of every pass compared",
             "FLOP/s", .heavy = true, .seeks_power_limit = true,
             .params = PARAMS(&side_param, &precision_param, &pulse_param),
             .variants = product_variants},
    .prepare = prepare,
    .launch = launch,
    .measure = measure_burn,
    .verify = comparison_verify,
};
