/* Hopper's tensor copy engine, and the barriers that it signals; after matrix_wgmma.cl. It moves a
 * box of a matrix between global and local memory in the layout that wgmma reads, fills what lies
 * past the matrix's edges with zeros, and stores nothing there. */

#define MAP_WORDS 32
#define GATHER_DEPTH 32 /* rows that a warp has under way */
#define LANE (LOCAL_ID % 32)
#define WARP (LOCAL_ID / 32 % 4) /* within its team */

#define SET_FIELD(map, field, value, ...)                                                          \
    asm volatile(SM90A_ONLY "tensormap.replace.tile." field " [%0], " value ";" ::"l"(map),        \
                 ##__VA_ARGS__                                                                     \
                 : "memory")
#define SET_WORD(map, field, value, ...)                                                           \
    SET_FIELD(map, field ".global.b1024.b32", value, ##__VA_ARGS__)

/* Writes the map by which the engine knows a matrix. Its rows are a multiple of 16 bytes long. A
 * box is 128 bytes wide. */
KERNEL gemm_map(uint first_group, global uint *maps, uint which, global const uchar *matrix,
                uint element_bytes, uint rows, uint columns, uint box_rows)
{
    global uint *map = maps + which * MAP_WORDS;
    if (LOCAL_ID)
        return;
    for (uint i = 0; i < MAP_WORDS; i++)
        map[i] = 0;
    SET_FIELD(map, "global_address.global.b1024.b64", "%1", "l"(matrix));
    SET_WORD(map, "rank", "1"); /* one less than the number of dimensions */
    SET_WORD(map, "box_dim", "0, %1", "r"(128 / element_bytes));
    SET_WORD(map, "box_dim", "1, %1", "r"(box_rows));
    SET_WORD(map, "global_dim", "0, %1", "r"(columns));
    SET_WORD(map, "global_dim", "1, %1", "r"(rows));
    SET_FIELD(map, "global_stride.global.b1024.b64", "0, %1", "l"((ulong)columns * element_bytes));
    SET_WORD(map, "element_stride", "0, 1");
    SET_WORD(map, "element_stride", "1, 1");
    if (element_bytes == 1)
        SET_WORD(map, "elemtype", "0");
    else if (element_bytes == 2)
        SET_WORD(map, "elemtype", "1");
    else
        SET_WORD(map, "elemtype", "2");
    SET_WORD(map, "interleave_layout", "0"); /* none */
    SET_WORD(map, "swizzle_mode", "3");      /* within 128 bytes */
    SET_WORD(map, "fill_mode", "0");         /* zeros */
    asm volatile(SM90A_ONLY "fence.proxy.tensormap::generic.release.gpu;" ::: "memory");
}

/* A work-item does this before it first uses a map. */
INLINE void acquire_map(global const uint *map)
{
    asm volatile(SM90A_ONLY "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map)
                 : "memory");
}

/* The box's bytes count towards what the barrier expects. */
INLINE void load_box(uint to, global const uint *map, uint row, uint column, uint barrier)
{
    asm volatile(SM90A_ONLY
                 "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];" ::"r"(to),
                 "l"(map), "r"(column), "r"(row), "r"(barrier)
                 : "memory");
}

/* The same by a whole team with ordinary loads, from a matrix whose rows the engine cannot read
 * because they are no multiple of 16 bytes. A warp moves every fourth row, as 32 words. All of
 * those rows begin at the same place within a word. */
INLINE void gather_box(local uchar *to, global const operand_t *matrix, uint rows, uint columns,
                       uint row, uint column, uint box_rows)
{
    uint per_word = 4 / OPERAND_BYTES;
    row += WARP;
    column += LANE * per_word;
    index_t at = (index_t)row * columns + column;
    global const uint *from = (global const uint *)matrix + at / per_word;
    uint skipped = at % per_word;
    uint wanted = column < columns ? min(columns - column, per_word) : 0;
    uint mask = (1UL << 8 * OPERAND_BYTES * wanted) - 1;
    int low_rows = wanted ? (int)(rows - row) : 0;
    int high_rows = per_word > 1 && skipped + wanted > per_word ? low_rows : 0;
    UNROLL for (int first = 0; first < box_rows; first += 4 * GATHER_DEPTH)
    {
        uint2 words[GATHER_DEPTH];
        int count = min((int)box_rows - first, 4 * GATHER_DEPTH) / 4;
        UNROLL for (int i = 0; i < GATHER_DEPTH; i++) if (i < count)
        {
            words[i].x = first + 4 * i < low_rows ? from[0] : 0;
            words[i].y = first + 4 * i < high_rows ? from[1] : 0;
            from += columns * OPERAND_BYTES;
        }
        UNROLL for (int i = 0; i < GATHER_DEPTH; i++) if (i < count) *
            (local uint *)(to + (first + 4 * i + WARP) * 128 +
                           (LANE * 4 ^ (i % 2 * 4 + WARP) * 16)) =
            (uint)(as_ulong(words[i]) >> 8 * OPERAND_BYTES * skipped) & mask;
    }
}

INLINE void store_box(uint from, global const uint *map, uint row, uint column)
{
    asm volatile(
        SM90A_ONLY
        "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%1, {%2, %3}], [%0];" ::"r"(from),
        "l"(map), "r"(column), "r"(row)
        : "memory");
}

/* Stores go in batches. The wait ends when all but `pending` have been read from local memory. */
#define COMMIT_STORES() asm volatile(SM90A_ONLY "cp.async.bulk.commit_group;" ::: "memory")
#define AWAIT_STORES(pending)                                                                      \
    asm volatile(SM90A_ONLY "cp.async.bulk.wait_group.read " #pending ";" ::: "memory")

/* A barrier is 8 bytes of local memory. Its phase changes after so many arrivals. */
INLINE void barrier_init(uint barrier, uint arrivals)
{
    asm volatile(SM90A_ONLY "mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals)
                 : "memory");
}

INLINE void barrier_arrive(uint barrier)
{
    asm volatile(SM90A_ONLY "mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

INLINE void barrier_arrive_and_expect(uint barrier, uint bytes)
{
    asm volatile(SM90A_ONLY "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier),
                 "r"(bytes)
                 : "memory");
}

/* A card that loses a signal must give a wrong result, and not hang. The limit is in tries, which
 * take far longer than any copy, and not in time, which also passes while other programs run. */
#define PATIENCE (1U << 24)

/* Waits for the end of an even or an odd phase. Once a wait has run out, *patience is 1, and later
 * ones try only once. */
INLINE void barrier_await(uint barrier, uint parity, uint *patience)
{
    asm volatile(SM90A_ONLY
                 "{.reg .pred done, again; .reg .u32 tries; mov.u32 tries, %0; "
                 "TRY: mbarrier.try_wait.parity.shared::cta.b64 done, [%1], %2; @done bra DONE; "
                 "sub.u32 tries, tries, 1; setp.ne.u32 again, tries, 0; @again bra TRY; "
                 "mov.u32 %0, 1; DONE:}"
                 : "+r"(*patience)
                 : "r"(barrier), "r"(parity)
                 : "memory");
}

/* A barrier for the 128 work-items of one team. Number 0 is the whole group's. */
INLINE void team_barrier(uint team)
{
    asm volatile("bar.sync %0, 128;" ::"r"(team + 1) : "memory");
}
