/* D = alpha op(A) op(B) + beta C in fp32 or fp64 on a GPU's ordinary units, where k is at least BK.
 *
 * A group makes a tile of BM x BN from slabs of BK rows of A' and B in local memory, and a
 * work-item TM x TN of it in registers, as blocks of 4 x 4. Two pipelines hide the waits: later
 * slabs are fetched, and the next row is read from local memory, while this row is multiplied.
 *
 * The loop has no bounds checks, but for an operand with fewer lines than a tile (A_THIN, B_THIN).
 * A tile that would pass an edge is moved back inside, and if BK does not divide k, it is the first
 * slab that is short. An operand moves A_WIDTH or B_WIDTH numbers at a time: 16 bytes where its
 * layout allows, or else one. A_BY_K and B_BY_K say whether its neighbours in memory differ in k,
 * so that it must be turned on the way. */

#define ITEMS_ACROSS (BN / TN)
#define ITEMS_DOWN (BM / TM)
#define ROW_IN_TILE(i, y) (((i) / 4 * ITEMS_DOWN + (y)) * 4 + (i) % 4)

#if GROUP % BN || ITEMS_DOWN > STAGES * BK
#error the last step cannot use this tile
#endif

/* These take the operand's name, A or B. Padding spreads the turning stores over the banks. */
#define A_LINES BM
#define B_LINES BN
#define A_EXTENT m
#define B_EXTENT n
#define PITCH(X) (X##_LINES + 4 * X##_BY_K)
#define PIECES(X) (X##_LINES * BK / X##_WIDTH / GROUP)
#define PIECES_IN_ROW(X) ((X##_BY_K ? BK : X##_LINES) / X##_WIDTH)

/* Where the piece of this number lies in a slab as it is stored, and in local memory. */
#define ROW_OF(X, piece) ((piece) / PIECES_IN_ROW(X))
#define COLUMN_OF(X, piece) ((piece) % PIECES_IN_ROW(X) * X##_WIDTH)
#define K_OF(X, piece) (X##_BY_K ? COLUMN_OF(X, piece) : ROW_OF(X, piece))
#define LINE_OF(X, piece) (X##_BY_K ? ROW_OF(X, piece) : COLUMN_OF(X, piece))
#define IN_MEMORY(X, piece, pitch) ((index_t)ROW_OF(X, piece) * (pitch) + COLUMN_OF(X, piece))
#define IN_SLAB(X, piece) (K_OF(X, piece) * PITCH(X) + LINE_OF(X, piece))

/* A work-item's i-th piece; whether it is in the operand, and among the slab's first `depth` values
 * of k; its place. */
#define SOURCE(X, from, pitch, i) ((from) + IN_MEMORY(X, (i)*GROUP, pitch))
#define IS_WANTED(X, i, depth)                                                                     \
    (((depth) == BK || K_OF(X, LOCAL_ID) + K_OF(X, (i)*GROUP) < (depth)) &&                        \
     (!X##_THIN || LINE_OF(X, LOCAL_ID) + LINE_OF(X, (i)*GROUP) < X##_EXTENT))
#define TARGET(X, slab, i) ((local sum_t *)(slab) + IN_SLAB(X, LOCAL_ID) + IN_SLAB(X, (i)*GROUP))

#if A_WIDTH == 1
typedef sum_t A_piece;
#else
typedef uint4 A_piece;
#endif
#if B_WIDTH == 1
typedef sum_t B_piece;
#else
typedef uint4 B_piece;
#endif

#ifdef PTX
#define FETCH(X, slab, held, from, pitch, depth)                                                   \
    UNROLL for (uint i = 0; i < PIECES(X); i++)                                                    \
        copy_async((uint)TARGET(X, slab, i), SOURCE(X, from, pitch, i), X##_WIDTH == 1,            \
                   IS_WANTED(X, i, depth))
#define ARRIVE(stage) AWAIT_COPIES(STAGES - 2)

/* One number or 16 bytes; or zeros in their place. */
INLINE void copy_async(uint to, global const sum_t *from, bool is_one, bool is_wanted)
{
    if (is_one)
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(to), "l"(from),
                     "n"(OPERAND_BYTES), "r"(is_wanted ? OPERAND_BYTES : 0));
    else if (SHORT_SLAB || A_THIN || B_THIN)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
                     "r"(is_wanted ? 16 : 0));
    else
        COPY_ASYNC(to, from);
}
#else
#define COMMIT_COPIES()
#define AWAIT_COPIES(pending)
#define FETCH(X, slab, held, from, pitch, depth)                                                   \
    UNROLL for (uint i = 0; i < PIECES(X); i++) held[i] =                                          \
        IS_WANTED(X, i, depth) ? *(global const X##_piece *)SOURCE(X, from, pitch, i)              \
                               : (X##_piece)0
#define ARRIVE(stage)                                                                              \
    UNROLL for (uint i = 0; i < PIECES(A); i++) * (local A_piece *)TARGET(A, slab_a[stage], i) =   \
        held_a[i];                                                                                 \
    UNROLL for (uint i = 0; i < PIECES(B); i++) * (local B_piece *)TARGET(B, slab_b[stage], i) =   \
        held_b[i];
#endif

/* Past the end it fetches the last slab again, which costs less than a branch in the loop. */
#define FETCH_NEXT(stage, depth)                                                                   \
    FETCH(A, slab_a[stage], held_a, a, lda, depth);                                                \
    FETCH(B, slab_b[stage], held_b, b, ldb, depth);                                                \
    unfetched--;                                                                                   \
    a += unfetched > 0 ? (depth) * (A_BY_K ? 1 : lda) : 0;                                         \
    b += unfetched > 0 ? (depth) * (B_BY_K ? 1 : ldb) : 0;                                         \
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
        spread(row_a[buffer] + 4 * i, slab_a[stage][(row) * (PITCH(A) / 4) + i * ITEMS_DOWN + y]); \
    UNROLL for (uint j = 0; j < TN / 4; j++) spread(                                               \
        row_b[buffer] + 4 * j, slab_b[stage][(row) * (PITCH(B) / 4) + j * ITEMS_ACROSS + x]);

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
                  uint ldb, uint k, uint split_slabs, OUTPUT_PARAMS)
{
    local sum4_t slab_a[STAGES][BK * PITCH(A) / 4];
    local sum4_t slab_b[STAGES][BK * PITCH(B) / 4];
    A_piece held_a[PIECES(A)];
    B_piece held_b[PIECES(B)];
    sum_t row_a[2][TM], row_b[2][TN];
    sum_t sums[TM][TN];

    uint down = (m + BM - 1) / BM;
    uint across = (n + BN - 1) / BN;
    uint split = (uint)GROUP_ID / (down * across);
    uint2 tile = tile_of((uint)GROUP_ID % (down * across), down, across, 8);
    uint top = A_THIN ? 0 : min(tile.x * BM, (A_BY_K ? m : lda) - BM);
    uint left = B_THIN ? 0 : min(tile.y * BN, (B_BY_K ? n : ldb) - BN);
    /* 32 neighbours cover 4 x 8 places, so that pairs of them read the same address. */
    uint y = LOCAL_ID / 32 / (ITEMS_ACROSS / 8) * 4 + LOCAL_ID % 32 / 16 * 2 + LOCAL_ID % 2;
    uint x = LOCAL_ID / 32 % (ITEMS_ACROSS / 8) * 8 + LOCAL_ID % 16 / 2;
    uint slabs = (k + BK - 1) / BK;
    uint missing = SHORT_SLAB ? slabs * BK - k : 0;
    uint first_depth = split ? BK : BK - missing;
    index_t first_k = split ? split * split_slabs * BK - missing : 0;
    a +=
        IN_MEMORY(A, LOCAL_ID, lda) + (A_BY_K ? (index_t)top * lda + first_k : first_k * lda + top);
    b += IN_MEMORY(B, LOCAL_ID, ldb) +
         (B_BY_K ? (index_t)left * ldb + first_k : first_k * ldb + left);
    int count = min(split_slabs, slabs - split * split_slabs);
    int unfetched = count;

    /* By a loop, since Mesa's Clover crashes on an array's initialiser. */
    UNROLL for (uint i = 0; i < TM * TN; i++) sums[i / TN][i % TN] = 0;
    FETCH_NEXT(0, first_depth);
    UNROLL for (uint stage = 1; stage < STAGES - 1; stage++)
    {
        FETCH_NEXT(stage, BK);
    }
    ARRIVE(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    READ_ROW(0, 0, 0)
    uint reading = 0;
    uint writing = STAGES - 1;
    ROLLED for (; count > 0; count--)
    {
        FETCH_NEXT(writing, BK);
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

    if (!join_if_last((sum_t *)sums, true, tile, split, LOCAL_ID, OUTPUT))
        return;

        /* What a tile that was moved shares with its neighbour is left to the neighbour. */
#ifdef WHOLE_VECTORS
    UNROLL for (uint i = 0; i < TM; i++)
    {
        uint row = top + ROW_IN_TILE(i, y);
        UNROLL for (uint j = 0; j < TN; j += 4)
        {
            uint column = left + (j / 4 * ITEMS_ACROSS + x) * 4;
            index_t at = (index_t)row * n + column;
            sum4_t four = (sum4_t)(sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]);
            if (row < tile.x * BM || row >= m || column < tile.y * BN || (B_THIN && column >= n))
                continue;
            if (LEAVES_PARTS)
                *(global sum4_t *)(parts + (index_t)split * m * n + at) = four;
            else
                *(global sum4_t *)(d + at) = (sum4_t)(scaled(four.s0, c, at, alpha, beta),
                                                      scaled(four.s1, c, at + 1, alpha, beta),
                                                      scaled(four.s2, c, at + 2, alpha, beta),
                                                      scaled(four.s3, c, at + 3, alpha, beta));
        }
    }
#else
    /* Rows of D begin anywhere. The sums pass through local memory, so that neighbouring work-items
     * write neighbouring numbers. */
    local sum4_t *rows = (local sum4_t *)slab_b;
    AWAIT_COPIES(0);
    UNROLL for (uint i = 0; i < TM; i++)
    {
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (uint j = 0; j < TN; j += 4) rows[y * (BN / 4) + j / 4 * ITEMS_ACROSS + x] =
            (sum4_t)(sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]);
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (uint j = 0; j < TN; j++)
        {
            uint row = top + ROW_IN_TILE(i, LOCAL_ID / BN + j * GROUP / BN);
            uint column = left + LOCAL_ID % BN;
            if (row >= tile.x * BM && row < m && column >= tile.y * BN && column < n)
                deliver(((local sum_t *)rows)[j * GROUP + LOCAL_ID], split,
                        (index_t)row * n + column, OUTPUT);
        }
    }
#endif
}
