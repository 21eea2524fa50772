/* The steps of a matrix product on a GPU: packing, multiplying and joining. */
#include "bench/gemm/tiling.h"

#include "base/mem.h"
#include "base/text.h"

#define OUTPUT_FILE KERNEL_FILE("gemm_output.cl")
EMBED_KERNELS(direct_source, OUTPUT_FILE KERNEL_FILE("gemm_direct.cl"));
EMBED_KERNELS(tiled_source, OUTPUT_FILE KERNEL_FILE("gemm_tiled.cl"));
EMBED_KERNELS(mma_source, OUTPUT_FILE KERNEL_FILE("matrix_units.cl") KERNEL_FILE("gemm_mma.cl"));
EMBED_KERNELS(wgmma_source,
              OUTPUT_FILE KERNEL_FILE("matrix_units.cl") KERNEL_FILE("matrix_wgmma.cl")
                  KERNEL_FILE("gemm_copy_engine.cl") KERNEL_FILE("gemm_wgmma.cl"));

enum {
    PAD_DEPTH = 8,
    MAP_WORDS = 32,
    MAX_GROUP_SLABS = 1 << 14, /* about 10 ms, so that a long product can be cut into launches */
};

/* As in kernels/gemm_wgmma.cl. */
enum {
    X_MAP,
    Y_MAP,
    D_MAP,
    SHORT_MAP, /* added to X_MAP or Y_MAP, for the lines that are left over at the end */
    MAP_COUNT = SHORT_MAP + 2,
};

/* What the multiplying kernel reads and writes. */
struct multiplication {
    const struct product *product;
    struct tiling tiling;
    struct matrix a;
    struct matrix b;
    struct array *parts;
    struct array *unfinished;
};

/* For OUTPUT_PARAMS in kernels/gemm_output.cl. */
#define OUTPUT_ARGS(work)                                                                          \
    ARRAY((work)->product->c.array), ARRAY((work)->product->d.array), ARRAY((work)->parts),        \
        ARRAY((work)->unfinished), UINT((work)->product->m), UINT((work)->product->n),             \
        UINT((work)->tiling.splits), product_scalar((work)->product, (work)->product->alpha),      \
        product_scalar((work)->product, (work)->product->beta)

/* D stands in for the arrays that the kernels do not use. */
static void declare_parts(struct plan *plan, struct multiplication *work)
{
    const struct product *product = work->product;
    const struct tiling *tiling = &work->tiling;
    unsigned format = product->precision->sums;
    work->parts = work->unfinished = product->d.array;
    plan_define(plan, "HELD_SUMS=%u -DLAST_JOINS=%d -DLEAVES_PARTS=%d", tiling->held_sums,
                tiling->joining == JOINING_BY_LAST, tiling->joining == JOINING_BY_KERNEL);
    if (tiling->joining == JOINING_BY_KERNEL)
        work->parts = product_output(plan, format, tiling->splits * product->m, product->n).array;
    if (tiling->joining == JOINING_BY_LAST) {
        plan_define(plan, "MULTIPLIERS=%u -DPARTS_AT_ONCE=%u", tiling->multipliers,
                    tiling->parts_at_once);
        work->parts = product_output(plan, format, tiling->tiles * tiling->splits,
                                     (uint64_t)tiling->held_sums * tiling->multipliers)
                          .array;
        work->unfinished = plan_output(plan, ELEMENT_U32, tiling->tiles);
    }
}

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
                 ARGS(ARRAY(work->a.array), ARRAY(work->b.array), UINT(product->k),
                      UINT(tiling->split_slabs), OUTPUT_ARGS(work)));
}

static void add_tiled_step(struct plan *plan, const struct multiplication *work)
{
    const struct product *product = work->product;
    const struct tiling *tiling = &work->tiling;
    unsigned piece = 16 / format_bytes(product->precision->operands);
    plan->source = tiled_source;
    plan_define(plan, "A_BY_K=%d -DB_BY_K=%d -DA_WIDTH=%u -DB_WIDTH=%u -DSHORT_SLAB=%d%s",
                tiling->a.by_k, tiling->b.by_k, tiling->a.is_aligned ? piece : 1,
                tiling->b.is_aligned ? piece : 1, product->k % tiling->bk != 0,
                product->n % 4 == 0 ? " -DWHOLE_VECTORS" : "");
    plan_define(plan, "A_THIN=%d -DB_THIN=%d", product->m < tiling->tile->bm,
                product->n < tiling->tile->bn);
    product_step(plan, "gemm_tiled", tiling->tiles * tiling->splits,
                 ARGS(ARRAY(work->a.array), UINT(work->a.columns), ARRAY(work->b.array),
                      UINT(work->b.columns), UINT(product->k), UINT(tiling->split_slabs),
                      OUTPUT_ARGS(work)));
}

static void add_mma_step(struct plan *plan, const struct multiplication *work)
{
    const struct product *product = work->product;
    const struct tiling *tiling = &work->tiling;
    plan->source = mma_source;
    plan_define(plan, "UNIT_MMA -DB_BY_K=%d%s", tiling->b.by_k,
                tiling->joining != JOINING_BY_KERNEL && product->n % 2 == 0 ? " -DWHOLE_PAIRS"
                                                                            : "");
    product_step(plan, "gemm_mma", tiling->tiles * tiling->splits,
                 ARGS(ARRAY(work->a.array), UINT(work->a.columns), ARRAY(work->b.array),
                      UINT(work->b.columns), UINT(tiling->slabs), UINT(tiling->split_slabs),
                      OUTPUT_ARGS(work)));
}

static void add_map_step(struct plan *plan, struct array *maps, unsigned which,
                         const struct matrix *matrix, unsigned box_rows)
{
    plan_step(plan, PHASE_SETUP, "gemm_map", 1,
              ARGS(ARRAY(maps), UINT(which), ARRAY(matrix->array),
                   UINT(format_bytes(matrix->format)), UINT(matrix->rows), UINT(matrix->columns),
                   UINT(box_rows)));
}

static void add_operand_maps(struct plan *plan, struct array *maps, unsigned which,
                             const struct matrix *matrix, const struct layout *layout,
                             unsigned lines)
{
    if (!layout->is_aligned)
        return;
    add_map_step(plan, maps, which, matrix,
                 layout->by_k ? lines : 128 / format_bytes(matrix->format));
    if (layout->by_k && matrix->rows % lines)
        add_map_step(plan, maps, which + SHORT_MAP, matrix, (unsigned)(matrix->rows % lines));
}

static void add_wgmma_step(struct plan *plan, const struct multiplication *work)
{
    const struct product *product = work->product;
    const struct tiling *tiling = &work->tiling;
    bool swapped = tiling_is_swapped(product);
    const struct matrix *x = swapped ? &work->b : &work->a;
    const struct matrix *y = swapped ? &work->a : &work->b;
    const struct layout *x_layout = swapped ? &tiling->b : &tiling->a;
    const struct layout *y_layout = swapped ? &tiling->a : &tiling->b;
    unsigned x_lines = swapped ? tiling->tile->bn : tiling->tile->bm;
    unsigned y_lines = swapped ? tiling->tile->bm : tiling->tile->bn;
    unsigned result_bytes = format_bytes(product->d.format);
    bool stores_boxes = tiling->joining != JOINING_BY_KERNEL && !product->beta &&
                        product->n * result_bytes % 16 == 0;
    plan->source = wgmma_source;
    plan_define(
        plan, COMPUTE_SM90A " -DSWAPPED=%d -DX_BY_K=%d -DY_BY_K=%d -DWGMMA_N=%u -DSTORES_BOXES=%d",
        swapped, x_layout->by_k, y_layout->by_k, y_lines, stores_boxes);
    plan_define(plan, "X_GATHERED=%d -DY_GATHERED=%d", !x_layout->is_aligned,
                !y_layout->is_aligned);

    struct array *maps = plan_scratch(plan, ELEMENT_U32, MAP_COUNT * MAP_WORDS);
    add_operand_maps(plan, maps, X_MAP, x, x_layout, x_lines);
    add_operand_maps(plan, maps, Y_MAP, y, y_layout, y_lines);
    if (stores_boxes)
        add_map_step(plan, maps, D_MAP, &product->d, swapped ? 128 / result_bytes : 64);

    /* As few groups abreast as take no more rounds: the others would only draw power. */
    uint64_t tasks = tiling->tiles * tiling->splits;
    uint64_t rounds = divide_up(tasks, plan->traits->compute_units);
    uint64_t abreast = divide_up(tasks, rounds);
    uint64_t turns = MIN(rounds, divide_up(MAX_GROUP_SLABS, tiling->split_slabs + 8));
    product_step(plan, "gemm_wgmma", abreast * divide_up(rounds, turns),
                 ARGS(ARRAY(maps), ARRAY(x->array), ARRAY(y->array), UINT(product->k),
                      UINT(tiling->split_slabs), UINT(tasks), UINT(abreast), UINT(turns),
                      OUTPUT_ARGS(work)));
}

static void add_join_step(struct plan *plan, const struct multiplication *work)
{
    uint64_t count = work->product->m * work->product->n;
    unsigned depth = count > 1 << 18 ? 8 : 1;
    plan_define(plan, "JOIN_DEPTH=%u", depth);
    product_step(plan, "gemm_join", divide_up(count, (uint64_t)plan->group * depth),
                 ARGS(OUTPUT_ARGS(work)));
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
    cJSON *packed = cJSON_AddArrayToObject(plan->details, "packed");
    if (tiling->a.is_packed)
        cJSON_AddItemToArray(packed, cJSON_CreateString("a"));
    if (tiling->b.is_packed)
        cJSON_AddItemToArray(packed, cJSON_CreateString("b"));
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
    declare_parts(plan, &work);
    if (tiling->tile->kernel == KERNEL_DIRECT)
        add_direct_step(plan, &work);
    else if (tiling->tile->kernel == KERNEL_WGMMA)
        add_wgmma_step(plan, &work);
    else if (tiling->tile->kernel == KERNEL_MMA)
        add_mma_step(plan, &work);
    else
        add_tiled_step(plan, &work);
    if (tiling->joining == JOINING_BY_KERNEL)
        add_join_step(plan, &work);
}
