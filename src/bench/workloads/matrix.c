/* matrix: the peak of the matrix units (kernels/matrix.cl). */
#include "base/embed.h"
#include "bench/workload.h"

EMBED(matrix_source, "kernels/matrix.cl");

enum {
    WARP = 32,
    A_ENTRIES = 16 * 16,
    B_ENTRIES = 16 * 8, /* a product has as many */
};

struct matrix {
    uint32_t key;
    uint64_t repeats;
};

static double entry(uint32_t key, uint64_t number)
{
    return (double)(random_word(key, (uint32_t)number, 0) & 15) - 8;
}

static struct expected reference(const struct plan *plan, uint64_t index)
{
    const struct matrix *matrix = plan->state;
    uint64_t product = index / B_ENTRIES;
    uint64_t warp_start = product / plan->depth * (A_ENTRIES + B_ENTRIES * plan->depth);
    uint64_t row = warp_start + index % B_ENTRIES / 8 * 16;
    uint64_t column = warp_start + A_ENTRIES + product % plan->depth * B_ENTRIES + index % 8 * 16;
    double sum = 0;
    for (uint64_t k = 0; k < 16; k++)
        sum += entry(matrix->key, row + k) * entry(matrix->key, column + k);
    return exactly(sum * (double)matrix->repeats);
}

static void prepare(struct plan *plan)
{
    struct matrix *matrix = plan_state(plan, sizeof *matrix);
    if (plan->group < WARP) {
        plan_fail(plan, RESULT_UNSUPPORTED, "the matrix units need groups of %d work-items", WARP);
        return;
    }
    uint64_t warps =
        (uint64_t)params_choose(&plan->params, "n", plan->traits->compute_units * 32.0);
    uint64_t groups = divide_up(warps * WARP, plan->group);
    uint64_t products = groups * plan->group / WARP * plan->depth;
    matrix->key = plan_key(plan);
    matrix->repeats = params_count(&plan->params, "repeats");
    struct array *out =
        plan_expect(plan_output(plan, ELEMENT_F32, products * B_ENTRIES), reference, 0, 32);
    plan->source = matrix_source;
    plan->work = 2.0 * 16 * B_ENTRIES * (double)(products * matrix->repeats);
    plan_step(plan, PHASE_TIMED, "matrix", groups,
              ARGS(ARRAY(out), UINT(matrix->key), UINT(matrix->repeats)));
}

const struct workload matrix_workload = {
    .info = {"matrix", 1, "Peak of the matrix units: halves with single-precision sums", "FLOP/s",
             .params = PARAMS(
                 &(const struct param_spec){"n", PARAM_COUNT, "Warps, rounded up to whole groups",
                                            1, 1 << 20},
                 &(const struct param_spec){"repeats", PARAM_COUNT,
                                            "Times that each product is added", 1, 16384, "8192"}),
             .variants = VARIANTS({"ptx", TRAIT_PTX80, .group = 256, .width = 1, .depth = 8})},
    .prepare = prepare,
};
