/* The steps of a matrix product on a GPU: packing, multiplying and joining. */
#include "bench/gemm/tiling.h"

#include "base/embed.h"
#include "base/mem.h"
#include "base/text.h"

EMBED(direct_source, "kernels/gemm_direct.cl");
EMBED(tiled_source, "kernels/gemm_tiled.cl");
EMBED_KERNELS(mma_source, KERNEL_FILE("matrix_units.cl") KERNEL_FILE("gemm_mma.cl"));
EMBED_KERNELS(wgmma_source, KERNEL_FILE("matrix_units.cl") KERNEL_FILE("matrix_wgmma.cl")
                                KERNEL_FILE("gemm_copy_engine.cl") KERNEL_FILE("gemm_wgmma.cl"));

enum {
    PAD_DEPTH = 8,
    MAP_WORDS = 32,
    MAX_GROUP_SLABS = 1 << 14, /* about 10 ms, so that a long product can be cut into launches */
};

/* What the multiplying kernel reads and writes. */
struct multiplication {
    const struct product *product;
    struct tiling tiling;
    struct matrix a;
    struct matrix b;
    struct matrix out;
    struct arg alpha;
    struct arg beta;
};

/* The operand itself if it has the layout, or else a copy that has. */
static struct matrix laid_out(struct plan *plan, const struct matrix *operand, bool stored_by_k,
                              const struct layout *layout)
{
    if (!layout->is_packed)
        return *operand;
    bool transposes = layout->by_k != stored_by_k;
    uint64_t rows = transposes ? operand->columns : operand->rows;
    uint64_t columns = transposes ? operand->rows : operand->columns;
    struct matrix packed = product_output(
        plan, operand->format,
        round_up(rows, layout->by_k ? layout->line_multiple : layout->k_multiple),
        round_up(columns, layout->by_k ? layout->k_multiple : layout->line_multiple));
    uint64_t units = packed.rows * packed.columns * MIN(format_bytes(packed.format), 4) / 4;
    if (transposes)
        plan_define(plan, "TRANSPOSES");
    else
        plan_define(plan, "PAD_DEPTH=%d", PAD_DEPTH);
    product_step(plan, transposes ? "gemm_transpose" : "gemm_pad",
                 transposes ? divide_up(packed.rows, 32) * divide_up(packed.columns, 32)
                            : divide_up(units, (uint64_t)plan->group * PAD_DEPTH),
                 ARGS(ARRAY(operand->array), UINT(rows), UINT(columns), ARRAY(packed.array),
                      UINT(packed.rows), UINT(packed.columns)));
    return packed;
}

static void add_direct_step(struct plan *plan, const struct multiplication *work)
{
    const struct product *product = work->product;
    const struct tiling *tiling = &work->tiling;
    plan->source = direct_source;
    plan_define(plan, "A_BY_K=%d -DB_BY_K=%d", tiling->a.by_k, tiling->b.by_k);
    product_step(plan, "gemm_direct", tiling->tiles * tiling->splits,
                 ARGS(ARRAY(work->a.array), ARRAY(work->b.array), ARRAY(product->c.array),
                      ARRAY(work->out.array), UINT(product->m), UINT(product->n), UINT(product->k),
                      UINT(tiling->split_slabs), work->alpha, work->beta));
}

/* gemm_tiled and gemm_mma both read whole tiles. */
static void add_whole_tile_step(struct plan *plan, const struct multiplication *work)
{
    const struct product *product = work->product;
    const struct tiling *tiling = &work->tiling;
    bool is_mma = tiling->tile->kernel == KERNEL_MMA;
    plan->source = is_mma ? mma_source : tiled_source;
    if (is_mma)
        plan_define(plan, "UNIT_MMA -DB_BY_K=%d%s", tiling->b.by_k,
                    !tiling->joins && product->n % 2 == 0 ? " -DWHOLE_PAIRS" : "");
    product_step(plan, is_mma ? "gemm_mma" : "gemm_tiled", tiling->tiles * tiling->splits,
                 ARGS(ARRAY(work->a.array), UINT(work->a.columns), ARRAY(work->b.array),
                      UINT(work->b.columns), ARRAY(product->c.array), ARRAY(work->out.array),
                      UINT(product->m), UINT(tiling->padded_n), UINT(tiling->slabs),
                      UINT(tiling->split_slabs), work->alpha, work->beta));
}

static void add_map_step(struct plan *plan, struct array *maps, unsigned which,
                         const struct matrix *matrix, unsigned box_rows)
{
    plan_step(plan, PHASE_SETUP, "gemm_map", 1,
              ARGS(ARRAY(maps), UINT(which), ARRAY(matrix->array),
                   UINT(format_bytes(matrix->format)), UINT(matrix->rows), UINT(matrix->columns),
                   UINT(box_rows)));
}

static void add_wgmma_step(struct plan *plan, const struct multiplication *work)
{
    const struct product *product = work->product;
    const struct tiling *tiling = &work->tiling;
    bool swapped = tiling_is_swapped(product);
    const struct matrix *x = swapped ? &work->b : &work->a;
    const struct matrix *y = swapped ? &work->a : &work->b;
    bool x_by_k = swapped ? tiling->b.by_k : tiling->a.by_k;
    bool y_by_k = swapped ? tiling->a.by_k : tiling->b.by_k;
    unsigned x_lines = swapped ? tiling->tile->bn : tiling->tile->bm;
    unsigned y_lines = swapped ? tiling->tile->bm : tiling->tile->bn;
    unsigned result_bytes = format_bytes(product->d.format);
    bool stores_boxes = !tiling->joins && !product->beta && product->n * result_bytes % 16 == 0;
    plan->source = wgmma_source;
    plan_define(
        plan, COMPUTE_SM90A " -DSWAPPED=%d -DX_BY_K=%d -DY_BY_K=%d -DWGMMA_N=%u -DSTORES_BOXES=%d",
        swapped, x_by_k, y_by_k, y_lines, stores_boxes);

    struct array *maps = plan_scratch(plan, ELEMENT_U32, 3 * MAP_WORDS);
    add_map_step(plan, maps, 0, x, x_by_k ? x_lines : tiling->bk);
    add_map_step(plan, maps, 1, y, y_by_k ? y_lines : tiling->bk);
    if (stores_boxes)
        add_map_step(plan, maps, 2, &product->d, swapped ? 128 / result_bytes : 64);

    /* As few groups abreast as take no more rounds: the others would only draw power. */
    uint64_t tasks = tiling->tiles * tiling->splits;
    uint64_t rounds = divide_up(tasks, plan->traits->compute_units);
    uint64_t abreast = divide_up(tasks, rounds);
    uint64_t turns = MIN(rounds, divide_up(MAX_GROUP_SLABS, tiling->split_slabs + 8));
    product_step(plan, "gemm_wgmma", abreast * divide_up(rounds, turns),
                 ARGS(ARRAY(maps), ARRAY(x->array), ARRAY(y->array), ARRAY(product->c.array),
                      ARRAY(work->out.array), UINT(product->m), UINT(product->n),
                      UINT(tiling->slabs), UINT(tiling->split_slabs), UINT(tasks), UINT(abreast),
                      UINT(turns), work->alpha, work->beta));
}

static void add_join_step(struct plan *plan, const struct multiplication *work)
{
    const struct product *product = work->product;
    uint64_t count = product->m * product->n;
    unsigned depth = count > 1 << 20 ? 4 : 1;
    plan_define(plan, "JOIN_DEPTH=%u", depth);
    product_step(plan, "gemm_join", divide_up(count, (uint64_t)plan->group * depth),
                 ARGS(ARRAY(work->out.array), UINT(work->tiling.splits), UINT(product->m),
                      UINT(product->n), UINT(work->tiling.padded_n), ARRAY(product->c.array),
                      ARRAY(product->d.array), product_scalar(product, product->alpha),
                      product_scalar(product, product->beta)));
}

static void describe(struct plan *plan, const struct tiling *tiling)
{
    static const char *const kernel_names[] = {[KERNEL_DIRECT] = "direct",
                                               [KERNEL_TILED] = "tiled",
                                               [KERNEL_MMA] = "mma",
                                               [KERNEL_WGMMA] = "wgmma"};
    const struct tile *tile = tiling->tile;
    char name[32];
    text_format(name, sizeof name, "%ux%ux%u", tile->bm, tile->bn, tiling->bk);
    json_add_text(plan->details, "kernel", kernel_names[tile->kernel]);
    json_add_text(plan->details, "tile", name);
    json_add_number(plan->details, "splits_of_k", (double)tiling->splits);
    plan_define(plan, "BM=%u -DBN=%u -DBK=%u -DTM=%u -DTN=%u -DSTAGES=%u", tile->bm, tile->bn,
                tiling->bk, tile->tm, tile->tn, tile->stages);
}

void product_add_tile_steps(struct plan *plan, const struct product *product)
{
    struct multiplication work = {.product = product};
    const struct tiling *tiling = &work.tiling;
    if (!tiling_choose(plan, product, &work.tiling))
        return;
    plan->group = tiling->group;
    describe(plan, tiling);
    work.a = laid_out(plan, &product->a, !product->trans_a, &tiling->a);
    work.b = laid_out(plan, &product->b, product->trans_b, &tiling->b);
    work.out = tiling->joins ? product_output(plan, product->precision->sums,
                                              tiling->splits * product->m, tiling->padded_n)
                             : product->d;
    work.alpha = product_scalar(product, tiling->joins ? 1 : product->alpha);
    work.beta = product_scalar(product, tiling->joins ? 0 : product->beta);
    if (tiling->tile->kernel == KERNEL_DIRECT)
        add_direct_step(plan, &work);
    else if (tiling->tile->kernel == KERNEL_WGMMA)
        add_wgmma_step(plan, &work);
    else
        add_whole_tile_step(plan, &work);
    if (tiling->joins)
        add_join_step(plan, &work);
}
