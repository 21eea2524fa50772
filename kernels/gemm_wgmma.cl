/* D = alpha op(A) op(B) + beta C by Hopper's wgmma, after gemm_copy_engine.cl.
 *
 * A group stays on its compute unit and makes tile after tile. Its first team loads slabs of 128
 * bytes of k into a ring of stages: by the copy engine, or with X_GATHERED or Y_GATHERED by itself.
 * Each other team multiplies 64 lines of X by WGMMA_N lines of Y. X_BY_K and Y_BY_K say whether an
 * operand's neighbours in memory differ in k.
 *
 * X is A, and Y is B. But wgmma reads operands of one or four bytes only along k, which is not how
 * B is usually stored. Then the two are SWAPPED: X is B, and is turned on its way through
 * registers. */

#define X_LINES (SWAPPED ? BN : BM)
#define TEAMS (X_LINES / 64)
#define X_BYTES (X_LINES * 128)
#define Y_BYTES (WGMMA_N * 128)
#define STAGE_BYTES (X_BYTES + Y_BYTES)
#define GATHERS (X_GATHERED || Y_GATHERED)

/* A team's sums leave through two buffers, a chunk at a time: as results, which the copy engine
 * stores, or else as they are. */
#define CHUNK_BYTES 8192
#define STAGED_BYTES (STORES_BOXES ? RESULT_BYTES : 4)
#define CHUNK_ROWS (SWAPPED ? 128 / STAGED_BYTES : 64)
#define CHUNK_COLUMNS (SWAPPED ? 64 : 128 / STAGED_BYTES)
#define CHUNK_PAIRS (CHUNK_BYTES / TEAM / 2 / STAGED_BYTES)

/* The maps are of X, Y and D, and then of X and Y for a tile that their last line cuts short. */
#define Y_MAP MAP_WORDS
#define D_MAP (2 * MAP_WORDS)
#define SHORT_MAP (3 * MAP_WORDS)

#define CHUNKS_AT (STAGES * STAGE_BYTES)
#define BARRIERS_AT (CHUNKS_AT + TEAMS * 2 * CHUNK_BYTES)

/* A team's position in the ring. Each stage has two barriers: it is full, and it is empty. */
struct ring {
    uint base;
    uint stage;
    uint lap;
    uint patience;
};
#define FULL(ring, stage) ((ring)->base + BARRIERS_AT + 16 * (stage))
#define EMPTY(ring, stage) (FULL(ring, stage) + 8)

INLINE void advance(struct ring *ring)
{
    ring->lap ^= ring->stage == STAGES - 1;
    ring->stage = ring->stage == STAGES - 1 ? 0 : ring->stage + 1;
}

/* One tile of D, over one split of k. */
struct task {
    uint top;
    uint left;
    uint split;
    uint first_slab;
    uint slabs;
};

INLINE struct task task_of(uint number, uint m, uint n, uint slabs, uint split_slabs)
{
    uint down = (m + BM - 1) / BM;
    uint across = (n + BN - 1) / BN;
    uint2 tile = tile_of(number % (down * across), down, across, 2048 / BM);
    struct task task;
    task.top = tile.x * BM;
    task.left = tile.y * BN;
    task.split = number / (down * across);
    task.first_slab = task.split * split_slabs;
    task.slabs = min(split_slabs, slabs - task.first_slab);
    return task;
}

/* An operand has so many lines, and so many values of k. */
struct operand {
    global const operand_t *matrix;
    global const uint *map;
    uint lines;
    uint k;
};

/* Along k an operand's slab is one box. Otherwise it is a box for every BK lines. The engine takes
 * four times as long to make up zeros as to copy, so boxes past the last line are cut short or left
 * out. What the stage holds in their place only reaches sums that are not stored. */
INLINE uint boxed_lines(struct operand from, uint line, uint lines, bool by_k)
{
    uint inside = min(from.lines - line, lines);
    return by_k ? inside : (inside + BK - 1) / BK * BK;
}

INLINE void acquire_maps(struct operand from, uint lines, bool by_k)
{
    if (!by_k || from.lines >= lines)
        acquire_map(from.map);
    if (by_k && from.lines % lines)
        acquire_map(from.map + SHORT_MAP);
}

INLINE void load_slab(local uchar *to, struct operand from, uint line, uint lines, uint k,
                      bool by_k, bool is_gathered, uint full)
{
    uint boxed = boxed_lines(from, line, lines, by_k);
    global const uint *map = from.map + (by_k && boxed < lines ? SHORT_MAP : 0);
    UNROLL for (uint i = 0; i < lines; i += by_k ? lines : BK)
    {
        uint row = by_k ? line : k;
        uint column = by_k ? k : line + i;
        if (is_gathered)
            gather_box(to + i * 128, from.matrix, by_k ? from.lines : from.k,
                       by_k ? from.k : from.lines, row, column, by_k ? lines : BK);
        else if (LOCAL_ID == 0 && i < boxed)
            load_box((uint)to + i * 128, map, row, column, full);
    }
}

INLINE void load_task(struct ring *ring, local uchar *memory, struct operand x, struct operand y,
                      struct task task)
{
    uint x_line = SWAPPED ? task.left : task.top;
    uint y_line = SWAPPED ? task.top : task.left;
    uint boxed = (X_GATHERED ? 0 : boxed_lines(x, x_line, X_LINES, X_BY_K)) +
                 (Y_GATHERED ? 0 : boxed_lines(y, y_line, WGMMA_N, Y_BY_K));
    ROLLED for (uint slab = task.first_slab; slab < task.first_slab + task.slabs; slab++)
    {
        local uchar *to = memory + ring->stage * STAGE_BYTES;
        uint full = FULL(ring, ring->stage);
        barrier_await(EMPTY(ring, ring->stage), ring->lap ^ 1, &ring->patience);
        if (LOCAL_ID == 0)
            barrier_arrive_and_expect(full, boxed * 128);
        load_slab(to, x, x_line, X_LINES, slab * BK, X_BY_K, X_GATHERED, full);
        load_slab(to + X_BYTES, y, y_line, WGMMA_N, slab * BK, Y_BY_K, Y_GATHERED, full);
        if (GATHERS) {
            PUBLISH_LOCAL();
            barrier_arrive(full);
        }
        advance(ring);
    }
}

#if SWAPPED && OPERAND_BYTES == 4
/* A work-item's two lines of X are neighbours. This is the first, among its team's 64; the order
 * spreads a warp's reads over the banks. */
#define OWN_LINE                                                                                   \
    (WARP / 2 * 32 + LANE / 8 % 2 * 16 + WARP % 2 * 8 + LANE / 16 * 4 + LANE / 4 % 2 * 2)

INLINE void read_x(uint *x, uint stage, uint team, uint step)
{
    uint place =
        (team * 2 + OWN_LINE / 32) * 4096 + LANE % 4 * 128 + (OWN_LINE % 32 * 4 ^ LANE % 4 * 16);
    asm volatile("ld.shared.v2.b32 {%0,%1}, [%2];"
                 : "=r"(x[0]), "=r"(x[1])
                 : "r"(stage + place + step * 1024));
    asm volatile("ld.shared.v2.b32 {%0,%1}, [%2];"
                 : "=r"(x[2]), "=r"(x[3])
                 : "r"(stage + (place ^ 64) + step * 1024 + 512));
}
#elif SWAPPED
#define OWN_LINE (WARP * 16 + LANE / 4 * 2)

/* ldmatrix turns pairs of bytes, so a word holds two values of k for both lines, and two words are
 * sorted into one for each line. Half of the lanes get theirs in the other order, to spread the
 * rows that are read at once over the banks. */
INLINE void read_x(uint *x, uint stage, uint team, uint step)
{
    uint k = LANE / 16 * 16 + LANE % 8 / 2 * 4 + (LANE / 8 ^ LANE / 4) % 2 * 2 + LANE % 2;
    uint place = k * 128 + ((team * 4 + WARP) ^ k % 8) * 16;
    uint words[4];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(stage + place + step * 4096));
    uint order = LANE % 4 < 2 ? 0x6420 : 0x2064;
    UNROLL for (uint i = 0; i < 4; i++) asm("prmt.b32 %0, %1, %2, %3;" : "=r"(x[i]) :
                                            "r"(words[i / 2 * 2]), "r"(words[i / 2 * 2 + 1]),
                                            "r"(order + i % 2 * 0x1111));
}
#endif

/* A stage is handed back once a later batch has begun and its own are done. */
INLINE void multiply_task(sum_t *sums, struct ring *ring, uint team, uint slabs)
{
    uint last_stage = 0;
    UNROLL for (uint i = 0; i < TEAM_SUMS; i++) sums[i] = 0;
    ROLLED for (uint slab = 0; slab < slabs; slab++)
    {
        uint stage = ring->base + ring->stage * STAGE_BYTES;
        ulong y = wgmma_operand(stage + X_BYTES);
        barrier_await(FULL(ring, ring->stage), ring->lap, &ring->patience);
#if SWAPPED
        uint x[4][4];
        UNROLL for (uint step = 0; step < 4; step++)
        {
            read_x(x[step], stage, team, step);
            WGMMA_FENCE(sums);
            WGMMA_HELD(sums, x[step], y + step * 2);
            WGMMA_COMMIT();
            WGMMA_AWAIT_ALL_BUT_LAST();
            if (step == 0 && slab && LANE == 0)
                barrier_arrive(EMPTY(ring, last_stage));
        }
#else
        ulong x = wgmma_operand(stage + team * 64 * 128);
        WGMMA_FENCE(sums);
        /* A descriptor counts in pieces of 16 bytes. A step is 32 bytes along k, or else 16 rows.
         */
        UNROLL for (uint step = 0; step < 4; step++)
            WGMMA(sums, x + step * (X_BY_K ? 2 : 128), y + step * (Y_BY_K ? 2 : 128));
        WGMMA_COMMIT();
        WGMMA_AWAIT_ALL_BUT_LAST();
        if (slab && LANE == 0)
            barrier_arrive(EMPTY(ring, last_stage));
#endif
        last_stage = ring->stage;
        advance(ring);
    }
    WGMMA_AWAIT_ALL(sums);
    if (LANE == 0)
        barrier_arrive(EMPTY(ring, last_stage));
}

/* A chunk is one or two boxes, side by side. */
INLINE uint place_in_chunk(uint row, uint column)
{
    uint byte = column * STAGED_BYTES;
    return (byte / 128 * CHUNK_ROWS + row) * 128 + (byte % 128 ^ row % 8 * 16);
}

/* A work-item's sums come in pairs that are neighbours in a row of D. */
INLINE void stage_chunk(local uchar *chunk, const sum_t *sums, sum_t alpha)
{
    UNROLL for (uint i = 0; i < CHUNK_PAIRS; i++)
    {
#if SWAPPED
        JOIN(SUM_TYPE, 2)
        pair = (JOIN(SUM_TYPE, 2))(sums[i / 2 * 4 + i % 2], sums[i / 2 * 4 + i % 2 + 2]);
        uint place = place_in_chunk(LANE % 4 * 2 + i % 2, OWN_LINE) + i / 2 * 8 * 128;
#else
        JOIN(SUM_TYPE, 2) pair = (JOIN(SUM_TYPE, 2))(sums[2 * i], sums[2 * i + 1]);
        uint place =
            place_in_chunk(WARP * 16 + LANE / 4, i / 2 * 8 + LANE % 4 * 2) + i % 2 * 8 * 128;
#endif
        if (STORES_BOXES)
            pair *= alpha;
#if STAGED_BYTES == 2
        *(local uint *)(chunk + place) = round_pair(pair.x, pair.y);
#else
        *(local JOIN(SUM_TYPE, 2) *)(chunk + place) = pair;
#endif
    }
}

/* `abreast` groups run at once, and share out the next `turns` times as many tasks. */
KERNEL gemm_wgmma(uint first_group, global const uint *maps, global const operand_t *x,
                  global const operand_t *y, uint k, uint split_slabs, uint tasks, uint abreast,
                  uint turns, OUTPUT_PARAMS)
{
    SKIP_FIRST_BUILD();
    local uint4 memory[BARRIERS_AT / 16 + STAGES] __attribute__((aligned(1024)));
    struct ring ring = {(uint)memory, 0, 0, PATIENCE};
    uint first = (uint)GROUP_ID / abreast * turns * abreast + (uint)GROUP_ID % abreast;
    uint end = min(first + turns * abreast, tasks);
    uint slabs = (k + BK - 1) / BK;
    bool leads = LOCAL_ID % TEAM == 0;
    if (LOCAL_ID < STAGES) {
        barrier_init(FULL(&ring, LOCAL_ID), GATHERS ? 1 + TEAM : 1);
        barrier_init(EMPTY(&ring, LOCAL_ID), 4 * TEAMS);
        PUBLISH_LOCAL();
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (LOCAL_ID < TEAM) {
        if (!GATHERS && !leads)
            return;
        struct operand from_x = {x, maps, SWAPPED ? n : m, k};
        struct operand from_y = {y, maps + Y_MAP, SWAPPED ? m : n, k};
        if (leads && !X_GATHERED)
            acquire_maps(from_x, X_LINES, X_BY_K);
        if (leads && !Y_GATHERED)
            acquire_maps(from_y, WGMMA_N, Y_BY_K);
        ROLLED for (uint number = first; number < end; number += abreast)
            load_task(&ring, (local uchar *)memory, from_x, from_y,
                      task_of(number, m, n, slabs, split_slabs));
        return;
    }

    uint team = LOCAL_ID / TEAM - 1;
    uint buffer = 2 * team;
    if (STORES_BOXES && leads)
        acquire_map(maps + D_MAP);
    ROLLED for (uint number = first; number < end; number += abreast)
    {
        struct task task = task_of(number, m, n, slabs, split_slabs);
        sum_t sums[TEAM_SUMS];
        multiply_task(sums, &ring, team, task.slabs);
        bool is_inside = SWAPPED ? task.left + team * 64 < n : task.top + team * 64 + WARP * 16 < m;
        if (!join_if_last(sums, is_inside, (uint2)(task.top / BM, task.left / BN), task.split,
                          LOCAL_ID - TEAM, OUTPUT))
            continue;
        UNROLL for (uint i = 0; i < TEAM_SUMS / 2 / CHUNK_PAIRS; i++)
        {
            local uchar *chunk = (local uchar *)memory + CHUNKS_AT + buffer * CHUNK_BYTES;
            uint top = task.top + (SWAPPED ? i * CHUNK_ROWS : team * 64);
            uint left = task.left + (SWAPPED ? team * 64 : i * CHUNK_COLUMNS);
            buffer ^= 1;
#if STORES_BOXES
            if (leads)
                AWAIT_STORES(1);
            team_barrier(team);
            stage_chunk(chunk, sums + 2 * i * CHUNK_PAIRS, alpha);
            PUBLISH_LOCAL();
            team_barrier(team);
            if (leads) {
                UNROLL for (uint column = 0; column < CHUNK_COLUMNS; column += 128 / STAGED_BYTES)
                    store_box((uint)chunk + place_in_chunk(0, column), maps + D_MAP, top,
                              left + column);
                COMMIT_STORES();
            }
#else
            stage_chunk(chunk, sums + 2 * i * CHUNK_PAIRS, alpha);
            team_barrier(team);
            uint column = LOCAL_ID % CHUNK_COLUMNS;
            uint rows = top < m && left + column < n ? min(m - top, (uint)CHUNK_ROWS) : 0;
            _Pragma("unroll 4") for (uint row = LOCAL_ID % TEAM / CHUNK_COLUMNS; row < rows;
                                     row += TEAM / CHUNK_COLUMNS)
                deliver(*(local sum_t *)(chunk + place_in_chunk(row, column)), task.split,
                        (index_t)(top + row) * n + left + column, OUTPUT);
#endif
        }
    }
    if (STORES_BOXES && leads)
        AWAIT_STORES(0);
}
