/* The matrix product on a CPU, or on a device too small for tiles (kernels/gemm_panel.cl). */
#include "bench/gemm/product.h"

#include "base/embed.h"
#include "base/mem.h"

EMBED(panel_source, "kernels/gemm_panel.cl");

enum {
    PANEL_K = 64 /* how much of a panel one work-item packs */
};

/* `along_k` is whether the operand's neighbours in memory differ in k. */
static struct array *as_panels(struct plan *plan, const char *kernel, const struct matrix *operand,
                               unsigned width, bool along_k)
{
    uint64_t extent = along_k ? operand->rows : operand->columns;
    uint64_t k = along_k ? operand->columns : operand->rows;
    struct array *packed = product_output(plan, operand->format, round_up(extent, width), k).array;
    product_step(plan, kernel,
                 divide_up(divide_up(extent, width) * divide_up(k, PANEL_K), plan->group),
                 ARGS(ARRAY(operand->array), UINT(extent), UINT(k), UINT(along_k ? k : 1),
                      UINT(along_k ? 1 : extent), ARRAY(packed)));
    return packed;
}

void product_add_panel_steps(struct plan *plan, const struct product *product)
{
    /* With AVX-512 there are 32 registers for the sums; narrower vector units tend to have 16. */
    if (!plan->variant->width && plan->width < 16)
        plan->depth /= 2;
    if (product->precision->id == PRECISION_FP64)
        plan->width = MAX(plan->width / 2, 1);
    plan->source = panel_source;
    plan_define(plan, "PANEL_K=%d", PANEL_K);
    unsigned columns = 2 * plan->width;
    struct array *a = as_panels(plan, "panel_pack_a", &product->a, plan->depth, !product->trans_a);
    struct array *b = as_panels(plan, "panel_pack_b", &product->b, columns, product->trans_b);
    product_step(
        plan, "gemm_panel",
        divide_up(divide_up(product->m, plan->depth) * divide_up(product->n, columns), plan->group),
        ARGS(ARRAY(a), ARRAY(b), ARRAY(product->c.array), ARRAY(product->d.array), UINT(product->m),
             UINT(product->n), UINT(product->k), product_scalar(product, product->alpha),
             product_scalar(product, product->beta)));
}
