/* D = alpha A B + beta C with no local memory and groups of any size: for CPUs, and as the last
 * resort. A work-item makes DEPTH rows of two vectors in registers, from two panels that are packed
 * in the order in which it reads them. */

/* out[panel][k][x] = in[(panel * width + x) * x_step + k * k_step], or 0 past the edge. */
INLINE void pack_panel(index_t item, global const sum_t *in, uint extent, uint k, uint x_step,
                       uint k_step, uint width, global sum_t *out)
{
    uint parts = (k + PANEL_K - 1) / PANEL_K;
    index_t first_x = item / parts * width;
    uint first_k = item % parts * PANEL_K;
    uint end_k = first_x < extent ? min(first_k + PANEL_K, k) : 0;
    for (uint p = first_k; p < end_k; p++) {
        for (uint x = 0; x < width; x++)
            out[first_x * k + (index_t)p * width + x] =
                first_x + x < extent ? in[(first_x + x) * x_step + (index_t)p * k_step] : 0;
    }
}

KERNEL panel_pack_a(uint first_group, global const sum_t *in, uint m, uint k, uint x_step,
                    uint k_step, global sum_t *out)
{
    pack_panel(ITEM_ID, in, m, k, x_step, k_step, DEPTH, out);
}

KERNEL panel_pack_b(uint first_group, global const sum_t *in, uint n, uint k, uint x_step,
                    uint k_step, global sum_t *out)
{
    pack_panel(ITEM_ID, in, n, k, x_step, k_step, 2 * WIDTH, out);
}

KERNEL gemm_panel(uint first_group, global const sum_t *a, global const VECTOR(SUM_TYPE) * b,
                  global const sum_t *c, global sum_t *d, uint m, uint n, uint k, sum_t alpha,
                  sum_t beta)
{
    /* Neighbouring work-items share B's panel, which so stays in the cache. */
    uint down = (m + DEPTH - 1) / DEPTH;
    uint top = ITEM_ID % down * DEPTH;
    index_t left = ITEM_ID / down * 2 * WIDTH;
    if (left >= n)
        return;
    a += (index_t)top * k;
    b += left / WIDTH * k;
    VECTOR(SUM_TYPE) sums[DEPTH][2];
    UNROLL for (uint i = 0; i < DEPTH; i++) sums[i][0] = sums[i][1] = 0;
    for (uint p = 0; p < k; p++, a += DEPTH, b += 2) {
        VECTOR(SUM_TYPE) first = b[0];
        VECTOR(SUM_TYPE) second = b[1];
        UNROLL for (uint i = 0; i < DEPTH; i++)
        {
            sums[i][0] = MULTIPLY_ADD((VECTOR(SUM_TYPE))a[i], first, sums[i][0]);
            sums[i][1] = MULTIPLY_ADD((VECTOR(SUM_TYPE))a[i], second, sums[i][1]);
        }
    }
    union {
        VECTOR(SUM_TYPE) vectors[DEPTH][2];
        sum_t elements[DEPTH][2 * WIDTH];
    } tile;
    UNROLL for (uint i = 0; i < 2 * DEPTH; i++) tile.vectors[i / 2][i % 2] = sums[i / 2][i % 2];
    uint rows = min((uint)DEPTH, m - top);
    uint columns = min((uint)(2 * WIDTH), (uint)(n - left));
    for (uint i = 0; i < rows; i++)
        for (uint j = 0; j < columns; j++)
            finish(d, c, (index_t)(top + i) * n + left + j, tile.elements[i][j], alpha, beta);
}
