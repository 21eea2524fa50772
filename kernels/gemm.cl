/* What the kernels of the matrix product share, after matrix_numbers.cl. All matrices are stored by
 * rows. An operand that a kernel cannot read as it is stored is first packed, and that is part of
 * the timed work. */

#ifdef TRANSPOSES
/* out (rows x columns, padded with zeros) = the transpose of in; by tiles of 32 x 32. */
KERNEL gemm_transpose(uint first_group, global const operand_t *restrict in, uint rows,
                      uint columns, global operand_t *restrict out, uint padded_rows,
                      uint padded_columns)
{
    local operand_t tile[32][33];
    uint across = (padded_columns + 31) / 32;
    uint top = GROUP_ID / across * 32;
    uint left = GROUP_ID % across * 32;
    _Pragma("unroll 8") for (uint i = LOCAL_ID; i < 1024; i += GROUP)
    {
        uint y = i % 32;
        uint x = i / 32;
        tile[y][x] =
            top + y < rows && left + x < columns ? in[(index_t)(left + x) * rows + top + y] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    _Pragma("unroll 8") for (uint i = LOCAL_ID; i < 1024; i += GROUP)
    {
        if (top + i / 32 < padded_rows && left + i % 32 < padded_columns)
            out[(index_t)(top + i / 32) * padded_columns + left + i % 32] = tile[i / 32][i % 32];
    }
}
#endif

#ifdef PAD_DEPTH
/* Operands narrower than a word move a word at a time, wherever their rows begin. */
#if OPERAND_BYTES < 4
#define PER_UNIT (4 / OPERAND_BYTES)
typedef uint unit_t;

INLINE uint read_unit(global const uint *in, index_t at, uint wanted)
{
    uint skipped = at % PER_UNIT;
    uint low = in[at / PER_UNIT];
    uint high = skipped + wanted > PER_UNIT ? in[at / PER_UNIT + 1] : 0;
    uint unit = upsample(high, low) >> 8 * OPERAND_BYTES * skipped;
    return unit & 0xffffffffU >> 8 * OPERAND_BYTES * (PER_UNIT - wanted);
}
#else
#define PER_UNIT 1U
typedef operand_t unit_t;
#define read_unit(in, at, wanted) (in)[at]
#endif

/* out (rows x columns, padded with zeros) = in. A work-item moves PAD_DEPTH units. */
KERNEL gemm_pad(uint first_group, global const unit_t *restrict in, uint rows, uint columns,
                global unit_t *restrict out, uint padded_rows, uint padded_columns)
{
    uint across = padded_columns / PER_UNIT;
    index_t first = GROUP_ID * PAD_DEPTH * GROUP + LOCAL_ID;
    unit_t units[PAD_DEPTH];
    UNROLL for (uint i = 0; i < PAD_DEPTH; i++)
    {
        index_t row = (first + i * GROUP) / across;
        uint column = (first + i * GROUP) % across * PER_UNIT;
        units[i] = row < rows && column < columns ? read_unit(in, row * columns + column,
                                                              min(columns - column, (uint)PER_UNIT))
                                                  : 0;
    }
    UNROLL for (uint i = 0; i < PAD_DEPTH; i++)
    {
        if (first + i * GROUP < (index_t)padded_rows * across)
            out[first + i * GROUP] = units[i];
    }
}
#endif

/* Which tile a group computes. Groups that run together take a band of rows of tiles, so that they
 * share operands in the cache. */
INLINE uint2 tile_of(uint group, uint down, uint across, uint band)
{
    uint top = group / (band * across) * band;
    uint rows = min(down - top, band);
    uint within = group - top * across;
    return (uint2)(top + within % rows, within / rows);
}

#ifdef PTX
#define COPY_ASYNC(to, from)                                                                       \
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((uint)(to)), "l"(from))
#define COMMIT_COPIES() asm volatile("cp.async.commit_group;")
#define AWAIT_COPIES(pending) asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")
#endif

/* alpha sum + beta C, for one element. It leaves the compiler no choice of what to fuse, as an
 * element must come out the same at any place in a tile. */
INLINE sum_t scaled(sum_t sum, global const result_t *c, index_t at, sum_t alpha, sum_t beta)
{
#ifdef HAS_C
    return SUM_MULTIPLY_ADD(alpha, sum, beta * result_value(c[at]));
#else
    return alpha * sum;
#endif
}

INLINE void finish(global result_t *d, global const result_t *c, index_t at, sum_t sum, sum_t alpha,
                   sum_t beta)
{
    d[at] = ROUND_RESULT(scaled(sum, c, at, alpha, beta));
}
