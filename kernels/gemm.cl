/* What the matrix products share. All matrices are stored by rows, in the type REAL; halves are
 * only moved here, as ushort.
 *
 * The multiplying kernels read whole tiles with no bounds checks. An operand that is not already
 * whole tiles in the right orientation is first packed so, and that is part of the timed work. */

/* out (rows x columns, padded with zeros) = in, or its transpose; by tiles of 32 x 32. */
KERNEL gemm_pack(uint first_group, global const REAL *restrict in, uint rows, uint columns,
                 uint transposed, global REAL *restrict out, uint padded_rows, uint padded_columns)
{
    local REAL tile[32][33];
    uint across = (padded_columns + 31) / 32;
    uint top = GROUP_ID / across * 32;
    uint left = GROUP_ID % across * 32;
    _Pragma("unroll 8") for (uint i = LOCAL_ID; i < 1024; i += GROUP)
    {
        uint y = transposed ? i % 32 : i / 32;
        uint x = transposed ? i / 32 : i % 32;
        index_t at = transposed ? (index_t)(left + x) * rows + top + y
                                : (index_t)(top + y) * columns + left + x;
        tile[y][x] = top + y < rows && left + x < columns ? in[at] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    _Pragma("unroll 8") for (uint i = LOCAL_ID; i < 1024; i += GROUP)
    {
        if (top + i / 32 < padded_rows && left + i % 32 < padded_columns)
            out[(index_t)(top + i / 32) * padded_columns + left + i % 32] = tile[i / 32][i % 32];
    }
}

/* Which tile a group computes. Groups that run together take a block of 8 rows of tiles, so that
 * they share operands in the cache. */
INLINE uint2 tile_of(uint group, uint down, uint across)
{
    uint top = group / (8 * across) * 8;
    uint rows = min(down - top, 8U);
    uint within = group - top * across;
    return (uint2)(top + within % rows, within / rows);
}

#ifdef PTX
#define COPY_ASYNC(to, from)                                                                       \
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((uint)(to)), "l"(from))
#define COMMIT_COPIES() asm volatile("cp.async.commit_group;")
#define AWAIT_COPIES(pending) asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")
#endif

/* burn repeats the top half of A in the bottom half, so the halves of the product must be equal to
 * the last bit, although different compute units make them. */
KERNEL burn_repeat(uint first_group, global REAL *a, index_t count, global uint *errors)
{
    for (index_t i = GROUP_ID * 4096 + LOCAL_ID; i < min(GROUP_ID * 4096 + 4096, count); i += GROUP)
        a[count + i] = a[i];
    if (ITEM_ID == 0)
        *errors = 0;
}

KERNEL burn_compare(uint first_group, global const REAL *d, index_t count, global uint *errors)
{
    uint found = 0;
    for (index_t i = GROUP_ID * 4096 + LOCAL_ID; i < min(GROUP_ID * 4096 + 4096, count); i += GROUP)
        found |= d[i] != d[count + i];
    if (found)
        *errors = 1;
}

/* For a library that works in place. */
KERNEL gemm_copy(uint first_group, global const REAL *in, index_t count, global REAL *out)
{
    for (index_t i = GROUP_ID * 4096 + LOCAL_ID; i < min(GROUP_ID * 4096 + 4096, count); i += GROUP)
        out[i] = in[i];
}

#ifdef HALVES
typedef float scalar;
#else
typedef REAL scalar;
#endif

/* Writes one element of D = alpha sum + beta C. C is not read if beta is 0. */
INLINE void finish(global REAL *d, global const REAL *c, index_t at, scalar sum, scalar alpha,
                   scalar beta)
{
#ifdef HALVES
    d[at] = pack_halves(alpha * sum + (beta != 0 ? beta * unpack_halves(c[at]).x : 0), 0);
#else
    d[at] = alpha * sum + (beta != 0 ? beta * c[at] : 0);
#endif
}

#ifdef JOIN_DEPTH
/* Finishes D from sums that were left apart: in parts, where k was split because D has too few
 * tiles to fill the device, or in rows that were padded to whole vectors. */
KERNEL gemm_join(uint first_group, global const scalar *restrict parts, uint splits, uint m, uint n,
                 uint padded_n, global const REAL *restrict c, global REAL *restrict d,
                 scalar alpha, scalar beta)
{
    UNROLL for (uint k = 0; k < JOIN_DEPTH; k++)
    {
        index_t at = (GROUP_ID * JOIN_DEPTH + k) * GROUP + LOCAL_ID;
        index_t inside = min(at, (index_t)m * n - 1);
        global const scalar *part = parts + inside + inside / n * (padded_n - n);
        scalar sum = *part;
        _Pragma("unroll 8") for (uint split = 1; split < splits; split++) sum +=
            part[(index_t)split * m * padded_n];
        if (at == inside)
            finish(d, c, at, sum, alpha, beta);
    }
}
#endif
