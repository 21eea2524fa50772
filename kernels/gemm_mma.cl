/* D = alpha A B + beta C in halves on NVIDIA's matrix units, where A is m x lda and B is k x ldb.
 *
 * A group makes a tile of BM x BN, and each of its warps TM x TN of it. Slabs of 64 values of k go
 * to local memory in rows of 8 pieces of 16 bytes. Each piece's place is XORed with its row, so
 * that the 8 rows that ldmatrix reads at once lie in different banks. As in gemm_tiled.cl, slabs
 * and fragments are both fetched ahead. */

#define A_PIECES (BM * 8)
#define B_PIECES (BN * 8)
#define STAGE_BYTES (16 * (A_PIECES + B_PIECES))

#define LOAD_MATRICES(r, address, how)                                                             \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" how ".shared.b16 {%0,%1,%2,%3}, [%4];"            \
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])                                  \
                 : "r"(address))

/* One of a slab's four parts. B's slab is blocks of 64 columns, each of 64 rows. */
#define FETCH(stage, part)                                                                         \
    if (unfetched > 0) {                                                                           \
        UNROLL for (uint i = 0; i < A_PIECES / GROUP; i++) if (i % 4 == (part))                    \
            COPY_ASYNC(target + (stage) + i * GROUP * 16, a + (index_t)i * (GROUP / 8) * lda);     \
        UNROLL for (uint i = 0; i < B_PIECES / GROUP; i++) if (i % 4 == (part))                    \
            COPY_ASYNC(target + (stage) + (A_PIECES + i * GROUP) * 16,                             \
                       b + (index_t)(i * (GROUP / 8) % 64) * ldb + i * (GROUP / 8) / 64 * 64);     \
    }
#define FETCHED()                                                                                  \
    a += 64;                                                                                       \
    b += (index_t)64 * ldb;                                                                        \
    unfetched--;                                                                                   \
    COMMIT_COPIES()

#define READ_FRAGMENTS(buffer, stage, step)                                                        \
    UNROLL for (uint i = 0; i < TM / 16; i++)                                                      \
        LOAD_MATRICES(part_a[buffer][i], (stage) + (read_a ^ (step)*32) + i * 16 * 128, "");       \
    UNROLL for (uint j = 0; j < TN / 16; j++)                                                      \
        LOAD_MATRICES(part_b[buffer][j], (stage) + (read_b ^ j * 32) + (step)*16 * 128, ".trans");

KERNEL gemm_mma(uint first_group, global const ushort *a, uint lda, global const ushort *b,
                uint ldb, global const ushort *c, global ushort *d, uint m, uint n, uint slabs,
                uint split_slabs, float alpha, float beta)
{
    local uint4 memory[STAGES * STAGE_BYTES / 16] __attribute__((aligned(128)));
    uint part_a[2][TM / 16][4], part_b[2][TN / 16][4];
    float sums[TM / 16][TN / 8][4];

    uint down = (m + BM - 1) / BM;
    uint tiles = down * (ldb / BN);
    uint split = (uint)GROUP_ID / tiles;
    uint2 tile = tile_of((uint)GROUP_ID % tiles, down, ldb / BN);
    uint lane = LOCAL_ID % 32;
    uint top = LOCAL_ID / 32 / (BN / TN) * TM;
    uint left = LOCAL_ID / 32 % (BN / TN) * TN;
    index_t first_k = (index_t)split * split_slabs * 64;
    a += (index_t)(tile.x * BM + LOCAL_ID / 8) * lda + first_k + LOCAL_ID % 8 * 8;
    b += (first_k + LOCAL_ID / 8) * ldb + tile.y * BN + LOCAL_ID % 8 * 8;
    uint base = (uint)memory;
    uint target = LOCAL_ID / 8 * 128 + (LOCAL_ID % 8 ^ LOCAL_ID / 8 % 8) * 16;
    uint read_a = (top + lane % 16) * 128 + (lane / 16 ^ lane % 8) * 16;
    uint read_b = A_PIECES * 16 + (left / 64 * 64 + lane % 16) * 128 +
                  ((left % 64 / 8 + lane / 16) ^ lane % 8) * 16;
    int count = min(split_slabs, slabs - split * split_slabs);
    int unfetched = count;

    UNROLL for (uint i = 0; i < TM * TN / 32; i++) sums[i / 4 / (TN / 8)][i / 4 % (TN / 8)][i % 4] =
        0;
    UNROLL for (uint stage = 0; stage < STAGES - 1; stage++)
    {
        UNROLL for (uint part = 0; part < 4; part++) FETCH(base + stage * STAGE_BYTES, part)
            FETCHED();
    }
    AWAIT_COPIES(STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint reading = base;
    uint writing = base + (STAGES - 1) * STAGE_BYTES;
    READ_FRAGMENTS(0, reading, 0)
    ROLLED for (; count > 0; count--)
    {
        UNROLL for (uint step = 0; step < 4; step++)
        {
            FETCH(writing, step)
            if (step == 3) {
                FETCHED();
                AWAIT_COPIES(STAGES - 2);
                barrier(CLK_LOCAL_MEM_FENCE);
                writing = reading;
                reading =
                    reading == base + (STAGES - 1) * STAGE_BYTES ? base : reading + STAGE_BYTES;
            }
            READ_FRAGMENTS((step + 1) % 2, reading, (step + 1) % 4)
            UNROLL for (uint i = 0; i < TM / 16; i++)
            {
                UNROLL for (uint j = 0; j < TN / 8; j++)
                    MMA(sums[i][j], part_a[step % 2][i], part_b[step % 2][j / 2][j % 2 * 2],
                        part_b[step % 2][j / 2][j % 2 * 2 + 1]);
            }
        }
    }

    UNROLL for (uint i = 0; i < TM / 8; i++)
    {
        uint row = tile.x * BM + top + i * 8 + lane / 4;
        UNROLL for (uint j = 0; j < TN / 8; j++)
        {
            uint column = tile.y * BN + left + j * 8 + lane % 4 * 2;
            index_t at = (index_t)row * n + column;
            float2 pair = (float2)(sums[i / 2][j][i % 2 * 2], sums[i / 2][j][i % 2 * 2 + 1]);
            if (row >= m || column >= n)
                continue;
#if defined(SPLIT)
            global float *parts = (global float *)d + (index_t)split * m * n;
            parts[at] = pair.x;
            if (column + 1 < n)
                parts[at + 1] = pair.y;
#elif defined(WHOLE_VECTORS)
            pair *= alpha;
            if (beta != 0)
                pair += beta * unpack_halves(*(global const uint *)(c + at));
            *(global uint *)(d + at) = pack_halves(pair.x, pair.y);
#else
            finish(d, c, at, pair.x, alpha, beta);
            if (column + 1 < n)
                finish(d, c, at + 1, pair.y, alpha, beta);
#endif
        }
    }
}
