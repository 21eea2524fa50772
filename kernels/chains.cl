/* Peak arithmetic: twelve independent chains of x = x*a + b in registers, of the type TYPE. The
 * loop's body is DEPTH blocks of 16 steps, written out because some compilers do not unroll.
 *
 * The host passes a = -1, which the compiler cannot know. So two steps undo each other, and the
 * body's last step adds one more: x gains exactly 1 for each repeat. All values are small whole
 * numbers, and the outcome is exact in every type, or exact in its low bits (END_MASK). */

#if defined(cl_khr_fp16) && !defined(PTX)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#if defined(KIND_INTEGER) && defined(PTX)
/* NVIDIA multiplies narrow integers in 32-bit registers. The low bits are the same without cutting
 * off the high ones after each step, which its compiler would do. */
#undef TYPE
#define TYPE uint
#endif

#if defined(KIND_HALF) && defined(PTX)
/* NVIDIA has the instruction, but not the extension. */
typedef uint number;
#define NUMBER(lanes) pack_halves((int)((uint2)(lanes)).x, (int)((uint2)(lanes)).y)
#define WHOLE(x) convert_uint2(unpack_halves(x))
INLINE uint STEP(uint x, uint a, uint b)
{
    asm("fma.rn.f16x2 %0, %0, %1, %2;" : "+r"(x) : "r"(a), "r"(b));
    return x;
}
#else
typedef VECTOR(TYPE) number;
#define NUMBER(lanes) CONVERT(TYPE, REINTERPRET(int, (VECTOR(uint))(lanes)))
#ifdef KIND_LONG /* or the compiler would compute the low half alone */
#define WHOLE(x) (CONVERT(uint, x) + CONVERT(uint, (x) >> 32))
#else
#define WHOLE(x) CONVERT(uint, x)
#endif

INLINE number STEP(number x, number a, number b)
{
#if defined(KIND_FLOAT) || defined(KIND_HALF)
    return MULTIPLY_ADD(x, a, b);
#elif defined(KIND_MIXED) && defined(PTX)
    return fma(unpack_halves(pack_halves(x.x, x.y)), a, b);
#elif defined(KIND_MIXED)
    return MULTIPLY_ADD(CONVERT(float, CONVERT(half, x)), a, b);
#elif defined(KIND_INT24)
    return mad24(x, a, b);
#elif defined(KIND_DOT) && defined(PTX)
    asm("dp4a.s32.s32 %0, %0, %1, %2;" : "+r"(x) : "r"(a), "r"(b));
    return x;
#elif defined(KIND_DOT)
    return dot_4x8packed_ss_int(x, a) + b;
#else
    return x * a + b;
#endif
}
#endif

// clang-format off
#define EACH_CHAIN(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11)
#define START(k) number x##k = NUMBER(start + k + LANES);
#define ADVANCE(k) x##k = STEP(x##k, a, b);
#define FINISH(k) x##k = STEP(x##k, a, last_b);
#define COLLECT(k) sum += WHOLE(x##k);
#define THRICE(code) code code code
#define STEPS_15 THRICE(THRICE(EACH_CHAIN(ADVANCE))) THRICE(EACH_CHAIN(ADVANCE) EACH_CHAIN(ADVANCE))
#define BODY_1 STEPS_15 EACH_CHAIN(FINISH)
#define BODY_4 THRICE(STEPS_15 EACH_CHAIN(ADVANCE)) BODY_1
// clang-format on

KERNEL chains(uint first_group, global uint *out, uint key, uint repeats, uint factor, uint offset,
              uint zero)
{
    uint start = random_word(key, ITEM_ID, 0) & START_MASK;
    number a = NUMBER(factor);
    number b = NUMBER(offset);
    number last_b = NUMBER(offset + 1);
#ifdef KIND_LONG /* so that the compiler knows nothing of the high halves */
    a ^= (ulong)zero << 32;
    b ^= (ulong)zero << 32;
#endif
    EACH_CHAIN(START)
    ROLLED for (uint repeat = 0; repeat < repeats; repeat++)
    {
        JOIN(BODY_, DEPTH);
    }
    VECTOR(uint) sum = 0;
    EACH_CHAIN(COLLECT)
    out[ITEM_ID] = add_lanes(sum) & END_MASK;
}
