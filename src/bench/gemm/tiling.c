#include "bench/gemm/tiling.h"

#include "base/mem.h"
#include "base/text.h"

#include <math.h>

enum {
    MAX_SPLITS = 512,
    DIRECT_GROUP = 256,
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
    {KERNEL_DIRECT, 128, 128, 16,  8,  8,  1,     80,   1},
    {KERNEL_DIRECT, 64,  128, 16,  4,  8,  1,     70,   2},
    {KERNEL_DIRECT, 64,  64,  32,  4,  4,  1,     60,   3},
    {KERNEL_DIRECT, 32,  128, 32,  4,  8,  1,     60,   2},
    {KERNEL_DIRECT, 128, 32,  32,  8,  4,  1,     60,   2},
    {KERNEL_DIRECT, 32,  32,  64,  4,  4,  1,     50,   3},
    {KERNEL_DIRECT, 16,  64,  64,  4,  4,  1,     50,   3},
    {KERNEL_DIRECT, 64,  16,  64,  4,  4,  1,     50,   3},
    {KERNEL_DIRECT, 16,  16,  128, 4,  4,  1,     35,   3},
    {KERNEL_DIRECT, 4,   64,  64,  4,  4,  1,     25,   4},
    {KERNEL_DIRECT, 64,  4,   64,  4,  4,  1,     25,   4},
    {KERNEL_DIRECT, 4,   16,  256, 4,  4,  1,     20,   4},
    {KERNEL_DIRECT, 16,  4,   256, 4,  4,  1,     20,   4},
    {0}};
static const struct tile fp32_tiles[] = {
    {KERNEL_TILED,  128, 64,  8,   8,  8,  2,     98,   4},
    {KERNEL_TILED,  64,  64,  16,  8,  4,  2,     78,   4},
    {0}};
static const struct tile fp64_tiles[] = {
    {KERNEL_TILED,  64,  64,  8,   8,  4,  2,     98,   4},
    {0}};
static const struct tile ptx_fp32_tiles[] = {
    {KERNEL_TILED,  128, 64,  8,   16, 8,  4,     110,  4},
    {KERNEL_TILED,  64,  64,  16,  8,  4,  3,     82,   4},
    {0}};
static const struct tile mma_tiles[] = {
    {KERNEL_MMA,    128, 128, 0,   64, 64, 3,     950,  2},
    {KERNEL_MMA,    64,  64,  0,   32, 32, 3,     520,  4},
    {0}};
static const struct tile mma_fp64_tiles[] = {
    {KERNEL_MMA,    128, 128, 0,   64, 32, 3,     2000, 1},
    {KERNEL_MMA,    128, 64,  0,   64, 32, 4,     1900, 2},
    {KERNEL_MMA,    64,  64,  0,   32, 32, 3,     1600, 3},
    {0}};
static const struct tile wgmma_tiles[] = {
    {KERNEL_WGMMA,  128, 256, 0,   0,  0,  4,     1750, 1},
    {KERNEL_WGMMA,  128, 192, 0,   0,  0,  4,     1650, 1},
    {KERNEL_WGMMA,  128, 128, 0,   0,  0,  6,     1450, 1},
    {KERNEL_WGMMA,  128, 64,  0,   0,  0,  8,     1000, 1},
    {KERNEL_WGMMA,  64,  128, 0,   0,  0,  8,     1000, 1},
    {KERNEL_WGMMA,  64,  64,  0,   0,  0,  8,     700,  1},
    {0}};
static const struct tile swapped_wgmma_tiles[] = {
    {KERNEL_WGMMA,  256, 128, 0,   0,  0,  4,     1750, 1},
    {KERNEL_WGMMA,  128, 128, 0,   0,  0,  6,     1450, 1},
    {KERNEL_WGMMA,  64,  128, 0,   0,  0,  8,     1000, 1},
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
        return 128 + 2 * (tiling_is_swapped(product) ? tile->bn : tile->bm);
    default:
        return tile->bm / tile->tm * (tile->bn / tile->tn) * (tile->kernel == KERNEL_MMA ? 32 : 1);
    }
}

static struct layout layout_of(const struct product *product, const struct tiling *tiling,
                               bool is_b)
{
    const struct tile *tile = tiling->tile;
    unsigned size = format_bytes(product->precision->operands);
    bool stored_by_k = is_b ? product->trans_b : !product->trans_a;
    uint64_t lines = is_b ? product->n : product->m;
    struct layout layout = {.by_k = stored_by_k, .line_multiple = 1, .k_multiple = 1};
    if (tile->kernel == KERNEL_TILED || tile->kernel == KERNEL_MMA) {
        layout.by_k = tile->kernel == KERNEL_MMA && (!is_b || size == 1 || size == 4);
        layout.line_multiple = is_b ? tile->bn : tile->bm;
        layout.k_multiple = tiling->bk;
    } else if (tile->kernel == KERNEL_WGMMA) {
        /* The copy engine needs rows of whole pieces of 16 bytes, and is best with lines of 128. */
        layout.by_k = stored_by_k || (!is_b && size != 2);
        uint64_t row_length = layout.by_k ? product->k : lines;
        uint64_t multiple =
            layout.by_k == stored_by_k && row_length * size % 16 == 0 ? 1 : 128 / size;
        layout.line_multiple = layout.by_k ? 1 : multiple;
        layout.k_multiple = layout.by_k ? multiple : 1;
    }
    layout.is_packed = layout.by_k != stored_by_k || lines % layout.line_multiple ||
                       product->k % layout.k_multiple;
    return layout;
}

static struct tiling tiling_of(const struct product *product, const struct tile *tile,
                               uint64_t splits)
{
    struct tiling tiling = {
        .tile = tile,
        .group = group_of(product, tile),
        .bk = tile->bk ? tile->bk : 128 / format_bytes(product->precision->operands),
        .tiles = divide_up(product->m, tile->bm) * divide_up(product->n, tile->bn),
        .padded_n = tile->kernel == KERNEL_TILED ? round_up(product->n, 4) : product->n,
    };
    tiling.slabs = divide_up(product->k, tiling.bk);
    tiling.split_slabs = divide_up(tiling.slabs, splits);
    tiling.splits = divide_up(tiling.slabs, tiling.split_slabs);
    tiling.joins = tiling.splits > 1 || tiling.padded_n != product->n;
    tiling.a = layout_of(product, &tiling, false);
    tiling.b = layout_of(product, &tiling, true);
    return tiling;
}

static bool fits(const struct plan *plan, const struct product *product,
                 const struct tiling *tiling)
{
    const struct tile *tile = tiling->tile;
    uint64_t numbers = tile->kernel == KERNEL_DIRECT
                           ? MAX((tiling->bk + 4) * (tile->bm + tile->bn), 16 * DIRECT_GROUP)
                           : tile->stages * tiling->bk * (tile->bm + tile->bn);
    /* NVIDIA allows more local memory than it reports, and the tiles for it count on that. */
    bool is_for_nvidia = plan->variant->needs && tile->kernel != KERNEL_DIRECT;
    return tiling->group <= plan->group_limit &&
           (is_for_nvidia || MAX(numbers, 32 * 33) * format_bytes(product->precision->sums) <=
                                 plan->traits->local_bytes);
}

static double cost_of(const struct plan *plan, const struct product *product,
                      const struct tiling *tiling)
{
    const struct tile *tile = tiling->tile;
    double units = plan->traits->compute_units;
    double size = format_bytes(product->precision->operands);
    double m = (double)product->m, n = (double)product->n, k = (double)product->k;
    double slowness = product->precision->id == PRECISION_FP64 ? (tile->bk ? 2 : 16)
                      : tile->bk                               ? 1
                                                               : size / 2;
    double slab = tile->bm * tile->bn * tiling->bk / tile->speed * slowness;
    double rounds = ceil((double)(tiling->tiles * tiling->splits) / units);
    double slabs = (double)tiling->split_slabs;
    double busy = rounds * (slabs * slab + tile->bm * tile->bn / 16.0);
    double waiting = ceil(rounds / tile->resident) * (2000 + slabs * 800 / tile->stages);
    double memory = ((m + n) * k * size + m * n * 4) / 12 / units;
    double cost = fmax(busy, memory) + waiting / rounds;
    if (tiling->a.is_packed)
        cost += 7000 + 2 * m * k * size / 11 / units;
    if (tiling->b.is_packed)
        cost += 7000 + 2 * n * k * size / 11 / units;
    if (tiling->joins)
        cost += 7000 + 8 * m * n * (double)tiling->splits / 12 / units;
    return cost;
}

static bool is_wanted(const struct param_value *wanted, const struct tiling *tiling)
{
    return !wanted || !wanted->given ||
           (wanted->shape[0] == tiling->tile->bm && wanted->shape[1] == tiling->tile->bn &&
            wanted->shape[2] == tiling->bk);
}

bool tiling_choose(struct plan *plan, const struct product *product, struct tiling *tiling)
{
    const struct tile *lists[] = {tiles_of(plan, product), direct_tiles};
    const struct param_value *wanted = params_find(&plan->params, tiling_tile.name);
    const struct param_value *given = params_find(&plan->params, tiling_splits.name);
    uint64_t given_splits = given && given->given ? (uint64_t)given->number : 0;
    struct buffer names = {0};
    double least_cost = INFINITY;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const struct tile *tile = lists[i]; tile->bm; tile++) {
            struct tiling whole = tiling_of(product, tile, 1);
            if (!fits(plan, product, &whole))
                continue;
            buffer_printf(&names, " %ux%ux%u", tile->bm, tile->bn, whole.bk);
            uint64_t most = given_splits ? given_splits : MIN(whole.slabs, MAX_SPLITS);
            for (uint64_t splits = MAX(given_splits, 1);
                 splits <= most && is_wanted(wanted, &whole); splits++) {
                struct tiling candidate = tiling_of(product, tile, splits);
                double cost = cost_of(plan, product, &candidate);
                if (cost < least_cost) {
                    least_cost = cost;
                    *tiling = candidate;
                }
            }
        }
    }
    if (!names.length)
        plan_fail(plan, RESULT_UNSUPPORTED,
                  "the device's groups or local memory are too small for tiles");
    else if (isinf(least_cost))
        plan_fail(plan, RESULT_UNSUPPORTED, "the tile must be one of%s", names.data);
    buffer_free(&names);
    return plan_ok(plan);
}
