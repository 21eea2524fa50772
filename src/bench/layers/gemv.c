/* gemv: a matrix, stored by rows, or its transpose, times a vector. */
#include "bench/layers/lines.h"

#include <math.h>

static struct expected reference(const struct plan *plan, uint64_t line)
{
    const struct lines *lines = plan->state;
    struct expected sum = {0, 1e-30};
    for (uint64_t step = 0; step < lines->length; step++) {
        double term =
            array_value(lines->a, lines_index(lines, line, step)) * array_value(lines->extra, step);
        sum.value += term;
        sum.scale += fabs(term);
    }
    return sum;
}

static void prepare(struct plan *plan)
{
    struct lines *lines = plan_state(plan, sizeof *lines);
    struct params *params = &plan->params;
    double side =
        params_number(params, "m") ? params_number(params, "m") : params_number(params, "n");
    if (!side) {
        uint64_t bytes =
            plan_default_bytes(plan, plan->traits->shares_host_memory ? 64 << 20 : 256 << 20, 1);
        side = exp2(floor(log2((double)bytes / 4) / 2));
    }
    uint64_t m = (uint64_t)params_choose(params, "m", side);
    uint64_t n = (uint64_t)params_choose(params, "n", side);
    bool transposed = params_count(params, "trans");
    lines->layer.count = m * n;
    lines_arrange(plan, lines, transposed ? m : n, transposed ? n : 1,
                  (struct line_pass){.inputs = 1, .sums = 1, .result = LINE_RESULT_STORED});
    lines->a = plan_input(plan, ELEMENT_F32, m * n, -1, 2);
    lines->extra = plan_input(plan, ELEMENT_F32, lines->length, -1, 2);
    lines->results = plan_expect(plan_output(plan, ELEMENT_F32, lines->count), reference,
                                 LAYER_TOLERANCE, 2 * lines->length);
    plan->compare_with_copy = true;
    layer_moves(plan, (double)(m + n));
    lines_add_steps(plan, lines);
}

static const struct param_spec rows = {"m", PARAM_COUNT, "Rows", 1, 1 << 24};
static const struct param_spec columns = {"n", PARAM_COUNT, "Columns", 1, 1 << 24};
static const struct param_spec trans = {"trans", PARAM_FLAG, "Multiply by the transpose",
                                        .fallback = "false"};

const struct workload gemv_workload =
    LINES_WORKLOAD("gemv", "A matrix times a vector", prepare, NULL, &rows, &columns, &trans);
