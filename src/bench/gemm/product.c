#include "bench/gemm/product.h"

#include "base/embed.h"
#include "base/mem.h"

#include <math.h>

EMBED(gemm_source, "kernels/gemm.cl");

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
const struct param_spec product_precision = {
    "precision", PARAM_CHOICE, "fp16 runs on matrix units, with single-precision sums",
    .fallback = "fp32", .choices = CHOICES("fp32", "fp64", "fp16")};

/* Those with a depth work by panels, and the others by tiles. */
const struct variant product_variants[] = {
    {"ptx", TRAIT_PTX80, .group = 256, .width = 1},
    {"cpu", .suits = TRAIT_CPU, .group = 1, .depth = 12},
    {"tiled", .suits = TRAIT_GPU, .group = 256, .width = 1},
    {"portable", .group = 64, .width = 4, .depth = 4},
    {0},
};

static const struct {
    enum element element;
    const char *definitions;
    double tolerance;
} formats[] = {
    [PRECISION_FP32] = {ELEMENT_F32, "REAL=float", 1e-6},
    [PRECISION_FP64] = {ELEMENT_F64, "REAL=double", 1e-14},
    [PRECISION_FP16] = {ELEMENT_F16, "REAL=ushort -DHALVES", 1e-3},
};

double product_default_side(struct plan *plan, enum precision precision)
{
    uint64_t side = plan->traits->shares_host_memory ? 1024 : 4096;
    uint64_t size = element_bytes(formats[precision].element);
    for (uint64_t bytes = plan_default_bytes(plan, side * side * size, 6);
         side * side * size > bytes;)
        side /= 2;
    return (double)side;
}

void product_read(struct plan *plan, struct product *product)
{
    struct params *params = &plan->params;
    product->precision = (enum precision)params_count(params, "precision");
    /* A size that is left out is the same as the first that is given. */
    double side = params_number(params, "m");
    side = side ? side : params_number(params, "n");
    side = side ? side : params_number(params, "k");
    side = side ? side : product_default_side(plan, product->precision);
    product->distinct_rows = product->m = (uint64_t)params_choose(params, "m", side);
    product->n = (uint64_t)params_choose(params, "n", side);
    product->k = (uint64_t)params_choose(params, "k", side);
    product->trans_a = params_count(params, "trans_a");
    product->trans_b = params_count(params, "trans_b");
    product->alpha = params_number(params, "alpha");
    product->beta = params_number(params, "beta");
}

static struct expected reference(const struct plan *plan, uint64_t index)
{
    const struct product *product = plan->state;
    uint64_t row = index / product->n % product->distinct_rows;
    uint64_t column = index % product->n;
    double sum = 0;
    double size = 0;
    for (uint64_t p = 0; p < product->k; p++) {
        double term = array_value(product->a,
                                  product->trans_a ? p * product->m + row : row * product->k + p) *
                      array_value(product->b, product->trans_b ? column * product->k + p
                                                               : p * product->n + column);
        sum += term;
        size += fabs(term);
    }
    double rest = product->beta ? product->beta * array_value(product->c, index) : 0;
    double value = product->alpha * sum + rest;
    size = fabs(product->alpha) * size + fabs(rest);
    /* A half is rounded once, at the end; its sum is far more exact than that. */
    return (struct expected){value, product->precision == PRECISION_FP16
                                        ? fabs(value) + size / 256 + 0x1p-14
                                        : size + 1e-30};
}

bool product_declare(struct plan *plan, struct product *product)
{
    if (product->precision == PRECISION_FP64 && !(plan->traits->bits & TRAIT_FP64))
        return plan_fail(plan, RESULT_UNSUPPORTED, "the device has no %s", traits_name(TRAIT_FP64));
    if (product->precision == PRECISION_FP16 && !(plan->variant->needs & TRAIT_PTX80))
        return plan_fail(plan, RESULT_UNSUPPORTED, "fp16 needs %s", traits_name(TRAIT_PTX80));
    /* The sums of random terms stay within 3 sqrt(k), which is nine standard deviations. */
    if (product->precision == PRECISION_FP16 &&
        fabs(product->alpha) * 3 * sqrt((double)product->k) + fabs(product->beta) > 65000)
        return plan_fail(plan, RESULT_UNSUPPORTED,
                         "the result could pass 65504, the limit of fp16; lower alpha or beta");
    enum element element = formats[product->precision].element;
    product->a = plan_input(plan, element, product->m * product->k, -1, 2);
    product->b = plan_input(plan, element, product->k * product->n, -1, 2);
    product->c = plan_input(plan, element, product->beta ? product->m * product->n : 1, -1, 2);
    product->d = plan_expect(plan_output(plan, element, product->m * product->n), reference,
                             formats[product->precision].tolerance, 2 * product->k);
    plan->source = gemm_source;
    plan->work = 2 * (double)product->m * (double)product->n * (double)product->k;
    plan_define(plan, "%s", formats[product->precision].definitions);
    return true;
}

void product_add_steps(struct plan *plan, const struct product *product)
{
    plan->extra_source = gemm_source;
    if (plan->variant->depth)
        product_add_panel_steps(plan, product);
    else
        product_add_tile_steps(plan, product);
}

struct arg product_scalar(const struct product *product, double value)
{
    return product->precision == PRECISION_FP64 ? DOUBLE(value) : FLOAT(value);
}
