/* arith: a small formula over pairs of floats, on the device and on the host. */
#include "base/clock.h"
#include "base/embed.h"
#include "base/mem.h"
#include "bench/workload.h"

#include <math.h>

EMBED(arith_source, "kernels/arith.cl");

enum {
    FLOPS_PER_ROUND = 4, /* those of the formula; the one that chains the rounds is not counted */
    HOST_BLOCK = 64,
};

static const double tolerance = 1e-6;
static const double longest_host_run_s = 0.25;

struct arith {
    struct array *a;
    struct array *b;
    struct array *out;
    uint64_t n;
    uint64_t repeats;
    double host_pairs;
    double host_s;
};

static struct expected reference(const struct plan *plan, uint64_t index)
{
    const struct arith *arith = plan->state;
    double a = array_value(arith->a, index);
    double sum = a + array_value(arith->b, index);
    double value = sum * sum * (a / 2);
    return (struct expected){value, value};
}

static void prepare(struct plan *plan)
{
    struct arith *arith = plan_state(plan, sizeof *arith);
    if (!params_find(&plan->params, "n")->known)
        params_choose(&plan->params, "n",
                      (double)plan_default_bytes(plan, plan->traits->compute_units << 17, 3) / 4);
    arith->n = params_count(&plan->params, "n");
    arith->repeats = params_count(&plan->params, "repeats");
    uint64_t block = (uint64_t)plan->group * plan->width * plan->depth;
    uint64_t padded = round_up(arith->n, block);
    arith->a = plan_input(plan, ELEMENT_F32, padded, 1, 1);
    arith->b = plan_input(plan, ELEMENT_F32, padded, 1, 1);
    arith->out = plan_expect(plan_output(plan, ELEMENT_F32, padded), reference, tolerance, 2);
    plan->source = arith_source;
    plan->work = (double)arith->n * (double)arith->repeats * FLOPS_PER_ROUND;
    struct step *step = plan_step(plan, PHASE_TIMED, "arith", padded / block,
                                  ARGS(ARRAY(arith->a), ARRAY(arith->b), ARRAY(arith->out),
                                       UINT(arith->repeats), FLOAT(0), AGAIN));
    plan_compute_again(plan, step);
}

/* The kernel's loop, in blocks that the C compiler turns into vector instructions. */
static void host_block(float *a, const float *b, float *out, uint64_t repeats)
{
    static volatile float hidden_zero;
    float zero = hidden_zero;
    for (uint64_t round = 0; round < repeats; round++) {
        for (size_t i = 0; i < HOST_BLOCK; i++) {
            a[i] += out[i] * zero;
            float sum = a[i] + b[i];
            out[i] = sum * sum * (a[i] * 0.5F);
        }
    }
}

/* One thread does as many of the same pairs as it can in a moment. */
static void time_on_host(struct plan *plan, struct arith *arith)
{
    uint64_t done = 0;
    while (done < arith->n && arith->host_s < longest_host_run_s && plan_beat(plan)) {
        float a[HOST_BLOCK];
        float b[HOST_BLOCK];
        float out[HOST_BLOCK] = {0};
        for (size_t i = 0; i < HOST_BLOCK; i++) {
            a[i] = (float)array_value(arith->a, done + i);
            b[i] = (float)array_value(arith->b, done + i);
        }
        double start_s = clock_now_s();
        host_block(a, b, out, arith->repeats);
        arith->host_s += clock_now_s() - start_s;
        /* Using every outcome keeps the compiler from dropping the work. */
        for (size_t i = 0; i < HOST_BLOCK; i++)
            if (!(fabs(out[i] / reference(plan, done + i).value - 1) <= tolerance))
                plan_fail(plan, RESULT_WRONG, "the host's own arithmetic is wrong");
        done += HOST_BLOCK;
    }
    arith->host_pairs = (double)MIN(done, arith->n);
}

static void conclude(struct plan *plan, const struct result *result)
{
    struct arith *arith = plan->state;
    time_on_host(plan, arith);
    double host_value =
        arith->host_pairs * (double)arith->repeats * FLOPS_PER_ROUND / arith->host_s;
    json_add_number(plan->details, "host_pairs", arith->host_pairs);
    json_add_measure(plan->details, "host_seconds", arith->host_s);
    json_add_measure(plan->details, "host_value", host_value);
    json_add_measure(plan->details, "speedup", result->value / host_value);
}

const struct workload arith_workload = {
    .info =
        {
            .name = "arith",
            .version = 1,
            .summary = "(a+b)^2 * (a/2) over pairs of floats, compared with one thread of the host",
            .unit = "FLOP/s",
            .params = PARAMS(&(const struct param_spec){"n", PARAM_COUNT, "Pairs", 1, 0x1p36},
                             &(const struct param_spec){"repeats", PARAM_COUNT,
                                                        "Times that each pair is computed", 1, 1e5,
                                                        "1000"}),
            .variants = VARIANTS({"cpu", .suits = TRAIT_CPU, .group = 1, .depth = 8},
                                 {"portable", .group = 256, .width = 4, .depth = 2}),
        },
    .prepare = prepare,
    .conclude = conclude,
};
