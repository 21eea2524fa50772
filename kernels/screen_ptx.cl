/* The instructions of NVIDIA's that OpenCL C cannot reach. */
#if CAPABILITY
// clang-format off

/* One instruction, named by its operands: R is a word and F is a float. */
#define PTX_R(name, a) ({ uint r; asm(name " %0, %1;" : "=r"(r) : "r"(a)); r; })
#define PTX_RR(name, a, b) ({ uint r; asm(name " %0, %1, %2;" : "=r"(r) : "r"(a), "r"(b)); r; })
#define PTX_RRR(name, a, b, c)                                                                     \
    ({ uint r; asm(name " %0, %1, %2, %3;" : "=r"(r) : "r"(a), "r"(b), "r"(c)); r; })
#define PTX_F(name, a) ({ float r; asm(name " %0, %1;" : "=f"(r) : "f"(a)); r; })
#define PTX_FF(name, a, b) ({ float r; asm(name " %0, %1, %2;" : "=f"(r) : "f"(a), "f"(b)); r; })
#define PTX_FFF(name, a, b, c)                                                                     \
    ({ float r; asm(name " %0, %1, %2, %3;" : "=f"(r) : "f"(a), "f"(b), "f"(c)); r; })
#define PTX_PACK(name, high, low)                                                                  \
    ({ uint r; asm(name " %0, %1, %2;" : "=r"(r) : "f"(high), "f"(low)); r; })

#define EXP2(x) PTX_F("ex2.approx.ftz.f32", x)
#define LOG2(x) PTX_F("lg2.approx.ftz.f32", x)
#define SIN(x) PTX_F("sin.approx.f32", x)
#define RSQRT(x) PTX_F("rsqrt.approx.ftz.f32", x)

#define SHUFFLE(mode, value, lane, limit)                                                          \
    ({ uint r;                                                                                     \
       asm volatile("shfl.sync." mode ".b32 %0, %1, %2, " #limit ", -1;"                           \
                    : "=r"(r) : "r"(value), "r"(lane));                                            \
       r; })

/* The product of the words a to d and the words e and f, added to four floats. */
#define MMA_F32(size, types, shape)                                                                \
    ({ float d0, d1, d2, d3;                                                                       \
       asm volatile("mma.sync.aligned." size ".row.col.f32." types ".f32 "                         \
                    "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%10,%11,%12,%13};"                    \
                    : "=f"(d0), "=f"(d1), "=f"(d2), "=f"(d3)                                       \
                    : "r"(shape(in.a)), "r"(shape(in.b)), "r"(shape(in.c)), "r"(shape(in.d)),      \
                      "r"(shape(in.e)), "r"(shape(in.f)),                                          \
                      "f"(ADDEND(in.a)), "f"(ADDEND(in.b)),                            \
                      "f"(ADDEND(in.c)), "f"(ADDEND(in.d)));                           \
       (float4)(d0, d1, d2, d3); })
// clang-format on

INLINE uint unit_id(void)
{
    uint id;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
    return id;
}

INLINE uint unit_nanoseconds(void)
{
    uint now;
    asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(now));
    return now;
}

INLINE uint ptx_majority(uint a, uint b, uint c)
{
    uint result;
    asm("lop3.b32 %0, %1, %2, %3, 0xe8;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
    return result;
}

INLINE uint ptx_insert(uint field, uint word)
{
    uint result;
    asm("bfi.b32 %0, %1, %2, 5, 19;" : "=r"(result) : "r"(field), "r"(word));
    return result;
}

INLINE float ptx_from_half(ushort bits)
{
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

INLINE uint ptx_ballot(uint word, uint limit)
{
    uint lanes;
    asm volatile("{ .reg .pred below;\n setp.lt.u32 below, %1, %2;\n"
                 "vote.sync.ballot.b32 %0, below, -1;\n }"
                 : "=r"(lanes)
                 : "r"(word), "r"(limit));
    return lanes;
}

/* The word if any lane's is below the limit, or else its inverse. */
INLINE uint ptx_any(uint word, uint limit)
{
    uint result;
    asm volatile("{ .reg .pred below;\n setp.lt.u32 below, %1, %2;\n"
                 "vote.sync.any.pred below, below, -1;\n selp.b32 %0, %1, %3, below;\n }"
                 : "=r"(result)
                 : "r"(word), "r"(limit), "r"(~word));
    return result;
}

INLINE uint ptx_atomic_add(volatile global uint *cell, float value)
{
    float old;
    asm volatile("atom.global.add.f32 %0, [%1], %2;"
                 : "=f"(old)
                 : "l"(cell), "f"(value)
                 : "memory");
    return as_uint(old);
}

INLINE uint ptx_load_read_only(global const uint *word)
{
    uint value;
    asm("ld.global.nc.u32 %0, [%1];" : "=r"(value) : "l"(word));
    return value;
}

INLINE uint2 load_past_l1(global const uint *words)
{
    uint first, second;
    asm("ld.global.cg.v2.u32 {%0,%1}, [%2];" : "=r"(first), "=r"(second) : "l"(words));
    return (uint2)(first, second);
}

#if CAPABILITY >= 70
INLINE uint ptx_match(uint word)
{
    uint lanes;
    asm volatile("match.any.sync.b32 %0, %1, -1;" : "=r"(lanes) : "r"(word));
    return lanes;
}

INLINE uint4 ptx_mma_m8n8k4(struct operands in)
{
    uint a, b, c, d;
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f16.f16.f16.f16 "
                 "{%0,%1,%2,%3}, {%4,%5}, {%6,%7}, {%4,%5,%6,%7};"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "r"(SMALL_HALVES(in.a)), "r"(SMALL_HALVES(in.b)), "r"(SMALL_HALVES(in.c)),
                   "r"(SMALL_HALVES(in.d)));
    return (uint4)(a, b, c, d);
}
#endif

#if CAPABILITY >= 75
INLINE uint ptx_load_matrix(local const uint *row)
{
    uint pair;
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
                 : "=r"(pair)
                 : "r"((uint)row)
                 : "memory");
    return pair;
}

INLINE uint2 ptx_mma_fp16_sums(struct operands in)
{
    uint upper, lower;
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%3}, {%4}, {%2,%3};"
                 : "=r"(upper), "=r"(lower)
                 : "r"(SMALL_HALVES(in.a)), "r"(SMALL_HALVES(in.b)), "r"(SMALL_HALVES(in.e)));
    return (uint2)(upper, lower);
}
#endif

#if CAPABILITY >= 80
INLINE uint ptx_reduce_add(uint word)
{
    uint sum;
    asm volatile("redux.sync.add.u32 %0, %1, -1;" : "=r"(sum) : "r"(word));
    return sum;
}

INLINE uint ptx_to_tf32(float value)
{
    uint bits;
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
    return bits;
}

INLINE uint4 ptx_mma_int8(struct operands in)
{
    uint a, b, c, d;
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
                 "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%4,%5,%6,%7};"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "r"(in.a), "r"(in.b), "r"(in.c), "r"(in.d), "r"(in.e), "r"(in.f));
    return (uint4)(a, b, c, d);
}

INLINE double2 ptx_mma_fp64(double a, double b, double c)
{
    double left, right;
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%4,%2};"
                 : "=d"(left), "=d"(right)
                 : "d"(a), "d"(b), "d"(c));
    return (double2)(left, right);
}
#endif

#if CAPABILITY >= 89
INLINE uint ptx_to_fp8(uint halves)
{
    ushort pair;
    asm("cvt.rn.satfinite.e4m3x2.f16x2 %0, %1;" : "=h"(pair) : "r"(halves));
    return pair;
}
#endif

#ifdef SM90A
/* wgmma reads B from local memory, which holds TILES of them for each shape of operand. A tile is
 * the words e and f of 32 lanes, as mma would have them in registers. */
enum {
    TILES_HALVES,
    TILES_BFLOATS,
    TILES_QUARTERS,
    TILES_BYTES,
    TILE_SHAPES,
    TILE_WORDS = 64,
};

INLINE void write_tiles(local uint *tiles, uint key)
{
    if (LOCAL_ID < TILES * TILE_WORDS) {
        struct operands in = operands_at(key, LOCAL_ID % 32, LOCAL_ID / TILE_WORDS);
        uint word = LOCAL_ID % TILE_WORDS < 32 ? in.e : in.f;
        local uint *mine = tiles + LOCAL_ID;
        mine[TILES_HALVES * TILES * TILE_WORDS] = HALVES(word);
        mine[TILES_BFLOATS * TILES * TILE_WORDS] = BFLOATS(word);
        mine[TILES_QUARTERS * TILES * TILE_WORDS] = QUARTERS(word);
        mine[TILES_BYTES * TILES * TILE_WORDS] = word;
    }
    asm volatile("//sm_90a fence.proxy.async.shared::cta;" ::: "memory");
}

/* The tile's address, and 128 bytes from one of its halves to the other, in units of 16 bytes. */
INLINE ulong tile_descriptor(local const uint *tiles, uint shape, uint turn)
{
    uint address = ((uint)tiles & 0x3ffff) / 16 + (shape * TILES + turn % TILES) * TILE_WORDS / 4;
    return 8UL << 32 | (8U << 16) + address;
}

// clang-format off
#define WGMMA_TEXT(type, options)                                                                  \
    "//sm_90a wgmma.fence.sync.aligned;\n"                                                         \
    "//sm_90a wgmma.mma_async.sync.aligned.m64n8" type " {%0,%1,%2,%3}, {%4,%5,%6,%7}, %8, 1"      \
    options ";\n"                                                                                  \
    "//sm_90a wgmma.commit_group.sync.aligned;\n"                                                  \
    "//sm_90a wgmma.wait_group.sync.aligned 0;"

#define WGMMA_F32(type, options, shape)                                                            \
    ({ float d0 = ADDEND(in.a), d1 = ADDEND(in.b);                                     \
       float d2 = ADDEND(in.c), d3 = ADDEND(in.d);                                     \
       asm volatile(WGMMA_TEXT(type, ", 1, 1" options)                                             \
                    : "+f"(d0), "+f"(d1), "+f"(d2), "+f"(d3)                                       \
                    : "r"(shape(in.a)), "r"(shape(in.b)), "r"(shape(in.c)), "r"(shape(in.d)),      \
                      "l"(tile_descriptor(words, TILES_##shape, turn))                             \
                    : "memory");                                                                   \
       (float4)(d0, d1, d2, d3); })
// clang-format on

INLINE uint4 ptx_wgmma_int8(struct operands in, local const uint *tiles, uint turn)
{
    /* The sums must not share registers with the factors, which are read while they are written. */
    uint a = ~in.a, b = ~in.b, c = ~in.c, d = ~in.d;
    asm volatile(WGMMA_TEXT("k32.s32.s8.s8", "")
                 : "+r"(a), "+r"(b), "+r"(c), "+r"(d)
                 : "r"(in.a), "r"(in.b), "r"(in.c), "r"(in.d),
                   "l"(tile_descriptor(tiles, TILES_BYTES, turn))
                 : "memory");
    return (uint4)(a, b, c, d);
}
#endif

#endif
