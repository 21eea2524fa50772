/* dot and asum. */
#include "bench/layers/layer.h"

#include "base/embed.h"
#include "base/mem.h"

#include <math.h>

EMBED(reduce_source, "kernels/reduce.cl");

struct reduce {
    struct layer layer;
    uint64_t stretch;
    struct array *x;
    struct array *y; /* NULL for asum */
};

static struct expected expect_part(const struct plan *plan, uint64_t part)
{
    const struct reduce *state = plan->state;
    struct expected sum = {0, 1e-30};
    for (uint64_t i = part * state->stretch;
         i < MIN((part + 1) * state->stretch, state->layer.count); i++) {
        double x = array_value(state->x, i);
        double term = state->y ? x * array_value(state->y, i) : fabs(x);
        sum.value += term;
        sum.scale += fabs(term);
    }
    return sum;
}

static void prepare(struct plan *plan)
{
    bool is_dot = plan->workload->row;
    struct reduce *state = layer_start_vector(plan, sizeof *state, 2);
    uint64_t count = state->layer.count;
    state->stretch = (uint64_t)plan->group * plan->depth * plan->width;
    state->x = plan_input(plan, ELEMENT_F32, round_up(count, plan->width), -1, 2);
    state->y = is_dot ? plan_input(plan, ELEMENT_F32, state->x->count, -1, 2) : NULL;
    struct array *parts =
        plan_expect(plan_output(plan, ELEMENT_F32, divide_up(count, state->stretch)), expect_part,
                    LAYER_TOLERANCE, state->stretch);
    layer_declare_totals(plan, parts, 1, 1);
    layer_moves(plan, (double)count * (is_dot ? 2 : 1));
    plan_add_header(plan, layer_total_source());
    plan->source = reduce_source;
    layer_add_step(plan, is_dot ? "dot_parts" : "asum_parts", parts->count,
                   ARGS(ARRAY(state->x), ARRAY(is_dot ? state->y : state->x), INDEX(count),
                        ARRAY(parts), ARRAY(state->layer.arrivals), ARRAY(state->layer.totals),
                        AGAIN));
    layer_finish_total(plan);
}

static const struct variant variants[] = {{"ptx", TRAIT_PTX, .group = 256, .width = 4, .depth = 16},
                                          {"cpu", .suits = TRAIT_CPU, .group = 1, .depth = 256},
                                          {"portable", .group = 256, .width = 4, .depth = 16},
                                          {0}};

const struct workload dot_workload = {
    .info = {"dot", 2, "The dot product of two vectors", "B/s", .params = PARAMS(&layer_length),
             .variants = variants},
    .prepare = prepare,
    .verify = layer_verify_totals,
    .row = "dot",
};

const struct workload asum_workload = {
    .info = {"asum", 2, "The sum of a vector's absolute values", "B/s",
             .params = PARAMS(&layer_length), .variants = variants},
    .prepare = prepare,
    .verify = layer_verify_totals,
};
