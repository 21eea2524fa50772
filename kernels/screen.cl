/* The screen's kernels. Every work-group does the same work: in each turn, each work-item adds the
 * result of each row of the table to that row's signature. At the end, the warps add their
 * signatures up in the group's record. So one turn of one warp leaves the results themselves.
 *
 * No address or loop count depends on a result, so a defect spoils data and nothing else. */

#define WORDS_U32 1
#define WORDS_F32 1
#define WORDS_F16X2 1
#define WORDS_BF16X2 1
#define WORDS_E4M3X2 1
#define WORDS_U64 2
#define WORDS_U32X2 2
#define WORDS_F64 2
#define WORDS_F16X4 2
#define WORDS_U32X4 4
#define WORDS_F64X2 4
#define WORDS_F32X4 4
#define WORDS_F16X8 4

#define TYPE_1 uint
#define TYPE_2 uint2
#define TYPE_4 uint4
#define BITS_1 as_uint
#define BITS_2 as_uint2
#define BITS_4 as_uint4

INLINE void hand_in_1(global uint *slot, uint signature)
{
    atomic_add(slot, signature);
}

INLINE void hand_in_2(global uint *slot, uint2 signature)
{
    hand_in_1(slot, signature.x);
    hand_in_1(slot + LANE_COUNT, signature.y);
}

INLINE void hand_in_4(global uint *slot, uint4 signature)
{
    hand_in_2(slot, signature.lo);
    hand_in_2(slot + 2 * LANE_COUNT, signature.hi);
}

// clang-format off
/* The device treats all rows alike: by what ROW means at each of the expansions below. */
#define WHOLE(kind, feature, format, device, host) ROW(kind, IF_##feature, WORDS_##format, device)
#define REAL(kind, feature, format, device, host) ROW(kind, IF_##feature, WORDS_##format, device)
#define NEAR(kind, feature, format, device, host, error)                                           \
    ROW(kind, IF_##feature, WORDS_##format, device)
#define VOTED(kind, feature, format, device) ROW(kind, IF_##feature, WORDS_##format, device)
#define CLEAN VOTED
#define FAMILY_ROWS(name, rarity, cost) ROWS_##name

/* Where each signature starts in its kernel's records, counted in sets of lanes. */
#define ROW(kind, when, words, device) SLOT_##kind, LAST_##kind = SLOT_##kind - 1 when(+ words),
enum { FAMILIES_arithmetic(FAMILY_ROWS) ARITHMETIC_SLOTS };
enum { FAMILIES_registers(FAMILY_ROWS) REGISTERS_SLOTS };
enum { FAMILIES_local(FAMILY_ROWS) LOCAL_SLOTS };
enum { FAMILIES_cache(FAMILY_ROWS) CACHE_SLOTS };
#undef ROW

/* A family's signatures. The first member is for a family of which the device has no row. */
#define ROW(kind, when, words, device) when(JOIN(TYPE_, words) kind;)
#define DEFINE_SIGNATURES(name, rarity, cost) struct name##_signatures { uint unused; ROWS_##name };
FAMILIES(DEFINE_SIGNATURES)
#undef ROW

/* One turn of a family. The rows of one kernel use only some of these parameters. */
#define ROW(kind, when, words, device)                                                             \
    when(sums->kind = SIGN(sums->kind, JOIN(BITS_, words)(device));)
#define DEFINE_TURN(name, rarity, cost)                                                            \
    INLINE void name##_turn(struct name##_signatures *sums, uint key, uint turn,                   \
                            volatile local uint *local_cell, volatile global uint *global_cell,    \
                            local const uint4 *quads, global const uint *cached)                   \
    {                                                                                              \
        uint item = LOCAL_ID;                                                                      \
        struct operands in = operands_at(key, item, turn);                                         \
        local const uint *words = (local const uint *)quads;                                       \
        uint index = local_index(item, turn, GROUP, LOCAL_STEPS, LOCAL_WORDS);                     \
        ROWS_##name                                                                                \
    }
FAMILIES(DEFINE_TURN)
#undef ROW

#define ROW(kind, when, words, device)                                                             \
    when(JOIN(hand_in_, words)(mine + SLOT_##kind * LANE_COUNT, sums->kind);)
#define DEFINE_HAND_IN(name, rarity, cost)                                                         \
    INLINE void name##_hand_in(const struct name##_signatures *sums, global uint *record,          \
                               uint warp)                                                          \
    {                                                                                              \
        global uint *mine = record + RECORD_SIGNATURES + LOCAL_ID % LANE_COUNT;                    \
        if (warp == ALL_WARPS || warp == LOCAL_ID / LANE_COUNT) {                                  \
            ROWS_##name                                                                            \
        }                                                                                          \
    }
FAMILIES(DEFINE_HAND_IN)
#undef ROW

#define FEATURE_BIT(name) IF_##name(| 1U << FEATURE_##name)
#define COUNT_FAMILY(name, rarity, cost) + 1
enum {
    DEVICE_FEATURES = 0 FEATURES(FEATURE_BIT),
    ARITHMETIC_FAMILIES = 0 FAMILIES_arithmetic(COUNT_FAMILY),
};

/* `families` has a bit for each that is to run, and only `warp` hands in its signatures. */
#define PARAMETERS                                                                                 \
    uint first_group, global uint *records, global uint *cells, global const uint *cached,         \
    uint launch, uint key, uint first_turn, uint turns, uint families, uint warp

#define RUN_FAMILY(name, rarity, cost)                                                             \
    if (chosen >> FAMILY_##name & 1) {                                                             \
        struct name##_signatures sums = {0};                                                       \
        uint end = first_turn + ((turns + (1U << rarity) - 1) >> rarity);                          \
        ROLLED for (uint turn = first_turn; turn < end; turn++)                                    \
            name##_turn(&sums, key, turn, local_cell, global_cell, quads, cached);                 \
        name##_hand_in(&sums, record, warp);                                                       \
    }
// clang-format on

INLINE global uint *start_record(global uint *records, uint slots, uint launch, uint group)
{
#ifdef SM90A
    /* Of the two builds for sm_90a, the first is thrown away. An exit that only it sees spares it
     * from assembling the kernel. */
    asm volatile("{ \n//sm_90a bra stay;\n exit;\n stay:\n }");
#endif
    uint words = RECORD_SIGNATURES + slots * LANE_COUNT;
    global uint *record = records + (uint)get_group_id(0) * words;
    ROLLED for (uint i = RECORD_SIGNATURES + LOCAL_ID; i < words; i += group) record[i] = 0;
    if (LOCAL_ID == 0) {
        record[RECORD_LAUNCH] = launch;
        record[RECORD_UNIT] = unit_id();
        record[RECORD_FEATURES] = DEVICE_FEATURES;
        record[RECORD_NANOSECONDS] = 0;
    }
    return record;
}

/* Each 128 work-items start at another family, so that all of a unit's pipelines work at once. */
TEAM_ATTRIBUTE KERNEL screen_arithmetic(PARAMETERS)
{
    local uint local_cells[GROUP];
    global uint *record = start_record(records, ARITHMETIC_SLOTS, launch, GROUP);
#ifdef SM90A
    local uint4 quads[TILE_SHAPES * TILES * TILE_WORDS / 4] __attribute__((aligned(128)));
    write_tiles((local uint *)quads, key);
#else
    local const uint4 *quads = 0;
#endif
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    volatile local uint *local_cell = local_cells + LOCAL_ID;
    volatile global uint *global_cell = cells + get_global_id(0);
    uint start_ns = unit_nanoseconds();
    uint family = LOCAL_ID / 128 * ARITHMETIC_FAMILIES / 8;
    ROLLED for (uint i = 0; i < ARITHMETIC_FAMILIES; i++)
    {
        uint chosen = families & 1U << family;
        FAMILIES_arithmetic(RUN_FAMILY);
        family = family + 1 < ARITHMETIC_FAMILIES ? family + 1 : 0;
    }
    if (LOCAL_ID % LANE_COUNT == 0)
        atomic_max(record + RECORD_NANOSECONDS, unit_nanoseconds() - start_ns);
}

kernel __attribute__((reqd_work_group_size(REGISTER_GROUP, 1, 1))) void screen_registers(PARAMETERS)
{
    global uint *record = start_record(records, REGISTERS_SLOTS, launch, REGISTER_GROUP);
    barrier(CLK_GLOBAL_MEM_FENCE);
    volatile local uint *local_cell = 0;
    volatile global uint *global_cell = 0;
    local const uint4 *quads = 0;
    uint chosen = families;
    FAMILIES_registers(RUN_FAMILY);
}

KERNEL screen_local(PARAMETERS)
{
    local uint4 quads[LOCAL_WORDS / 4];
    global uint *record = start_record(records, LOCAL_SLOTS, launch, GROUP);
    barrier(CLK_GLOBAL_MEM_FENCE);
    struct local_memory_signatures sums = {0};
    uint end = first_turn + turns;
    ROLLED for (uint sweep = first_turn / LOCAL_STEPS; sweep * LOCAL_STEPS < end; sweep++)
    {
        for (uint i = LOCAL_ID; i < LOCAL_WORDS; i += GROUP)
            ((local uint *)quads)[i] = memory_word(key, sweep, i);
        barrier(CLK_LOCAL_MEM_FENCE);
        ROLLED for (uint turn = sweep * LOCAL_STEPS; turn < (sweep + 1) * LOCAL_STEPS; turn++)
        {
            if (turn >= first_turn && turn < end)
                local_memory_turn(&sums, key, turn, 0, 0, quads, cached);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    local_memory_hand_in(&sums, record, warp);
}

KERNEL screen_cache(PARAMETERS)
{
    global uint *record = start_record(records, CACHE_SLOTS, launch, GROUP);
    barrier(CLK_GLOBAL_MEM_FENCE);
    volatile local uint *local_cell = 0;
    volatile global uint *global_cell = 0;
    local const uint4 *quads = 0;
    uint chosen = families;
    FAMILIES_cache(RUN_FAMILY);
}

/* Writes what screen_cache reads. */
KERNEL screen_fill(uint first_group, global uint2 *cached, uint key)
{
    for (uint pair = get_global_id(0); pair < CACHE_WORDS / 2; pair += get_global_size(0))
        cached[pair] = memory_pair(key, 2 * pair);
}
