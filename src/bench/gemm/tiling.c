#include "bench/gemm/tiling.h"

#include "base/mem.h"
#include "bench/gemm/cost.h"

#include <math.h>

enum {
    MAX_SPLITS = 512,
    MAX_SPLITS_FOR_LAST = 32, /* the bits of a word */
    WGMMA_TEAM = 128,
    DIRECT_GROUP = 256,
    CACHE_LINE_BYTES = 128,
};

const struct param_spec tiling_tile = {"tile", PARAM_SHAPE,
                                       "A GPU's tile, as in details; the quickest for the shape",
                                       .min = 1, .max = 1 << 24};
const struct param_spec tiling_splits = {"splits", PARAM_COUNT,
                                         "Groups that share a tile's sums on a GPU, at most",
                                         .min = 1, .max = MAX_SPLITS};

// clang-format off
/*   kernel         bm   bn   bk   tm  tn  stages speed resident */
static const struct tile direct_tiles[] = {
    {KERNEL_DIRECT, 64,  128, 16,  4,  8,  1,     72,   2},
    {KERNEL_DIRECT, 32,  128, 32,  4,  8,  1,     59,   2},
    {KERNEL_DIRECT, 128, 32,  32,  8,  4,  1,     55,   2},
    {KERNEL_DIRECT, 32,  32,  64,  4,  4,  1,     57,   2},
    {KERNEL_DIRECT, 16,  64,  64,  4,  4,  1,     47,   2},
    {KERNEL_DIRECT, 64,  16,  64,  4,  4,  1,     45,   2},
    {KERNEL_DIRECT, 16,  16,  128, 4,  4,  1,     43,   2},
    {KERNEL_DIRECT, 4,   64,  64,  4,  4,  1,     28,   4},
    {KERNEL_DIRECT, 64,  4,   64,  4,  4,  1,     24,   4},
    {KERNEL_DIRECT, 4,   16,  256, 4,  4,  1,     12,   2},
    {KERNEL_DIRECT, 16,  4,   256, 4,  4,  1,     11,   2},
    {0}};
static const struct tile fp32_tiles[] = {
    {KERNEL_TILED,  128, 64,  8,   8,  8,  2,     90,   4},
    {KERNEL_TILED,  64,  64,  16,  8,  4,  2,     75,   4},
    {0}};
static const struct tile fp64_tiles[] = {
    {KERNEL_TILED,  64,  64,  8,   8,  4,  2,     52,   4},
    {0}};
static const struct tile ptx_fp32_tiles[] = {
    {KERNEL_TILED,  128, 64,  8,   16, 8,  4,     100,  4},
    {KERNEL_TILED,  64,  128, 8,   8,  8,  4,     98,   4},
    {KERNEL_TILED,  128, 32,  16,  8,  4,  3,     85,   4},
    {KERNEL_TILED,  32,  128, 16,  4,  8,  3,     88,   4},
    {0}};
static const struct tile mma_tiles[] = {
    {KERNEL_MMA,    128, 128, 0,   64, 64, 3,     950,  2},
    {KERNEL_MMA,    64,  64,  0,   32, 32, 3,     520,  4},
    {0}};
static const struct tile mma_fp64_tiles[] = {
    {KERNEL_MMA,    128, 128, 0,   64, 32, 3,     124,  1},
    {KERNEL_MMA,    128, 64,  0,   32, 32, 4,     118,  1},
    {KERNEL_MMA,    64,  64,  0,   32, 32, 3,     90,   3},
    {0}};
static const struct tile wgmma_tiles[] = {
    {KERNEL_WGMMA,  128, 256, 0,   0,  0,  4,     1720, 1},
    {KERNEL_WGMMA,  128, 192, 0,   0,  0,  4,     1650, 1},
    {KERNEL_WGMMA,  128, 128, 0,   0,  0,  6,     1400, 1},
    {KERNEL_WGMMA,  128, 64,  0,   0,  0,  8,     1160, 1},
    {KERNEL_WGMMA,  64,  128, 0,   0,  0,  8,     1250, 1},
    {KERNEL_WGMMA,  64,  64,  0,   0,  0,  8,     1100, 1},
    {0}};
static const struct tile swapped_wgmma_tiles[] = {
    {KERNEL_WGMMA,  256, 128, 0,   0,  0,  4,     1720, 1},
    {KERNEL_WGMMA,  128, 128, 0,   0,  0,  6,     1400, 1},
    {KERNEL_WGMMA,  64,  128, 0,   0,  0,  8,     1200, 1},
    {0}};
static const struct tile no_tiles[] = {{0}};
// clang-format on

bool tiling_is_swapped(const struct product *product)
{
    return format_bytes(product->precision->operands) != 2 && !product->trans_b;
}

/* The variant's own tiles. Every variant has the direct ones too. */
static const struct tile *tiles_of(const struct plan *plan, const struct product *product)
{
    enum precision_id id = product->precision->id;
    if (plan->variant == &product_variants[VARIANT_WGMMA])
        return tiling_is_swapped(product) ? swapped_wgmma_tiles : wgmma_tiles;
    if (plan->variant == &product_variants[VARIANT_PTX])
        return id == PRECISION_FP32   ? ptx_fp32_tiles
               : id == PRECISION_FP64 ? mma_fp64_tiles
                                      : mma_tiles;
    return id == PRECISION_FP32 ? fp32_tiles : id == PRECISION_FP64 ? fp64_tiles : no_tiles;
}

static unsigned group_of(const struct product *product, const struct tile *tile)
{
    switch (tile->kernel) {
    case KERNEL_DIRECT:
        return DIRECT_GROUP;
    case KERNEL_WGMMA:
        return WGMMA_TEAM + 2 * (tiling_is_swapped(product) ? tile->bn : tile->bm);
    default:
        return tile->bm / tile->tm * (tile->bn / tile->tn) * (tile->kernel == KERNEL_MMA ? 32 : 1);
    }
}

/* `packs` asks for a copy wherever the kernel reads one faster than the operand itself. */
static struct layout layout_of(const struct product *product, const struct tiling *tiling,
                               bool is_b, bool packs)
{
    const struct tile *tile = tiling->tile;
    unsigned size = format_bytes(product->precision->operands);
    bool stored_by_k = is_b ? product->trans_b : !product->trans_a;
    uint64_t lines = is_b ? product->n : product->m;
    struct layout layout = {.by_k = stored_by_k, .line_multiple = 1, .k_multiple = 1};
    if (tile->kernel == KERNEL_MMA) {
        layout.by_k = !is_b || size == 1 || size == 4;
        layout.line_multiple = is_b ? tile->bn : tile->bm;
        layout.k_multiple = tiling->bk;
    } else if (tile->kernel == KERNEL_TILED && packs) {
        layout.by_k = false;
        layout.line_multiple = 4;
    } else if (tile->kernel == KERNEL_WGMMA) {
        layout.by_k = stored_by_k || (!is_b && size != 2);
        uint64_t multiple = packs || layout.by_k != stored_by_k ? CACHE_LINE_BYTES / size : 1;
        layout.line_multiple = layout.by_k ? 1 : multiple;
        layout.k_multiple = layout.by_k ? multiple : 1;
    }
    layout.is_packed = layout.by_k != stored_by_k || lines % layout.line_multiple ||
                       product->k % layout.k_multiple;
    layout.row_bytes = size * (layout.by_k ? round_up(product->k, layout.k_multiple)
                                           : round_up(lines, layout.line_multiple));
    layout.is_aligned =
        layout.row_bytes % 16 == 0 && !(tile->kernel == KERNEL_TILED && layout.by_k);
    return layout;
}

/* `packs` has a bit for A, and one for B. */
static struct tiling tiling_of(const struct product *product, const struct tile *tile,
                               unsigned packs)
{
    struct tiling tiling = {
        .tile = tile,
        .group = group_of(product, tile),
        .bk = tile->bk ? tile->bk : 128 / format_bytes(product->precision->operands),
        .tiles = divide_up(product->m, tile->bm) * divide_up(product->n, tile->bn),
    };
    tiling.multipliers = tiling.group - (tile->kernel == KERNEL_WGMMA ? WGMMA_TEAM : 0);
    tiling.held_sums = MAX(tile->bm * tile->bn / tiling.multipliers, 1);
    tiling.parts_at_once = MAX((tile->kernel == KERNEL_WGMMA ? 64 : 32) / tiling.held_sums, 1);
    tiling.slabs = divide_up(product->k, tiling.bk);
    tiling.a = layout_of(product, &tiling, false, packs & 1);
    tiling.b = layout_of(product, &tiling, true, packs & 2);
    return tiling;
}

static void split(struct tiling *tiling, uint64_t most_splits, bool last_joins)
{
    tiling->split_slabs = divide_up(tiling->slabs, most_splits);
    tiling->splits = divide_up(tiling->slabs, tiling->split_slabs);
    if (tiling->splits == 1)
        tiling->joining = JOINING_NONE;
    else if (last_joins && tiling->splits <= MAX_SPLITS_FOR_LAST)
        tiling->joining = JOINING_BY_LAST;
    else
        tiling->joining = JOINING_BY_KERNEL;
}

/* OpenCL C alone gives one group no way to see what another has written. */
static bool is_for_nvidia(const struct plan *plan)
{
    return plan->variant->needs & TRAIT_PTX80;
}

static bool fits(const struct plan *plan, const struct product *product,
                 const struct tiling *tiling)
{
    const struct tile *tile = tiling->tile;
    if (tile->kernel == KERNEL_TILED && product->k < tiling->bk)
        return false;
    uint64_t numbers = tile->kernel == KERNEL_DIRECT
                           ? MAX((tiling->bk + 4) * (tile->bm + tile->bn), 16 * DIRECT_GROUP)
                           : tile->stages * tiling->bk * (tile->bm + tile->bn + 8);
    /* NVIDIA allows more local memory than it reports, and the tiles for it count on that. */
    bool may_exceed = is_for_nvidia(plan) && tile->kernel != KERNEL_DIRECT;
    return tiling->group <= plan->group_limit &&
           (may_exceed || MAX(numbers, 32 * 33) * format_bytes(product->precision->sums) <=
                              plan->traits->local_bytes);
}

static bool is_wanted(const struct param_value *wanted, const struct tiling *tiling)
{
    return !wanted || !wanted->given ||
           (wanted->shape[0] == tiling->tile->bm && wanted->shape[1] == tiling->tile->bn &&
            wanted->shape[2] == tiling->bk);
}

/* Keeps in `best` the cheapest way to use a tile, if it is cheaper than *least_cost. */
static void try_tile(const struct plan *plan, const struct product *product,
                     const struct tile *tile, struct tiling *best, double *least_cost)
{
    const struct param_value *given = params_find(&plan->params, tiling_splits.name);
    uint64_t given_splits = given && given->given ? (uint64_t)given->number : 0;
    bool may_pack = tile->kernel == KERNEL_TILED || tile->kernel == KERNEL_WGMMA;
    for (unsigned packs = 0; packs < (may_pack ? 4 : 1); packs++) {
        struct tiling tiling = tiling_of(product, tile, packs);
        uint64_t most = given_splits ? given_splits : MIN(tiling.slabs, MAX_SPLITS);
        for (uint64_t splits = MAX(given_splits, 1); splits <= most; splits++) {
            for (unsigned last_joins = 0; last_joins <= is_for_nvidia(plan); last_joins++) {
                split(&tiling, splits, last_joins);
                double cost = cost_in_cycles(product, &tiling, plan->traits->compute_units);
                if (cost < *least_cost) {
                    *least_cost = cost;
                    *best = tiling;
                }
            }
        }
    }
}

bool tiling_choose(struct plan *plan, const struct product *product, struct tiling *tiling)
{
    const struct tile *lists[] = {tiles_of(plan, product), direct_tiles};
    struct buffer names = {0};
    double least_cost = INFINITY;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const struct tile *tile = lists[i]; tile->bm; tile++) {
            struct tiling plain = tiling_of(product, tile, 0);
            if (!fits(plan, product, &plain))
                continue;
            buffer_printf(&names, " %ux%ux%u", tile->bm, tile->bn, plain.bk);
            if (is_wanted(params_find(&plan->params, tiling_tile.name), &plain))
                try_tile(plan, product, tile, tiling, &least_cost);
        }
    }
    if (!names.length)
        plan_fail(plan, RESULT_UNSUPPORTED,
                  "the device's groups or local memory are too small for tiles");
    else if (isinf(least_cost))
        plan_fail(plan, RESULT_UNSUPPORTED, "for this product, the tile must be one of%s",
                  names.data);
    buffer_free(&names);
    return plan_ok(plan);
}
