/* gemm, and burn, which keeps at it and checks every bit. */
#include "bench/gemm/product.h"

#include "bench/verify.h"

#include <stdlib.h>

static void prepare_gemm(struct plan *plan)
{
    struct product *product = plan_state(plan, sizeof *product);
    product_read(plan, product);
    if (product_declare(plan, product))
        product_add_steps(plan, product);
}

const struct workload gemm_workload = {
    .info = {"gemm", 1, "The matrix product alpha op(A) op(B) + beta C", "FLOP/s",
             .params = PARAMS(&product_m, &product_n, &product_k, &product_trans_a,
                              &product_trans_b, &product_alpha, &product_beta, &product_precision),
             .variants = product_variants, .bound = {BOUND_FP32}},
    .prepare = prepare_gemm,
};

struct burn {
    struct product product;
    struct array *errors;
};

static void prepare_burn(struct plan *plan)
{
    struct burn *burn = plan_state(plan, sizeof *burn);
    struct product *product = &burn->product;
    product->precision = (enum precision)params_count(&plan->params, "precision");
    if (!params_find(&plan->params, "n")->known)
        params_choose(&plan->params, "n", product_default_side(plan, product->precision));
    params_choose(&plan->params, "seconds", 60);
    product->n = product->k = params_count(&plan->params, "n");
    product->distinct_rows = divide_up(product->n, 2);
    product->m = 2 * product->distinct_rows;
    product->alpha = 1;
    if (!product_declare(plan, product))
        return;
    product_add_steps(plan, product);
    uint64_t half = product->distinct_rows * product->n;
    burn->errors = plan_scratch(plan, ELEMENT_U32, 1);
    plan_step(plan, PHASE_SETUP, "burn_repeat", product_copy_groups(half),
              ARGS(ARRAY(product->a), INDEX(half), ARRAY(burn->errors)));
    plan_step(plan, PHASE_TIMED, "burn_compare", product_copy_groups(half),
              ARGS(ARRAY(product->d), INDEX(half), ARRAY(burn->errors)));
}

static void verify_burn(struct plan *plan)
{
    uint32_t *errors = verify_fetch(plan, ((const struct burn *)plan->state)->errors);
    if (*errors)
        plan_fail(plan, RESULT_WRONG, "two computations of the same product differ");
    free(errors);
}

const struct workload burn_workload = {
    .info = {"burn", 1, "gemm for a minute, with every bit of every pass compared", "FLOP/s",
             .heavy = true,
             .params = PARAMS(
                 &(const struct param_spec){"n", PARAM_COUNT, "The matrices' side", 1, 1 << 20},
                 &product_precision),
             .variants = product_variants},
    .prepare = prepare_burn,
    .verify = verify_burn,
};
