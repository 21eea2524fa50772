/* pi: the midpoint rule, timed from the first enqueue to the value on the host. */
#include "base/embed.h"
#include "base/mem.h"
#include "bench/stage.h"
#include "bench/verify.h"
#include "bench/workload.h"

#include <math.h>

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

struct pi {
    uint64_t n;
    struct array *out;
    bool summed_on_host;
    float chunk[CHUNK];
    double value;
};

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
        pi->out = plan_output(plan, ELEMENT_F32, stretches * stretch);
        pi->summed_on_host = true;
        plan_step(plan, PHASE_TIMED, "pi_map", stretches, ARGS(ARRAY(pi->out), step));
        return;
    }
    uint64_t rounds = MIN(divide_up(stretches, 16ULL * plan->traits->compute_units), MAX_ROUNDS);
    uint64_t groups = divide_up(stretches, rounds);
    struct array *partials = plan_output(plan, ELEMENT_U32, 2 * groups);
    pi->out = plan_output(plan, ELEMENT_U32, 2);
    plan_step(
        plan, PHASE_TIMED, "pi_partial", groups,
        ARGS(ARRAY(partials), step, UINT(rounds), UINT(pi->n / stretch), UINT(pi->n % stretch)));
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

static double fetch_sum(struct plan *plan, const struct pi *pi)
{
    uint32_t units[2] = {0};
    compute_read(plan->compute, pi->out->memory, 0, sizeof units, units);
    stage_wait(plan, NULL);
    return (units[1] * 0x1p32 + units[0]) * 0x1p-22;
}

static void launch(struct plan *plan)
{
    struct pi *pi = plan->state;
    stage_enqueue(plan, PHASE_TIMED, NULL);
    pi->value = (pi->summed_on_host ? sum_on_host(plan, pi) : fetch_sum(plan, pi)) / (double)pi->n;
}

static double reference(uint64_t steps)
{
    double n = (double)steps;
    if (steps > SUMMED_UP_TO)
        return M_PI + 1 / (12 * n * n); /* Euler-Maclaurin; the next term is in n^-6 */
    double sum = 0;
    for (uint64_t i = 0; i < steps; i++)
        sum += 4 / (1 + pow(((double)i + 0.5) / n, 2));
    return sum / n;
}

static void verify(struct plan *plan)
{
    const struct pi *pi = plan->state;
    verify_value(plan, 0, pi->value, exactly(reference(pi->n)), tolerance);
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
