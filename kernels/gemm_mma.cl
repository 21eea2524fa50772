/* D = alpha A B + beta C by NVIDIA's mma, where A is m x lda. B is k x ldb, or with B_BY_K, which
 * operands of one or four bytes need, n x ldb. Both are whole tiles.
 *
 * A group makes a tile of BM x BN, and each of its warps TM x TN of it. Slabs of 128 bytes of k go
 * to local memory in rows of 8 pieces of 16 bytes. Each piece's place is XORed with bits of its
 * row, so that what a warp reads at once lies in different banks. As in gemm_tiled.cl, slabs and
 * fragments are both fetched ahead. */

#define PIECE (16 / OPERAND_BYTES)
#define A_PIECES (BM * 8)
#define B_PIECES (BN * 8)
#define STAGE_BYTES (16 * (A_PIECES + B_PIECES))

/* Where a row of B's slab begins. Without B_BY_K the slab is blocks of BK columns and BK rows. */
#if B_BY_K
#define B_ROW(row) ((index_t)(row)*ldb)
#else
#define B_ROW(row) ((index_t)((row) % BK) * ldb + (row) / BK * BK)
#endif

/* READ_A and READ_B get a fragment for one of a slab's steps. They begin from a lane's own place,
 * A_PLACE or B_PLACE. */
#if OPERAND_BYTES == 8
/* There are two steps, and the first takes the values 0, 1, 4, 5, 8, 9, 12 and 13 of k. A fragment
 * has 16 rows of A, or 8 columns of B. */
#define B_SWIZZLE(row) ((row) / 4 % 4 * 2)
#define A_PLACE ((top + lane / 4) * 128 + (lane % 4 * 2 ^ lane / 4) * 16)
#define B_PLACE ((left + lane % 4 * 4) * 128 + (lane / 8 ^ lane % 4 * 2) * 16 + lane / 4 % 2 * 8)
#define READ_A(r, from, step, i)                                                                   \
    UNROLL for (uint low = 0; low < 2; low++) asm volatile(                                        \
        "ld.shared.v2.f64 {%0,%1}, [%2];" : "=d"(r[low]),                                          \
        "=d"(r[low + 2]) : "r"((from) + (place_a ^ (step)*16) + (i)*2048 + low * 1024))
#define READ_B(r, from, step, j)                                                                   \
    UNROLL for (uint odd = 0; odd < 2; odd++) asm volatile(                                        \
        "ld.shared.f64 %0, [%1];" : "=d"(r[odd]) :                                                 \
        "r"((from) + (place_b ^ (j) % 2 * 64) + (j) / 2 * 2048 + (step)*256 + odd * 128))

#if COMPUTE_CAPABILITY >= 90
#define MMA_EIGHT                                                                                  \
    "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "     \
    "{%0,%1,%2,%3};"
#else
#define MMA_EIGHT                                                                                  \
    "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%4}, {%8}, {%0,%1};"                \
    "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2,%3}, {%5}, {%8}, {%2,%3};"                \
    "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%6}, {%9}, {%0,%1};"                \
    "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2,%3}, {%7}, {%9}, {%2,%3};"
#endif

/* Over eight values of k. On an H100 a product is 5% faster so than by MULTIPLY's four. */
INLINE double4 multiply_doubles(double4 d, const double *a, const double *b)
{
    double d0 = d.s0, d1 = d.s1, d2 = d.s2, d3 = d.s3;
    asm volatile(MMA_EIGHT
                 : "+d"(d0), "+d"(d1), "+d"(d2), "+d"(d3)
                 : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
    return (double4)(d0, d1, d2, d3);
}
#else
/* There are four steps, and a fragment has 16 rows or columns. */
#define LOAD_MATRICES(r, address, how)                                                             \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" how ".shared.b16 {%0,%1,%2,%3}, [%4];"            \
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])                                  \
                 : "r"(address))
#define B_SWIZZLE(row) ((row) % 8)
#define A_PLACE ((top + lane % 16) * 128 + (lane / 16 ^ lane % 8) * 16)
#define READ_A(r, from, step, i) LOAD_MATRICES(r, (from) + (place_a ^ (step)*32) + (i)*2048, "")
#if B_BY_K
#define B_PLACE ((left + lane / 16 * 8 + lane % 8) * 128 + (lane / 8 % 2 ^ lane % 8) * 16)
#define READ_B(r, from, step, j) LOAD_MATRICES(r, (from) + (place_b ^ (step)*32) + (j)*2048, "")
#else
#define B_PLACE ((left / 64 * 64 + lane % 16) * 128 + ((left % 64 / 8 + lane / 16) ^ lane % 8) * 16)
#define READ_B(r, from, step, j)                                                                   \
    LOAD_MATRICES(r, (from) + (place_b ^ (j)*32) + (step)*2048, ".trans")
#endif
#endif

#define READ_ALL_OF_A(part, stage, step)                                                           \
    UNROLL for (uint i = 0; i < TM / 16; i++) READ_A(part[i], stage, step, i)
#define READ_ALL_OF_B(part, stage, step)                                                           \
    UNROLL for (uint j = 0; j < TN / (OPERAND_BYTES == 8 ? 8 : 16); j++)                           \
        READ_B(part[j], (stage) + A_PIECES * 16, step, j)

/* One of a slab's four parts. */
#define FETCH(stage, part)                                                                         \
    if (unfetched > 0) {                                                                           \
        UNROLL for (uint i = 0; i < A_PIECES / GROUP; i++) if (i % 4 == (part))                    \
            COPY_ASYNC(target_a + (stage) + i * GROUP * 16, a + (index_t)i * (GROUP / 8) * lda);   \
        UNROLL for (uint i = 0; i < B_PIECES / GROUP; i++) if (i % 4 == (part))                    \
            COPY_ASYNC(target_b + (stage) + i * GROUP * 16, b + B_ROW(i * (GROUP / 8)));           \
    }
#define FETCHED()                                                                                  \
    a += BK;                                                                                       \
    b += B_BY_K ? BK : (index_t)BK * ldb;                                                          \
    unfetched--;                                                                                   \
    COMMIT_COPIES()
#define NEXT_STAGE()                                                                               \
    AWAIT_COPIES(STAGES - 2);                                                                      \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    writing = reading;                                                                             \
    reading = reading == base + (STAGES - 1) * STAGE_BYTES ? base : reading + STAGE_BYTES

KERNEL gemm_mma(uint first_group, global const operand_t *a, uint lda, global const operand_t *b,
                uint ldb, uint slabs, uint split_slabs, OUTPUT_PARAMS)
{
    local uint4 memory[STAGES * STAGE_BYTES / 16] __attribute__((aligned(128)));
    team_sums sums[TM / 16][TN / 8];

    uint down = (m + BM - 1) / BM;
    uint across = (n + BN - 1) / BN;
    uint split = (uint)GROUP_ID / (down * across);
    uint2 tile = tile_of((uint)GROUP_ID % (down * across), down, across, 8);
    uint lane = LOCAL_ID % 32;
    uint top = LOCAL_ID / 32 / (BN / TN) * TM;
    uint left = LOCAL_ID / 32 % (BN / TN) * TN;
    uint own_row = LOCAL_ID / 8;
    index_t first_k = (index_t)split * split_slabs * BK;
    a += (index_t)(tile.x * BM + own_row) * lda + first_k + LOCAL_ID % 8 * PIECE;
    b += B_BY_K ? (index_t)tile.y * BN * ldb + first_k : first_k * ldb + tile.y * BN;
    b += B_ROW(own_row) + LOCAL_ID % 8 * PIECE;
    uint base = (uint)memory;
    uint target_a = own_row * 128 + (LOCAL_ID % 8 ^ own_row % 8) * 16;
    uint target_b = A_PIECES * 16 + own_row * 128 + (LOCAL_ID % 8 ^ B_SWIZZLE(own_row)) * 16;
    uint place_a = A_PLACE;
    uint place_b = B_PLACE;
    int count = min(split_slabs, slabs - split * split_slabs);
    int unfetched = count;

    UNROLL for (uint i = 0; i < TM * TN / 128; i++) sums[i / (TN / 8)][i % (TN / 8)] = 0;
    UNROLL for (uint stage = 0; stage < STAGES - 1; stage++)
    {
        UNROLL for (uint part = 0; part < 4; part++) FETCH(base + stage * STAGE_BYTES, part);
        FETCHED();
    }
    AWAIT_COPIES(STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint reading = base;
    uint writing = base + (STAGES - 1) * STAGE_BYTES;
#if OPERAND_BYTES == 8
    /* There are no registers for two sets of A's fragments, so each is replaced once it is used. */
    double part_a[TM / 16][4], part_b[2][TN / 8][2];
    READ_ALL_OF_A(part_a, reading, 0);
    READ_ALL_OF_B(part_b[0], reading, 0);
    ROLLED for (; count > 0; count--)
    {
        UNROLL for (uint step = 0; step < 2; step++)
        {
            if (step == 1) {
                FETCHED();
                NEXT_STAGE();
            }
            READ_ALL_OF_B(part_b[1 - step], reading, 1 - step);
            UNROLL for (uint row = 0; row < TM / 16; row++)
            {
                if (step == 0)
                    UNROLL for (uint part = row; part < 4; part += TM / 16) FETCH(writing, part);
                UNROLL for (uint j = 0; j < TN / 8; j++) sums[row][j] =
                    multiply_doubles(sums[row][j], part_a[row], part_b[step][j]);
                READ_A(part_a[row], reading, 1 - step, row);
            }
        }
    }
#else
    uint part_a[2][TM / 16][4], part_b[2][TN / 16][4];
    READ_ALL_OF_A(part_a[0], reading, 0);
    READ_ALL_OF_B(part_b[0], reading, 0);
    ROLLED for (; count > 0; count--)
    {
        UNROLL for (uint step = 0; step < 4; step++)
        {
            FETCH(writing, step);
            if (step == 3) {
                FETCHED();
                NEXT_STAGE();
            }
            READ_ALL_OF_A(part_a[(step + 1) % 2], reading, (step + 1) % 4);
            READ_ALL_OF_B(part_b[(step + 1) % 2], reading, (step + 1) % 4);
            UNROLL for (uint i = 0; i < TM / 16; i++)
            {
                UNROLL for (uint j = 0; j < TN / 8; j++)
                    MULTIPLY(sums[i][j], part_a[step % 2][i], part_b[step % 2][j / 2] + j % 2 * 2);
            }
        }
    }
#endif

    if (!join_if_last((sum_t *)sums, true, tile, split, LOCAL_ID, OUTPUT))
        return;
    UNROLL for (uint i = 0; i < TM / 8; i++)
    {
        uint row = tile.x * BM + top + i * 8 + lane / 4;
        UNROLL for (uint j = 0; j < TN / 8; j++)
        {
            uint column = tile.y * BN + left + j * 8 + lane % 4 * 2;
            index_t at = (index_t)row * n + column;
            JOIN(SUM_TYPE, 2) pair = i % 2 ? sums[i / 2][j].hi : sums[i / 2][j].lo;
            if (row >= m || column >= n)
                continue;
#ifdef WHOLE_PAIRS
            pair.x = scaled(pair.x, c, at, alpha, beta);
            pair.y = scaled(pair.y, c, at + 1, alpha, beta);
#if RESULT_BYTES == 2
            *(global uint *)(d + at) = round_pair(pair.x, pair.y);
#else
            *(global JOIN(SUM_TYPE, 2) *)(d + at) = pair;
#endif
#else
            deliver(pair.x, split, at, OUTPUT);
            if (column + 1 < n)
                deliver(pair.y, split, at + 1, OUTPUT);
#endif
        }
    }
}
