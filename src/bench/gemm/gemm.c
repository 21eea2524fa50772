/* gemm: the matrix product, by this program's own kernels. */
#include "bench/gemm/comparison.h"
#include "bench/gemm/tiling.h"

static void prepare(struct plan *plan)
{
    struct product *product = plan_state(plan, sizeof *product);
    product_read(plan, product);
    if (product_declare(plan, product))
        product_add_steps(plan, product);
}

static bool validate(const struct params *params, struct error *error)
{
    uint64_t k = params_count(params, "k");
    k = k ? k : params_count(params, "m");
    k = k ? k : params_count(params, "n");
    return product_check_range(precision_read(params, PRECISION_FP32), k,
                               params_number(params, "alpha"), params_number(params, "beta"),
                               error);
}

static const struct param_spec precision_param = {
    "precision", PARAM_CHOICE, "The operands' type; those after fp64 need matrix units",
    .fallback = "fp32", .choices = precision_names};

const struct workload gemm_workload = {
    .info = {"gemm", 2, "The matrix product alpha op(A) op(B) + beta C", "FLOP/s",
             .params = PARAMS(&product_m, &product_n, &product_k, &product_trans_a,
                              &product_trans_b, &product_alpha, &product_beta, &precision_param,
                              &tiling_tile, &tiling_splits),
             .variants = product_variants, .bound = {BOUND_FP32}, .validate = validate},
    .prepare = prepare,
    .verify = comparison_verify,
};
