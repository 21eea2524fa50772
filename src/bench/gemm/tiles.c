/* The matrix product on a GPU: choosing the tile for a shape, and the steps that go with it. */
#include "bench/gemm/product.h"

#include "base/embed.h"
#include "base/mem.h"
#include "base/text.h"

#include <math.h>

EMBED(tiled_source, "kernels/gemm_tiled.cl");
EMBED(mma_source, "kernels/gemm_mma.cl");

struct tile {
    unsigned bm, bn, bk; /* a group's */
    unsigned tm, tn;     /* a work-item's, or on matrix units a warp's */
    unsigned stages;
    double speed; /* of a compute unit that is full of them, against the best */
};

static const struct tile ptx_fp32_tiles[] = {
    {128, 64, 8, 16, 8, 4, 1}, {64, 64, 16, 8, 4, 3, 0.75}, {32, 32, 16, 4, 4, 4, 0.5}, {0}};
static const struct tile fp32_tiles[] = {
    {128, 64, 8, 8, 8, 2, 1}, {64, 64, 16, 8, 4, 2, 0.8}, {32, 32, 16, 4, 4, 2, 0.55}, {0}};
static const struct tile fp64_tiles[] = {{64, 64, 8, 8, 4, 2, 1}, {32, 32, 8, 4, 4, 2, 0.7}, {0}};
static const struct tile fp16_tiles[] = {
    {128, 128, 64, 64, 64, 3, 1}, {64, 64, 64, 32, 32, 3, 0.55}, {0}};

struct tiling {
    const struct tile *tile;
    uint64_t slabs;
    uint64_t split_slabs;
    uint64_t splits;
};

static unsigned group_of(const struct product *product, const struct tile *tile)
{
    return tile->bm / tile->tm * (tile->bn / tile->tn) *
           (product->precision == PRECISION_FP16 ? 32 : 1);
}

/* About how long it takes, in multiply-adds of one compute unit. */
static double cost_of(const struct plan *plan, const struct product *product,
                      const struct tiling *tiling)
{
    const struct tile *tile = tiling->tile;
    double units = plan->traits->compute_units;
    double tiles = (double)(divide_up(product->m, tile->bm) * divide_up(product->n, tile->bn));
    /* A unit has four schedulers, so groups of fewer than 128 work-items run side by side. */
    double abreast = fmax(128.0 / group_of(product, tile), 1);
    double rounds = abreast * ceil(tiles * (double)tiling->splits / units / abreast);
    /* A unit needs about 256 work-items to be busy, and a group takes a while to get going. */
    double fullness = fmin(0.6 + 0.4 * rounds * group_of(product, tile) / 256, 1);
    double depth = (double)(tiling->split_slabs * tile->bk) + 48;
    double work = rounds * tile->bm * tile->bn * depth / tile->speed / fullness;
    /* Joining takes another launch, and each part goes to memory and back. */
    double per_part = product->precision == PRECISION_FP16 ? 600 : 60;
    double parts = (double)(product->m * product->n) * (double)tiling->splits;
    return work + (tiling->splits > 1 ? per_part * (parts / units + 35000) : 0);
}

static bool fits(const struct plan *plan, const struct product *product, const struct tile *tile)
{
    /* NVIDIA allows more local memory than it reports. */
    uint64_t bytes = (uint64_t)tile->stages * tile->bk * (tile->bm + tile->bn) *
                     element_bytes(product->d->element);
    return group_of(product, tile) <= plan->group_limit &&
           (plan->variant->needs || bytes <= plan->traits->local_bytes) &&
           32 * 33 * element_bytes(product->d->element) <= plan->traits->local_bytes;
}

static struct tiling choose_tiling(const struct plan *plan, const struct product *product)
{
    const struct tile *tile = product->precision == PRECISION_FP16   ? fp16_tiles
                              : product->precision == PRECISION_FP64 ? fp64_tiles
                              : plan->variant->needs                 ? ptx_fp32_tiles
                                                                     : fp32_tiles;
    struct tiling best = {0};
    for (; tile->bm; tile++) {
        uint64_t slabs = divide_up(product->k, tile->bk);
        for (uint64_t splits = 1; splits <= MIN(slabs, 512) && fits(plan, product, tile);
             splits++) {
            uint64_t split_slabs = divide_up(slabs, splits);
            struct tiling tiling = {tile, slabs, split_slabs, divide_up(slabs, split_slabs)};
            if (!best.tile || cost_of(plan, product, &tiling) < cost_of(plan, product, &best))
                best = tiling;
        }
    }
    return best;
}

/* The operand as whole tiles of rows x columns: itself if it is so already, or else a copy. */
static struct array *as_tiles(struct plan *plan, struct array *operand, bool transposed,
                              uint64_t rows, uint64_t columns, unsigned tile_rows,
                              unsigned tile_columns)
{
    uint64_t padded_rows = round_up(rows, tile_rows);
    uint64_t padded_columns = round_up(columns, tile_columns);
    if (!transposed && padded_rows == rows && padded_columns == columns)
        return operand;
    struct array *packed = plan_output(plan, operand->element, padded_rows * padded_columns);
    plan_step(plan, PHASE_TIMED, "gemm_pack",
              divide_up(padded_rows, 32) * divide_up(padded_columns, 32),
              ARGS(ARRAY(operand), UINT(rows), UINT(columns), UINT(transposed), ARRAY(packed),
                   UINT(padded_rows), UINT(padded_columns)));
    return packed;
}

void product_add_tile_steps(struct plan *plan, const struct product *product)
{
    struct tiling tiling = choose_tiling(plan, product);
    const struct tile *tile = tiling.tile;
    if (!tile) {
        plan_fail(plan, RESULT_UNSUPPORTED,
                  "the device's groups or local memory are too small for tiles");
        return;
    }
    bool halves = product->precision == PRECISION_FP16;
    uint64_t m = product->m;
    uint64_t n = product->n;
    uint64_t padded_n = halves ? n : round_up(n, 4);
    bool apart = tiling.splits > 1 || padded_n != n;
    plan->group = group_of(product, tile);
    plan->source = halves ? mma_source : tiled_source;
    plan_define(plan, "BM=%u -DBN=%u -DBK=%u -DTM=%u -DTN=%u -DSTAGES=%u%s%s", tile->bm, tile->bn,
                tile->bk, tile->tm, tile->tn, tile->stages,
                halves && n % 2 == 0 ? " -DWHOLE_VECTORS" : "", apart && halves ? " -DSPLIT" : "");
    char name[32];
    text_format(name, sizeof name, "%ux%ux%u", tile->bm, tile->bn, tile->bk);
    json_add_text(plan->details, "tile", name);
    json_add_number(plan->details, "splits_of_k", (double)tiling.splits);

    /* The matrix units take A by rows; the other kernel takes its transpose. */
    struct array *a =
        halves ? as_tiles(plan, product->a, product->trans_a, m, product->k, tile->bm, tile->bk)
               : as_tiles(plan, product->a, !product->trans_a, product->k, m, tile->bk, tile->bm);
    struct array *b =
        as_tiles(plan, product->b, product->trans_b, product->k, n, tile->bk, tile->bn);
    struct array *out = apart ? plan_output(plan, halves ? ELEMENT_F32 : product->d->element,
                                            tiling.splits * m * padded_n)
                              : product->d;
    plan_step(plan, PHASE_TIMED, halves ? "gemm_mma" : "gemm_tiled",
              divide_up(m, tile->bm) * divide_up(n, tile->bn) * tiling.splits,
              ARGS(ARRAY(a), UINT(halves ? tiling.slabs * tile->bk : round_up(m, tile->bm)),
                   ARRAY(b), UINT(round_up(n, tile->bn)), ARRAY(product->c), ARRAY(out), UINT(m),
                   UINT(padded_n), UINT(tiling.slabs), UINT(tiling.split_slabs),
                   product_scalar(product, apart ? 1 : product->alpha),
                   product_scalar(product, apart ? 0 : product->beta)));
    if (!apart)
        return;
    unsigned join_depth = m * n > 1 << 20 ? 4 : 1;
    plan_define(plan, "JOIN_DEPTH=%u", join_depth);
    plan_step(plan, PHASE_TIMED, "gemm_join", divide_up(m * n, (uint64_t)plan->group * join_depth),
              ARGS(ARRAY(out), UINT(tiling.splits), UINT(m), UINT(n), UINT(padded_n),
                   ARRAY(product->c), ARRAY(product->d), product_scalar(product, product->alpha),
                   product_scalar(product, product->beta)));
}
