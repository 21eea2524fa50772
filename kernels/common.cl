/* The head of every program, after random.h. The harness defines GROUP, WIDTH and DEPTH from the
 * variant, PTX if it is one for NVIDIA, and WIDE where an index does not fit 31 bits.
 *
 * A long range is cut into short launches, so every kernel takes `uint first_group` first and
 * finds its place with GROUP_ID and ITEM_ID, never with get_group_id() or get_global_size(). */

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#ifdef WIDE
typedef ulong index_t;
#define HIGH(index) ((uint)((index) >> 32))
#else
typedef uint index_t;
#define HIGH(index) 0U
#endif

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define INLINE __attribute__((always_inline))
/* Kernels test their build options in ordinary conditions. */
#pragma clang diagnostic ignored "-Wconstant-logical-operand"
/* Unrolling is a hint, and a compiler that declines it need not say so. */
#pragma clang diagnostic ignored "-Wpass-failed"
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

#define LOCAL_ID (GROUP == 1 ? 0U : (uint)get_local_id(0))
#define GROUP_ID ((index_t)first_group + (uint)get_group_id(0))
#define ITEM_ID (GROUP_ID * GROUP + LOCAL_ID)

/* A kernel whose outputs are computed twice (plan_compute_again) takes `uint again`, which is 0 in
 * the timed passes and the number of its groups in the other. It finds its work by these ids, so
 * that another lane of another group does it the second time, and adds OUT_SHIFT words to the
 * address of each output. Both times run the same machine code, and so agree in every bit. */
#define WORK_GROUP_ID (!again ? GROUP_ID : GROUP_ID + 1 == again ? 0 : GROUP_ID + 1)
#define WORK_LOCAL_ID (again ? GROUP - 1U - LOCAL_ID : LOCAL_ID)
#define OUT_SHIFT (again ? TWIN_SHIFT_WORDS : 0U)

/* Such a kernel may give each work-item TURNS items of work, so that it has more loads in flight.
 */
#define EACH_TURN UNROLL for (uint turn = 0; turn < TURNS; turn++)
#define TURN_ITEM ((WORK_GROUP_ID * TURNS + turn) * GROUP + WORK_LOCAL_ID)

/* Copies floats from local memory, at most `most` of them, so that neighbouring work-items write
 * whole lines of the cache. `at` maps an index to its place in `stage`. `start` is from an aligned
 * `out`. */
#define COPY_OUT(out, start, count, most, stage, at)                                               \
    do {                                                                                           \
        UNROLL for (uint copied = 0; copied < (most) + 31; copied += GROUP)                        \
        {                                                                                          \
            uint index = copied + LOCAL_ID - (start) % 32;                                         \
            if (index < (count))                                                                   \
                (out)[(start) + index] = (stage)[at(index)];                                       \
        }                                                                                          \
    } while (0)

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

/* Vectors of WIDTH elements, which are plain scalars where WIDTH is 1. No kernel calls vload or
 * vstore: Mesa's Clover aborts on any built-in function that takes a pointer. */
#if WIDTH == 1
#define VECTOR(type) type
#else
#define VECTOR(type) JOIN(type, WIDTH)
#endif
#define CONVERT(type, value) JOIN(convert_, VECTOR(type))(value)
#define REINTERPRET(type, value) JOIN(as_, VECTOR(type))(value)

#define LANES_1 0U
#define LANES_2 (uint2)(0, 1)
#define LANES_4 (uint4)(0, 1, 2, 3)
#define LANES_8 (uint8)(LANES_4, LANES_4 + 4)
#define LANES_16 (uint16)(LANES_8, LANES_8 + 8)
#define LANES JOIN(LANES_, WIDTH)

#define FOLD_1(v, combine) (v)
#define FOLD_2(v, combine) combine((v).lo, (v).hi)
#define FOLD_4(v, combine) FOLD_2(combine((v).lo, (v).hi), combine)
#define FOLD_8(v, combine) FOLD_4(combine((v).lo, (v).hi), combine)
#define FOLD_16(v, combine) FOLD_8(combine((v).lo, (v).hi), combine)
#define FOLD_LANES JOIN(FOLD_, WIDTH)

/* Defines `type name(type, local type *)`, which combines a value from every work-item and gives
 * the outcome to the first. The scratch array has GROUP elements. */
#define DEFINE_GROUP_FOLD(name, type, combine)                                                     \
    INLINE type name(type value, local type *scratch)                                              \
    {                                                                                              \
        UNROLL for (uint reach = GROUP / 2; reach > 0; reach /= 2)                                 \
        {                                                                                          \
            if (LOCAL_ID >= reach && LOCAL_ID < 2 * reach)                                         \
                scratch[LOCAL_ID] = value;                                                         \
            barrier(CLK_LOCAL_MEM_FENCE);                                                          \
            if (LOCAL_ID < reach)                                                                  \
                value = combine(value, scratch[LOCAL_ID + reach]);                                 \
        }                                                                                          \
        return value;                                                                              \
    }

#define ADD(a, b) ((a) + (b))
INLINE uint add_lanes(VECTOR(uint) vector)
{
    return FOLD_LANES(vector, ADD);
}

DEFINE_GROUP_FOLD(add_group, uint, ADD)

/* Two floats as the halves of one word, the first in its low bits, and back. */
#ifdef PTX
INLINE uint pack_halves(float low, float high)
{
    uint pair;
    asm("{.reg .f16 a, b; cvt.rn.f16.f32 a, %1; cvt.rn.f16.f32 b, %2; mov.b32 %0, {a, b};}"
        : "=r"(pair)
        : "f"(low), "f"(high));
    return pair;
}

INLINE float2 unpack_halves(uint pair)
{
    float low, high;
    asm("{.reg .f16 a, b; mov.b32 {a, b}, %2; cvt.f32.f16 %0, a; cvt.f32.f16 %1, b;}"
        : "=f"(low), "=f"(high)
        : "r"(pair));
    return (float2)(low, high);
}

/* d += a b on the matrix units, for one warp: a is 16x16 and b is 16x8, in halves. */
#define MMA(d, a, b0, b1)                                                                          \
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "                              \
                 "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"                           \
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                                  \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))
#endif

#ifdef HAS_FMA
#define MULTIPLY_ADD fma
#else
#define MULTIPLY_ADD mad
#endif
