#include "bench/gemm/product.h"

#include "bench/gemm/comparison.h"

#include <math.h>

EMBED_KERNELS(gemm_source, PRECISION_FILES KERNEL_FILE("gemm.cl") KERNEL_FILE("gemm_verify.cl"));

const struct param_spec product_m = {"m", PARAM_COUNT, "Rows of the result", 1, 1 << 24};
const struct param_spec product_n = {"n", PARAM_COUNT, "Columns of the result", 1, 1 << 24};
const struct param_spec product_k = {"k", PARAM_COUNT, "Terms of each sum", 1, 1 << 24};
const struct param_spec product_trans_a = {"trans_a", PARAM_FLAG, "A is stored as k x m",
                                           .fallback = "false"};
const struct param_spec product_trans_b = {"trans_b", PARAM_FLAG, "B is stored as n x k",
                                           .fallback = "false"};
const struct param_spec product_alpha = {"alpha", PARAM_REAL, "Factor of the product",
                                         -1e6,    1e6,        "1"};
const struct param_spec product_beta = {"beta", PARAM_REAL, "Factor of C", -1e6, 1e6, "0"};

/* Those with a depth work by panels, and the others by tiles. */
const struct variant product_variants[VARIANT_COUNT + 1] = {
    [VARIANT_WGMMA] = {"wgmma", TRAIT_PTX80 | TRAIT_SM90A, .group = 256, .width = 1},
    [VARIANT_PTX] = {"ptx", TRAIT_PTX80, .group = 256, .width = 1},
    [VARIANT_CPU] = {"cpu", .suits = TRAIT_CPU, .group = 1, .depth = 12},
    [VARIANT_TILED] = {"tiled", .suits = TRAIT_GPU, .group = 256, .width = 1},
    [VARIANT_PORTABLE] = {"portable", .group = 64, .width = 4, .depth = 4},
};

uint64_t product_default_side(struct plan *plan, const struct precision *precision, uint64_t wanted)
{
    uint64_t side = plan->traits->shares_host_memory ? 1024 : wanted;
    uint64_t size = format_bytes(precision->results);
    for (uint64_t bytes = plan_default_bytes(plan, side * side * size, 6);
         side * side * size > bytes;)
        side /= 2;
    return side;
}

void product_read(struct plan *plan, struct product *product)
{
    struct params *params = &plan->params;
    product->precision = precision_read(params, PRECISION_FP32);
    /* A size that is left out is the same as the first that is given. */
    double side = params_number(params, "m");
    side = side ? side : params_number(params, "n");
    side = side ? side : params_number(params, "k");
    side = side ? side : (double)product_default_side(plan, product->precision, 4096);
    product->m = (uint64_t)params_choose(params, "m", side);
    product->n = (uint64_t)params_choose(params, "n", side);
    product->k = (uint64_t)params_choose(params, "k", side);
    product->trans_a = params_count(params, "trans_a");
    product->trans_b = params_count(params, "trans_b");
    product->alpha = params_number(params, "alpha");
    product->beta = params_number(params, "beta");
}

bool product_check_range(const struct precision *precision, uint64_t k, double alpha, double beta,
                         struct error *error)
{
    /* The sums of random terms stay within 3 sqrt(k), which is nine standard deviations. */
    if (precision->results == FORMAT_F16 &&
        fabs(alpha) * 3 * sqrt(fmax((double)k, 1)) + fabs(beta) > 65000)
        return FAIL(error, "invalid_parameter",
                    "the result could pass 65504, the limit of fp16; lower alpha or beta");
    if (precision->results == FORMAT_S32 && (alpha != trunc(alpha) || beta != trunc(beta)))
        return FAIL(error, "invalid_parameter", "with int8, alpha and beta must be whole numbers");
    return true;
}

static uint64_t words_of(struct plan *plan, unsigned format, uint64_t rows, uint64_t columns)
{
    /* The harness decides this by words, of which there may be fewer than elements. */
    if (rows * columns >= 1ULL << 31)
        plan_define(plan, "WIDE");
    return divide_up(rows * columns * format_bytes(format), 4);
}

struct matrix product_output(struct plan *plan, unsigned format, uint64_t rows, uint64_t columns)
{
    return (struct matrix){
        .format = format,
        .rows = rows,
        .columns = columns,
        .array = plan_output(plan, ELEMENT_U32, words_of(plan, format, rows, columns))};
}

static struct matrix lasting_matrix(struct plan *plan, unsigned format, uint64_t rows,
                                    uint64_t columns, bool transposed)
{
    return (struct matrix){
        .format = format,
        .rows = transposed ? columns : rows,
        .columns = transposed ? rows : columns,
        .key = plan_key(plan),
        .array = plan_scratch(plan, ELEMENT_U32, words_of(plan, format, rows, columns))};
}

bool product_declare(struct plan *plan, struct product *product)
{
    const struct precision *precision = product->precision;
    struct error error;
    if (precision->id == PRECISION_FP64 && !(plan->traits->bits & TRAIT_FP64))
        return plan_fail(plan, RESULT_UNSUPPORTED, "the device has no %s", traits_name(TRAIT_FP64));
    if (!product_check_range(precision, product->k, product->alpha, product->beta, &error))
        return plan_fail(plan, RESULT_UNSUPPORTED, "%s", error.message);
    uint64_t m = product->m;
    uint64_t n = product->n;
    product->a = lasting_matrix(plan, precision->operands, m, product->k, product->trans_a);
    product->b = lasting_matrix(plan, precision->operands, product->k, n, product->trans_b);
    product->c = lasting_matrix(plan, precision->results, product->beta ? m : 1,
                                product->beta ? n : 1, false);
    product->d = product_output(plan, precision->results, m, n);
    product->twin = lasting_matrix(plan, precision->results, m, n, false);
    plan->extra_source = gemm_source;
    plan->work = 2 * (double)m * (double)n * (double)product->k;
    precision_define(plan, precision);
    return true;
}

/* A figure for a narrow type is taken for that of matrix units. So `tiled`, which works them out on
 * ordinary units, does so only when it is asked for by name. */
static bool check_variant(struct plan *plan, const struct precision *precision)
{
    enum product_variant variant = (enum product_variant)(plan->variant - product_variants);
    const char *name = precision_names[precision->id];
    bool is_narrow = precision->id > PRECISION_FP64;
    if (variant == VARIANT_WGMMA)
        return is_narrow || plan_fail(plan, RESULT_UNSUPPORTED, "wgmma has no %s", name);
    if (!is_narrow || (variant == VARIANT_PTX && precision_has_mma(plan, precision)) ||
        (variant == VARIANT_TILED && params_find(&plan->params, "variant")->given))
        return true;
    return plan_fail(plan, RESULT_UNSUPPORTED,
                     "%s needs the variant wgmma or ptx, on NVIDIA's matrix units of compute "
                     "capability %u.%u or later",
                     name, precision->mma_capability / 10, precision->mma_capability % 10);
}

void product_add_steps(struct plan *plan, struct product *product)
{
    if (!check_variant(plan, product->precision))
        return;
    comparison_add_first_steps(plan, product);
    if (plan->variant->depth)
        product_add_panel_steps(plan, product);
    else
        product_add_tile_steps(plan, product);
    comparison_add_last_steps(plan, product);
}

void product_step(struct plan *plan, const char *name, uint64_t groups, const struct arg *args)
{
    plan_step(plan, PHASE_SETUP, name, groups, args);
    plan_step(plan, PHASE_TIMED, name, groups, args);
}

struct arg product_scalar(const struct product *product, double value)
{
    if (product->precision->sums == FORMAT_S32)
        return UINT((uint32_t)(int32_t)value);
    return product->precision->sums == FORMAT_F64 ? DOUBLE(value) : FLOAT(value);
}
