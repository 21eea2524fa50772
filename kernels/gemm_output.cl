/* How the sums of a tile become D, after gemm.cl.
 *
 * Where D has too few tiles to fill the device, k is split among several groups. Each leaves its
 * sums among the `parts`, and those are joined in the order of k. With LAST_JOINS the group that is
 * the last to finish the tile does that, and with LEAVES_PARTS the kernel gemm_join. */

/* The last parameters of every multiplying kernel. A tile's word in `unfinished` has a bit for each
 * split, and holds poison, which is all ones, between products. */
#define OUTPUT_PARAMS                                                                              \
    global const result_t *c, global result_t *d, global sum_t *parts, global uint *unfinished,    \
        uint m, uint n, uint splits, sum_t alpha, sum_t beta
#define OUTPUT c, d, parts, unfinished, m, n, splits, alpha, beta

INLINE void deliver(sum_t sum, uint split, index_t at, OUTPUT_PARAMS)
{
    if (LEAVES_PARTS)
        parts[(index_t)split * m * n + at] = sum;
    else
        finish(d, c, at, sum, alpha, beta);
}

#if LAST_JOINS
/* Whether all other splits of the tile are done, and their parts can be read. It keeps bits and
 * not a count, because a group may be run twice. */
INLINE bool is_last_split(global uint *unfinished, uint split, uint splits, uint item)
{
    uint is_last = false;
    asm volatile("barrier.sync 3, %0;" ::"n"(MULTIPLIERS) : "memory");
    if (item == 0) {
        uint before;
        asm volatile("atom.acq_rel.gpu.global.and.b32 %0, [%1], %2;"
                     : "=r"(before)
                     : "l"(unfinished), "r"(~(1U << split))
                     : "memory");
        is_last = (before & ~(1U << split)) << (32 - splits) == 0;
        if (is_last)
            *unfinished = ~0U;
    }
    asm volatile("{.reg .pred p; setp.ne.u32 p, %0, 0; barrier.red.or.pred p, 3, %1, p; "
                 "selp.u32 %0, 1, 0, p;}"
                 : "+r"(is_last)
                 : "n"(MULTIPLIERS)
                 : "memory");
    return is_last;
}
#endif

/* A group's MULTIPLIERS work-items call this together, each with HELD_SUMS sums, which are skipped
 * unless they `matter`. True if the group is to deliver them, as they are then. */
INLINE bool join_if_last(sum_t *sums, bool matter, uint2 tile, uint split, uint item, OUTPUT_PARAMS)
{
#if LAST_JOINS
    uint number = tile.x * ((n + BN - 1) / BN) + tile.y;
    parts += (index_t)number * splits * HELD_SUMS * MULTIPLIERS + item;
    global sum_t *own = parts + split * HELD_SUMS * MULTIPLIERS;
    if (matter)
        UNROLL for (uint i = 0; i < HELD_SUMS; i++) own[i * MULTIPLIERS] = sums[i];
    if (!is_last_split(unfinished + number, split, splits, item))
        return false;
    UNROLL for (uint i = 0; i < HELD_SUMS; i++) sums[i] = 0;
    ROLLED for (int left = matter ? splits : 0; left > 0; left -= PARTS_AT_ONCE)
    {
        UNROLL for (int i = 0; i < PARTS_AT_ONCE * HELD_SUMS; i++) sums[i % HELD_SUMS] +=
            i / HELD_SUMS < left ? parts[i * MULTIPLIERS] : 0;
        parts += PARTS_AT_ONCE * HELD_SUMS * MULTIPLIERS;
    }
#endif
    return true;
}

#if LEAVES_PARTS
/* A work-item finishes JOIN_DEPTH elements. It asks for 32 numbers before it uses the first. */
KERNEL gemm_join(uint first_group, OUTPUT_PARAMS)
{
    index_t count = (index_t)m * n;
    index_t first = GROUP_ID * JOIN_DEPTH * GROUP + LOCAL_ID;
    sum_t sums[JOIN_DEPTH];
    UNROLL for (uint i = 0; i < JOIN_DEPTH; i++) sums[i] = 0;
    ROLLED for (uint done = 0; done < splits; done += 32 / JOIN_DEPTH)
    {
        sum_t loaded[32];
        UNROLL for (uint i = 0; i < 32; i++)
        {
            uint split = done + i / JOIN_DEPTH;
            index_t at = first + i % JOIN_DEPTH * GROUP;
            loaded[i] = split < splits && at < count ? parts[split * count + at] : 0;
        }
        UNROLL for (uint i = 0; i < 32; i++) sums[i % JOIN_DEPTH] += loaded[i];
    }
    UNROLL for (uint i = 0; i < JOIN_DEPTH; i++)
    {
        if (first + i * GROUP < count)
            finish(d, c, first + i * GROUP, sums[i], alpha, beta);
    }
}
#endif
