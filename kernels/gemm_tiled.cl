/* D = alpha A' B + beta C for GPUs, where A is k x lda, B is k x ldb, and 4 divides n.
 * Both are whole tiles, and all numbers are of the type sum_t.
 *
 * A group makes a tile of BM x BN from slabs of BK rows of A and B in local memory, and a work-item
 * TM x TN of it in registers, as blocks of 4 x 4. Two pipelines hide the waits: later slabs are
 * fetched, and the next row is read from local memory, while this row is multiplied. */

#define ITEMS_ACROSS (BN / TN)
#define ITEMS_DOWN (BM / TM)

/* Slabs move in pieces of 16 bytes. */
#define PIECE (16 / sizeof(sum_t))
#define A_PIECES (BK * BM / PIECE / GROUP)
#define B_PIECES (BK * BN / PIECE / GROUP)
#define SOURCE(from, width, ld, i)                                                                 \
    ((global const uint4 *)(from + (index_t)(i) * (GROUP / (width / PIECE)) * ld))
#define TARGET(slab, i) ((local uint4 *)slab + LOCAL_ID + (i)*GROUP)

#ifdef PTX
#define FETCH(stage)                                                                               \
    UNROLL for (uint i = 0; i < A_PIECES; i++)                                                     \
        COPY_ASYNC(TARGET(slab_a[stage], i), SOURCE(a, BM, lda, i));                               \
    UNROLL for (uint i = 0; i < B_PIECES; i++)                                                     \
        COPY_ASYNC(TARGET(slab_b[stage], i), SOURCE(b, BN, ldb, i));
#define ARRIVE(stage) AWAIT_COPIES(STAGES - 2)
#else
#define COMMIT_COPIES()
#define FETCH(stage)                                                                               \
    UNROLL for (uint i = 0; i < A_PIECES; i++) held_a[i] = *SOURCE(a, BM, lda, i);                 \
    UNROLL for (uint i = 0; i < B_PIECES; i++) held_b[i] = *SOURCE(b, BN, ldb, i);
#define ARRIVE(stage)                                                                              \
    UNROLL for (uint i = 0; i < A_PIECES; i++) * TARGET(slab_a[stage], i) = held_a[i];             \
    UNROLL for (uint i = 0; i < B_PIECES; i++) * TARGET(slab_b[stage], i) = held_b[i];
#endif

/* Past the end it fetches the last slab again, which costs less than a branch in the loop. */
#define FETCH_NEXT(stage)                                                                          \
    FETCH(stage)                                                                                   \
    unfetched--;                                                                                   \
    a += unfetched > 0 ? BK * lda : 0;                                                             \
    b += unfetched > 0 ? BK * ldb : 0;                                                             \
    COMMIT_COPIES()

INLINE void spread(sum_t *to, sum4_t from)
{
    to[0] = from.s0;
    to[1] = from.s1;
    to[2] = from.s2;
    to[3] = from.s3;
}

#define READ_ROW(buffer, stage, row)                                                               \
    UNROLL for (uint i = 0; i < TM / 4; i++)                                                       \
        spread(row_a[buffer] + 4 * i, slab_a[stage][(row) * (BM / 4) + i * ITEMS_DOWN + y]);       \
    UNROLL for (uint j = 0; j < TN / 4; j++)                                                       \
        spread(row_b[buffer] + 4 * j, slab_b[stage][(row) * (BN / 4) + j * ITEMS_ACROSS + x]);

/* Back and forth, to reuse an operand. Unrolled loops with no choice in them compile sooner. */
INLINE void add_products(sum_t sums[TM][TN], const sum_t *a, const sum_t *b)
{
    UNROLL for (uint i = 0; i < TM; i += 2)
    {
        UNROLL for (int j = 0; j < TN; j++) sums[i][j] = MULTIPLY_ADD(a[i], b[j], sums[i][j]);
        UNROLL for (int j = TN - 1; j >= 0; j--) sums[i + 1][j] =
            MULTIPLY_ADD(a[i + 1], b[j], sums[i + 1][j]);
    }
}

KERNEL gemm_tiled(uint first_group, global const sum_t *a, uint lda, global const sum_t *b,
                  uint ldb, global const sum_t *c, global sum_t *d, uint m, uint n, uint slabs,
                  uint split_slabs, sum_t alpha, sum_t beta)
{
    local sum4_t slab_a[STAGES][BK * BM / 4];
    local sum4_t slab_b[STAGES][BK * BN / 4];
    uint4 held_a[A_PIECES], held_b[B_PIECES];
    sum_t row_a[2][TM], row_b[2][TN];
    sum_t sums[TM][TN];

    uint tiles = (lda / BM) * (ldb / BN);
    uint split = (uint)GROUP_ID / tiles;
    uint2 tile = tile_of((uint)GROUP_ID % tiles, lda / BM, ldb / BN, 8);
    /* 32 neighbours cover 4 x 8 places, in an order in which pairs of them read the same address.
     */
    uint y = LOCAL_ID / 32 / (ITEMS_ACROSS / 8) * 4 + LOCAL_ID % 32 / 16 * 2 + LOCAL_ID % 2;
    uint x = LOCAL_ID / 32 % (ITEMS_ACROSS / 8) * 8 + LOCAL_ID % 16 / 2;
    index_t first_row = (index_t)split * split_slabs * BK;
    a +=
        (first_row + LOCAL_ID / (BM / PIECE)) * lda + tile.x * BM + LOCAL_ID % (BM / PIECE) * PIECE;
    b +=
        (first_row + LOCAL_ID / (BN / PIECE)) * ldb + tile.y * BN + LOCAL_ID % (BN / PIECE) * PIECE;
    int count = min(split_slabs, slabs - split * split_slabs);
    int unfetched = count;

    /* By a loop, since Mesa's Clover crashes on an array's initialiser. */
    UNROLL for (uint i = 0; i < TM * TN; i++) sums[i / TN][i % TN] = 0;
    UNROLL for (uint stage = 0; stage < STAGES - 1; stage++)
    {
        FETCH_NEXT(stage);
    }
    ARRIVE(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    READ_ROW(0, 0, 0)
    uint reading = 0;
    uint writing = STAGES - 1;
    ROLLED for (; count > 0; count--)
    {
        FETCH_NEXT(writing);
        UNROLL for (uint row = 0; row < BK; row++)
        {
            if (row == BK - 1) {
                ARRIVE(writing);
                barrier(CLK_LOCAL_MEM_FENCE);
                writing = reading;
                reading = reading == STAGES - 1 ? 0 : reading + 1;
            }
            READ_ROW((row + 1) % 2, reading, (row + 1) % BK)
            add_products(sums, row_a[row % 2], row_b[row % 2]);
        }
    }

    d += (index_t)split * m * n;
    UNROLL for (uint i = 0; i < TM; i++)
    {
        uint row = tile.x * BM + (i / 4 * ITEMS_DOWN + y) * 4 + i % 4;
        UNROLL for (uint j = 0; j < TN; j += 4)
        {
            uint column = tile.y * BN + (j / 4 * ITEMS_ACROSS + x) * 4;
            index_t at = (index_t)row * n + column;
            if (row < m && column < n) {
                sum4_t value = (sum4_t)(sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]);
                if (beta != 0) /* as in scaled() */
                    value =
                        MULTIPLY_ADD((sum4_t)alpha, value, beta * *(global const sum4_t *)(c + at));
                else
                    value *= alpha;
                *(global sum4_t *)(d + at) = value;
            }
        }
    }
}
