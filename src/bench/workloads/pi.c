/* pi: the midpoint rule, timed from the first enqueue to the value on the host. */
#include "base/embed.h"
#include "base/mem.h"
#include "bench/stage.h"
#include "bench/verify.h"
#include "bench/workload.h"

#include <math.h>
#include <stdlib.h>

EMBED(pi_source, "kernels/pi.cl");

enum method {
    METHOD_REDUCE,
    METHOD_MAP,
};

enum {
    MAX_ROUNDS = 256,    /* keeps one group's work short */
    CHUNK = 1 << 18,     /* terms read back at a time, so that the host sums them from its cache */
    SUMMED_UP_TO = 1000, /* steps; beyond, the reference has a closed form */
};

/* With the rule's own error at 1,000 steps, this keeps the value within 1e-6 of pi. */
static const double tolerance = 9e-7;
static const double term_tolerance = 2e-6;
static const double unit = 0x1p-22; /* in which the device sums (kernels/pi.cl) */

struct pi {
    uint64_t n;
    struct array *out;
    struct array *partials_again; /* NULL if the host sums the terms */
    float chunk[CHUNK];
    uint64_t units; /* the device's sum */
    double value;
};

static double term(uint64_t index, uint64_t steps)
{
    return 4 / (1 + pow(((double)index + 0.5) / (double)steps, 2));
}

static struct expected expect_term(const struct plan *plan, uint64_t index)
{
    double value = term(index, ((const struct pi *)plan->state)->n);
    return (struct expected){value, value};
}

static void prepare(struct plan *plan)
{
    struct pi *pi = plan_state(plan, sizeof *pi);
    pi->n = params_count(&plan->params, "n");
    plan->source = pi_source;
    plan->work = (double)pi->n;
    uint64_t stretch = (uint64_t)plan->group * plan->depth * plan->width;
    uint64_t stretches = divide_up(pi->n, stretch);
    struct arg step = FLOAT(1 / (double)pi->n);
    if (params_count(&plan->params, "method") == METHOD_MAP) {
        pi->out = plan_expect(plan_output(plan, ELEMENT_F32, stretches * stretch), expect_term,
                              term_tolerance, 16);
        plan_compute_again(plan, plan_step(plan, PHASE_TIMED, "pi_map", stretches,
                                           ARGS(ARRAY(pi->out), step, AGAIN)));
        return;
    }
    uint64_t rounds = MIN(divide_up(stretches, 16ULL * plan->traits->compute_units), MAX_ROUNDS);
    uint64_t groups = divide_up(stretches, rounds);
    struct array *partials = plan_output(plan, ELEMENT_U32, 2 * groups);
    pi->out = plan_output(plan, ELEMENT_U32, 2);
    pi->partials_again = plan_output(plan, ELEMENT_U32, TWIN_SHIFT_WORDS + 2 * groups);
    for (int again = 0; again <= 1; again++)
        plan_step(plan, again ? PHASE_VERIFY : PHASE_TIMED, "pi_partial", groups,
                  ARGS(ARRAY(again ? pi->partials_again : partials), step, UINT(rounds),
                       UINT(pi->n / stretch), UINT(pi->n % stretch), UINT(again ? groups : 0)));
    plan_step(plan, PHASE_TIMED, "pi_total", 1,
              ARGS(ARRAY(partials), UINT(groups), ARRAY(pi->out)));
}

static double sum_on_host(struct plan *plan, struct pi *pi)
{
    double sums[8] = {0};
    for (uint64_t first = 0; first < pi->n && plan_beat(plan); first += CHUNK) {
        uint64_t count = MIN(pi->n - first, CHUNK);
        compute_read(plan->compute, pi->out->memory, first * sizeof(float), count * sizeof(float),
                     pi->chunk);
        stage_wait(plan, NULL);
        for (; count % COUNT_OF(sums); count++)
            pi->chunk[count] = 0;
        for (size_t i = 0; i < count; i += COUNT_OF(sums))
            for (size_t lane = 0; lane < COUNT_OF(sums); lane++)
                sums[lane] += pi->chunk[i + lane];
    }
    for (size_t lane = 1; lane < COUNT_OF(sums); lane++)
        sums[0] += sums[lane];
    return sums[0];
}

static uint64_t units_of(const uint32_t words[2])
{
    return (uint64_t)words[1] << 32 | words[0];
}

static uint64_t fetch_units(struct plan *plan, const struct pi *pi)
{
    uint32_t words[2] = {0};
    compute_read(plan->compute, pi->out->memory, 0, sizeof words, words);
    stage_wait(plan, NULL);
    return units_of(words);
}

static void launch(struct plan *plan)
{
    struct pi *pi = plan->state;
    stage_enqueue(plan, PHASE_TIMED, NULL);
    if (!pi->partials_again) {
        pi->value = sum_on_host(plan, pi) / (double)pi->n;
        return;
    }
    pi->units = fetch_units(plan, pi);
    pi->value = (double)pi->units * unit / (double)pi->n;
}

static double reference(uint64_t steps)
{
    double n = (double)steps;
    if (steps > SUMMED_UP_TO)
        return M_PI + 1 / (12 * n * n); /* Euler-Maclaurin; the next term is in n^-6 */
    double sum = 0;
    for (uint64_t i = 0; i < steps; i++)
        sum += term(i, steps);
    return sum / n;
}

/* One wrong term among millions is far within the tolerance, but changes the exact sum. */
static void compare_with_second_sum(struct plan *plan, const struct pi *pi)
{
    uint32_t *words = verify_fetch(plan, pi->partials_again);
    uint64_t units = 0;
    for (uint64_t at = TWIN_SHIFT_WORDS; at < pi->partials_again->count; at += 2)
        units += units_of(words + at);
    free(words);
    if (!plan_ok(plan))
        return;
    if (units == pi->units) {
        plan->recomputed++;
        return;
    }
    double again = (double)units * unit / (double)pi->n;
    plan_fail(plan, RESULT_WRONG, "pi is %.17g in one computation and %.17g in another", pi->value,
              again);
    verify_report(plan, 1, 0, again, pi->value);
}

static void verify(struct plan *plan)
{
    const struct pi *pi = plan->state;
    verify_value(plan, 0, pi->value, exactly(reference(pi->n)), tolerance);
    if (pi->partials_again)
        compare_with_second_sum(plan, pi);
}

static void conclude(struct plan *plan, const struct result *result)
{
    (void)result;
    json_add_number(plan->details, "pi", ((const struct pi *)plan->state)->value);
}

const struct workload pi_workload =
    {
        .info =
            {
                .name = "pi",
                .version = 1,
                .summary = "Pi by the midpoint rule, from enqueue to the value on the host",
                .unit = "items/s",
                .params = PARAMS(
                    &(const struct param_spec){"n", PARAM_COUNT, "Steps", 1, 1e11, "1e7"},
                    &(const struct param_spec){
                        "method", PARAM_CHOICE,
                        "reduce sums on the device; map writes each term and sums on the host",
                        .fallback = "reduce", .choices = CHOICES("reduce", "map")}),
                /* depth * width stays under 256, so that a work-item's units fit 32 bits. */
                .variants = VARIANTS({"cpu", .suits = TRAIT_CPU, .group = 1, .width = 16,
                                      .depth = 15},
                                     {"portable", .group = 256, .width = 4, .depth = 8}),
            },
        .prepare = prepare,
        .launch = launch,
        .verify = verify,
        .conclude = conclude,
};
