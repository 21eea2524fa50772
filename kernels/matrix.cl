/* The matrix units alone: each warp multiplies one 16x16 matrix by DEPTH of 16x8, and adds up the
 * products again and again in registers. The entries are whole numbers from -8 to 7, so the sums
 * are exact. Entries are numbered by warp; within it, A's by row, then each B's by column. */

INLINE uint entry_pair(uint key, uint first)
{
    return pack_halves((int)(random_word(key, first, 0) & 15) - 8,
                       (int)(random_word(key, first + 1, 0) & 15) - 8);
}

KERNEL matrix(uint first_group, global float *out, uint key, uint repeats)
{
    uint warp = ITEM_ID / 32;
    uint row = LOCAL_ID % 32 / 4;
    uint column = LOCAL_ID % 4 * 2;
    uint mine = warp * (256 + 128 * DEPTH) + row * 16 + column;
    uint a[4];
    uint b[DEPTH][2];
    float d[DEPTH][4];
    UNROLL for (uint i = 0; i < 4; i++) a[i] = entry_pair(key, mine + i % 2 * 128 + i / 2 * 8);
    UNROLL for (uint k = 0; k < DEPTH; k++)
    {
        UNROLL for (uint i = 0; i < 2; i++) b[k][i] = entry_pair(key, mine + 256 + k * 128 + i * 8);
        UNROLL for (uint i = 0; i < 4; i++) d[k][i] = 0;
    }
    _Pragma("unroll 8") for (uint repeat = 0; repeat < repeats; repeat++)
    {
        UNROLL for (uint k = 0; k < DEPTH; k++) MMA(d[k], a, b[k][0], b[k][1]);
    }
    UNROLL for (uint k = 0; k < DEPTH; k++)
    {
        UNROLL for (uint i = 0; i < 4; i++)
            out[((index_t)warp * DEPTH + k) * 128 + (row + i / 2 * 8) * 8 + column + i % 2] =
                d[k][i];
    }
}
