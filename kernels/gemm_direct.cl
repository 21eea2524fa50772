/* D = alpha op(A) op(B) + beta C on a GPU's ordinary units, from operands as they are stored, of
 * any size and type. It is for thin and small products, where packing would cost more than it
 * saves.
 *
 * A group makes a tile of BM x BN from slabs of BK values of k in local memory, and a work-item TM
 * x TN of it. Where that leaves work-items over, they form several squads that share out each slab.
 * A_BY_K and B_BY_K say whether an operand's neighbours in memory differ in k. */

#define ITEMS_DOWN (BM / TM)
#define ITEMS_ACROSS (BN / TN)
#define SQUADS (GROUP / (ITEMS_DOWN * ITEMS_ACROSS))

/* A slab keeps its operand's orientation. Rows along k are padded, to start in different banks. */
#define ROW_LENGTH(lines, by_k) ((by_k) ? BK : (lines))
#define PITCH(lines, by_k) ((by_k) ? BK + 4 : (lines))
#define SLAB_SIZE(lines, by_k) (PITCH(lines, by_k) * ((by_k) ? (lines) : BK))
#define A_SIZE SLAB_SIZE(BM, A_BY_K)
#define B_SIZE SLAB_SIZE(BN, B_BY_K)
#define FETCHES(lines) (((lines)*BK + GROUP - 1) / GROUP)

/* Reads a work-item's share of a slab, with zeros past the edges. `lines` is BM or BN; `from` is
 * the slab's corner, and `room` how far the operand goes on from there, in rows and along them. */
INLINE void fetch(operand_t *held, global const operand_t *from, uint pitch, int2 room, uint lines,
                  bool by_k)
{
    uint length = ROW_LENGTH(lines, by_k);
    int row = LOCAL_ID / length;
    int column = LOCAL_ID % length;
    int rows = column < room.y ? min(room.x, (int)(lines * BK / length)) - row : 0;
    from += (index_t)row * pitch + column;
    UNROLL for (int i = 0; i < FETCHES(lines); i++)
    {
        held[i] = i * (int)(GROUP / length) < rows ? *from : 0;
        from += (index_t)(GROUP / length) * pitch;
    }
}

INLINE void deposit(local sum_t *slab, const operand_t *held, uint lines, bool by_k)
{
    uint length = ROW_LENGTH(lines, by_k);
    slab += LOCAL_ID / length * PITCH(lines, by_k) + LOCAL_ID % length;
    UNROLL for (uint i = 0; i < FETCHES(lines); i++)
    {
        if (lines * BK >= GROUP || LOCAL_ID < lines * BK)
            slab[i * (GROUP / length) * PITCH(lines, by_k)] = operand_value(held[i]);
    }
}

/* A work-item has its lines in blocks of four. This is the place of one in its block of the tile,
 * chosen so that neighbouring work-items read different banks. */
INLINE uint line_of(uint item, uint items, uint which, bool by_k)
{
    return by_k ? which * items + item : item * 4 + which;
}

/* out[line][step], for one block and the four values of k in a quad. */
INLINE void read_block(sum_t out[4][4], local const sum4_t *slab, uint lines, uint items, uint item,
                       uint block, uint quad, bool by_k)
{
    uint pitch = PITCH(lines, by_k) / 4;
    UNROLL for (uint i = 0; i < 4; i++)
    {
        sum4_t four = by_k ? slab[((block * 4 + i) * items + item) * pitch + quad]
                           : slab[(quad * 4 + i) * pitch + block * items + item];
        sum_t each[4] = {four.s0, four.s1, four.s2, four.s3};
        UNROLL for (uint j = 0; j < 4; j++) out[by_k ? i : j][by_k ? j : i] = each[j];
    }
}

#define ROOM(extent, by_k) ((by_k) ? (int2)(extent, k_left) : (int2)(k_left, extent))
#define FETCH_SLAB()                                                                               \
    fetch(held_a, a, A_BY_K ? k : m, ROOM(m - top, A_BY_K), BM, A_BY_K);                           \
    fetch(held_b, b, B_BY_K ? k : n, ROOM(n - left, B_BY_K), BN, B_BY_K);                          \
    a += A_BY_K ? BK : (index_t)BK * m;                                                            \
    b += B_BY_K ? BK : (index_t)BK * n;                                                            \
    k_left -= BK

#define BLOCK_ROWS (4 * ITEMS_DOWN)
#define BLOCK_COLUMNS (4 * ITEMS_ACROSS)
#define BLOCK_SIZE (BLOCK_ROWS * BLOCK_COLUMNS)
#define BLOCKS (TM * TN / 16)
#define HELD_OF_BLOCK (HELD_SUMS / BLOCKS)

KERNEL gemm_direct(uint first_group, global const operand_t *a, global const operand_t *b, uint k,
                   uint split_slabs, OUTPUT_PARAMS)
{
    /* The slabs, and at the end a block of 4 x 4 sums from every work-item. */
    local sum4_t memory[(A_SIZE + B_SIZE > 16 * GROUP ? A_SIZE + B_SIZE : 16 * GROUP) / 4];
    local sum_t *numbers = (local sum_t *)memory;
    operand_t held_a[FETCHES(BM)], held_b[FETCHES(BN)];
    sum_t sums[TM][TN];

    uint down = (m + BM - 1) / BM;
    uint across = (n + BN - 1) / BN;
    uint split = (uint)GROUP_ID / (down * across);
    uint2 tile = tile_of((uint)GROUP_ID % (down * across), down, across, 8);
    uint top = tile.x * BM;
    uint left = tile.y * BN;
    uint x = LOCAL_ID % ITEMS_ACROSS;
    uint y = LOCAL_ID / ITEMS_ACROSS % ITEMS_DOWN;
    uint squad = LOCAL_ID / (ITEMS_ACROSS * ITEMS_DOWN);
    uint first_k = split * split_slabs * BK;
    int k_left = min(split_slabs * BK, k - first_k);
    a += A_BY_K ? (index_t)top * k + first_k : (index_t)first_k * m + top;
    b += B_BY_K ? (index_t)left * k + first_k : (index_t)first_k * n + left;

    UNROLL for (uint i = 0; i < TM * TN; i++) sums[i / TN][i % TN] = 0;
    FETCH_SLAB();
    ROLLED while (k_left > -BK)
    {
        deposit(numbers, held_a, BM, A_BY_K);
        deposit(numbers + A_SIZE, held_b, BN, B_BY_K);
        barrier(CLK_LOCAL_MEM_FENCE);
        FETCH_SLAB();
        UNROLL for (uint turn = 0; turn < BK / 4 / SQUADS; turn++)
        {
            uint quad = turn * SQUADS + squad;
            sum_t part_a[TM][4], part_b[TN][4];
            UNROLL for (uint i = 0; i < TM / 4; i++)
                read_block(part_a + 4 * i, memory, BM, ITEMS_DOWN, y, i, quad, A_BY_K);
            UNROLL for (uint j = 0; j < TN / 4; j++) read_block(
                part_b + 4 * j, memory + A_SIZE / 4, BN, ITEMS_ACROSS, x, j, quad, B_BY_K);
            UNROLL for (uint step = 0; step < 4; step++)
            {
                UNROLL for (uint i = 0; i < TM * TN; i++) sums[i / TN][i % TN] = SUM_MULTIPLY_ADD(
                    part_a[i / TN][step], part_b[i % TN][step], sums[i / TN][i % TN]);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    /* Block by block, the squads' sums meet in local memory, and leave it in whole rows. */
    sum_t totals[HELD_SUMS];
    UNROLL for (uint block = 0; block < BLOCKS; block++)
    {
        UNROLL for (uint i = 0; i < 16; i++)
            numbers[(squad * BLOCK_ROWS + line_of(y, ITEMS_DOWN, i / 4, A_BY_K)) * BLOCK_COLUMNS +
                    line_of(x, ITEMS_ACROSS, i % 4, B_BY_K)] =
                sums[block / (TN / 4) * 4 + i / 4][block % (TN / 4) * 4 + i % 4];
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (uint i = 0; i < HELD_OF_BLOCK; i++)
        {
            local const sum_t *first = numbers + (i * GROUP + LOCAL_ID) % BLOCK_SIZE;
            sum_t total = *first;
            UNROLL for (uint other = 1; other < SQUADS; other++) total += first[other * BLOCK_SIZE];
            totals[block * HELD_OF_BLOCK + i] = total;
        }
        if (block < BLOCKS - 1)
            barrier(CLK_LOCAL_MEM_FENCE);
    }
    bool has_totals = LOCAL_ID < BLOCK_SIZE;
    if (!join_if_last(totals, has_totals, tile, split, LOCAL_ID, OUTPUT) || !has_totals)
        return;
    UNROLL for (uint i = 0; i < HELD_SUMS; i++)
    {
        uint block = i / HELD_OF_BLOCK;
        uint row = top + block / (TN / 4) * BLOCK_ROWS +
                   i % HELD_OF_BLOCK * (GROUP / BLOCK_COLUMNS) + LOCAL_ID / BLOCK_COLUMNS;
        uint column = left + block % (TN / 4) * BLOCK_COLUMNS + LOCAL_ID % BLOCK_COLUMNS;
        if (row < m && column < n)
            deliver(totals[i], split, (index_t)row * n + column, OUTPUT);
    }
}
