/* The constants here, and the tiles' speeds, come from the times of 1,800 tilings of random shapes
 * on an H100, in fp32 and bf16, mostly by least squares. Other GPUs use them too. A cycle is one of
 * its highest clock. */
#include "bench/gemm/cost.h"

#include "base/mem.h"

#include <math.h>

static const double launch_cycles = 18000; /* for each after the first */
static const double cache_bytes = 50e6;
static const double memory_latency_cycles = 1200; /* beyond that of the cache */

/* Of one compute unit. */
static const double stream_bytes_per_cycle = 11.5;
static const double pack_bytes_per_cycle = 8.5;
static const double cache_bytes_per_cycle = 45;

static const double join_cycles_per_split = 20; /* in gemm_join */
static const double finding_last_cycles = 2600; /* until a group knows if it is the last */
static const double parts_latency_cycles = 900; /* until the parts that it asks for are there */

/* In gemm_tiled, for a slab that is all moved one number at a time. */
static const double turning_slowdown = 0.18;
static const double unaligned_slowdown = 0.07;

static const double narrow_storing_slowdown = 1.2;

/* In gemm_wgmma, for a line of a slab. Rows that are no multiple of 32 bytes straddle. */
static const double gathered_line_cycles = 10.3;
static const double copied_line_cycles = 2.8;
static const double straddling_line_cycles = 5.6;
static const double gather_latency_cycles = 270;

/* In cycles. Results are ragged where they cannot be stored as vectors. */
static const struct {
    double start;   /* of a group */
    double latency; /* of a slab, however idle the unit is */
    double per_result;
    double per_ragged_result;
} kernels[] = {
    [KERNEL_DIRECT] = {.start = 1300, .latency = 40, .per_result = 0.4, .per_ragged_result = 0.4},
    [KERNEL_TILED] = {.start = 1500, .latency = 890, .per_result = 0.2, .per_ragged_result = 0.33},
    [KERNEL_MMA] = {.start = 1500, .latency = 500, .per_result = 0.2, .per_ragged_result = 0.3},
    [KERNEL_WGMMA] = {.start = 1800, .latency = 70, .per_result = 0.15, .per_ragged_result = 0.26},
};

/* Groups of two warps leave much of a unit idle. */
static bool is_narrow(const struct tiling *tiling)
{
    return tiling->group < 128;
}

static double tiled_slowdown(const struct layout *layout)
{
    return layout->by_k ? turning_slowdown : layout->is_aligned ? 0 : unaligned_slowdown;
}

static double loading_cycles(const struct layout *layout, unsigned tile_lines, uint64_t lines,
                             unsigned bk)
{
    if (!layout->is_aligned)
        return gathered_line_cycles * tile_lines;
    double copied = fmin(tile_lines, (double)(layout->by_k ? lines : round_up(lines, bk)));
    bool is_slow = layout->row_bytes % 32 || layout->row_bytes < 128;
    return copied * (is_slow ? straddling_line_cycles : copied_line_cycles);
}

/* How long one slab keeps a compute unit busy. */
static double slab_cycles(const struct product *product, const struct tiling *tiling)
{
    const struct tile *tile = tiling->tile;
    unsigned size = format_bytes(product->precision->operands);
    double cycles = tile->bm * tile->bn * tiling->bk / tile->speed;
    switch (tile->kernel) {
    case KERNEL_DIRECT: /* its speeds are for single precision */
        return size == 8 ? 2 * cycles : cycles;
    case KERNEL_TILED:
        return cycles * (1 + (tile->bm * tiled_slowdown(&tiling->a) +
                              tile->bn * tiled_slowdown(&tiling->b)) /
                                 (tile->bm + tile->bn));
    case KERNEL_MMA: /* those of matrix units are for fp16, except in the tiles for fp64 */
        return size == 8 ? cycles : cycles * size / 2;
    default:
        return fmax(cycles * size / 2,
                    loading_cycles(&tiling->a, tile->bm, product->m, tiling->bk) +
                        loading_cycles(&tiling->b, tile->bn, product->n, tiling->bk));
    }
}

/* Loads into registers wait for memory; the others are asked for several slabs ahead. */
static double slab_latency(const struct tiling *tiling, double operand_bytes)
{
    enum tile_kernel kernel = tiling->tile->kernel;
    bool gathers = kernel == KERNEL_WGMMA && !(tiling->a.is_aligned && tiling->b.is_aligned);
    double cycles = kernels[kernel].latency + (gathers ? gather_latency_cycles : 0);
    if (gathers || kernel == KERNEL_DIRECT)
        cycles += memory_latency_cycles * fmin(operand_bytes / cache_bytes, 1);
    return cycles;
}

static double operand_bytes_of(const struct product *product)
{
    return (double)((product->m + product->n) * product->k *
                    format_bytes(product->precision->operands));
}

/* How long it takes to write or read one split's sums for the last group. Only gemm_wgmma leaves
 * out those of warps whose rows are all past D. */
static double part_cycles(const struct product *product, const struct tile *tile)
{
    double rows =
        tile->kernel == KERNEL_WGMMA ? fmin(tile->bm, (double)round_up(product->m, 16)) : tile->bm;
    return rows * tile->bn * format_bytes(product->precision->sums) / cache_bytes_per_cycle;
}

/* How long a compute unit takes for so many groups at once. */
static double wave_cycles(const struct product *product, const struct tiling *tiling,
                          uint64_t groups)
{
    const struct tile *tile = tiling->tile;
    bool is_ragged = product->n * format_bytes(product->precision->results) % 16 ||
                     (tile->kernel != KERNEL_TILED && tiling->joining == JOINING_BY_KERNEL);
    double per_result =
        is_ragged ? kernels[tile->kernel].per_ragged_result : kernels[tile->kernel].per_result;
    double results = fmin(tile->bm, (double)product->m) * fmin(tile->bn, (double)product->n);
    if (is_narrow(tiling))
        per_result *= narrow_storing_slowdown;
    double slab = hypot((double)groups * slab_cycles(product, tiling),
                        slab_latency(tiling, operand_bytes_of(product)));
    double cycles = kernels[tile->kernel].start + (double)tiling->split_slabs * slab +
                    (double)groups * results * per_result;
    if (tiling->joining == JOINING_BY_LAST)
        cycles += finding_last_cycles + (double)groups * part_cycles(product, tile);
    return cycles;
}

static double multiplying_cycles(const struct product *product, const struct tiling *tiling,
                                 unsigned units)
{
    unsigned resident = tiling->tile->resident;
    uint64_t groups = divide_up(tiling->tiles * tiling->splits, units); /* of the busiest unit */
    uint64_t full_waves = groups / resident;
    uint64_t last_groups = groups % resident;
    /* A few narrow groups take as long as a full wave, until the units have got out of step. */
    if (last_groups && is_narrow(tiling) && full_waves < 3)
        last_groups = resident;
    double working = (double)full_waves * wave_cycles(product, tiling, resident) +
                     (last_groups ? wave_cycles(product, tiling, last_groups) : 0);
    uint64_t result_bytes = product->m * product->n * format_bytes(product->precision->results);
    double streaming =
        (operand_bytes_of(product) + (double)result_bytes) / units / stream_bytes_per_cycle;
    /* The two overlap, though not perfectly. */
    return cbrt(pow(working, 3) + pow(streaming, 3));
}

static double packing_cycles(const struct product *product, const struct layout *layout,
                             uint64_t lines, unsigned units)
{
    double bytes = 2 * (double)(lines * product->k * format_bytes(product->precision->operands));
    return layout->is_packed ? launch_cycles + bytes / units / pack_bytes_per_cycle : 0;
}

static double joining_cycles(const struct product *product, const struct tiling *tiling,
                             unsigned units)
{
    if (tiling->joining == JOINING_NONE)
        return 0;
    double splits = (double)tiling->splits;
    double size = format_bytes(product->precision->sums);
    double bytes = splits * (double)(product->m * product->n) * size;
    /* Parts that the cache cannot hold go to memory and back. */
    double spilling = 2 * fmax(bytes - cache_bytes / 2, 0) / units / stream_bytes_per_cycle;
    if (tiling->joining == JOINING_BY_KERNEL)
        return launch_cycles + splits * join_cycles_per_split +
               bytes / units / cache_bytes_per_cycle + spilling;
    double moving = splits * part_cycles(product, tiling->tile);
    double waiting = ceil(splits / tiling->parts_at_once) * parts_latency_cycles;
    return ceil((double)tiling->tiles / units) * hypot(moving, waiting) + spilling;
}

double cost_in_cycles(const struct product *product, const struct tiling *tiling,
                      unsigned compute_units)
{
    return packing_cycles(product, &tiling->a, product->m, compute_units) +
           packing_cycles(product, &tiling->b, product->n, compute_units) +
           multiplying_cycles(product, tiling, compute_units) +
           joining_cycles(product, tiling, compute_units);
}
