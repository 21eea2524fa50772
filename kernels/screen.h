/* What the screen's kernels and the host's reference share: the layout of a record, and operands as
 * functions of their place. It is compiled both as C and as OpenCL C, after random.h. */
#ifndef KERNELS_SCREEN_H
#define KERNELS_SCREEN_H

#ifdef __OPENCL_VERSION__
/* Without `inline`, each function would be compiled a second time, to stand by itself. */
#undef INLINE
#define INLINE inline __attribute__((always_inline))
#else
#define INLINE static inline
#define UNROLL
#define ROLLED
#endif

/* Each work-group leaves a record: these words, then each word of each signature, lane by lane. */
enum {
    RECORD_LAUNCH,      /* the launch's number, which shows that the group ran */
    RECORD_UNIT,        /* the hardware's id of the compute unit, or NO_UNIT */
    RECORD_FEATURES,    /* a bit for each feature that the kernels were compiled with */
    RECORD_NANOSECONDS, /* how long the group took, or 0 */
    RECORD_SIGNATURES,
};

#define NO_UNIT 0xffffffffU
/* A warp is the work-items that make up one set of lanes. */
#define ALL_WARPS 0xffffffffU

/* The low bits of a key are flags. */
enum {
    KEY_INVERSE = 1,  /* memory holds the inverse of what it does without this flag */
    KEY_ANY_BITS = 2, /* real operands are any bits at all: denormals, infinities and NaNs too */
    KEY_FLAGS = 3,
};

enum {
    MAX_REGISTERS = 240,
    REGISTER_ROUNDS = 32,
    TILES = 16, /* the matrices B of one type that wgmma reads in turn */
};

/* Oclgrind cannot run what its compiler makes of the two shifts. */
#if defined(__OPENCL_VERSION__) && !CAPABILITY
#define ROTATE(words, bits) rotate(words, (__typeof__(words))(bits))
#else
#define ROTATE(words, bits) ((words) << (bits) | (words) >> (32 - (bits)))
#endif

/* Adds a result to a signature. Rotating keeps two errors in one bit from cancelling. */
#define SIGN(signature, result) (ROTATE(signature, 5) + (result))

/* The random words of one work-item in one turn. */
struct operands {
    unsigned a, b, c, d, e, f;
    unsigned any_bits; /* all ones with KEY_ANY_BITS, or else 0 */
};

INLINE struct operands operands_at(unsigned key, unsigned item, unsigned turn)
{
    unsigned start = random_word(key, item, 0);
    unsigned count = start + turn * 0x9e3779b9U;
    struct operands in;
    in.a = (count ^ count >> 16) * 0x7feb352dU;
    /* The low bits of these follow from those of `a`, but in another way in each work-item. */
    in.b = in.a * 0x846ca68bU + start;
    in.c = in.a * 0x85ebca6bU + ROTATE(start, 16);
    in.d = in.a * 0xc2b2ae35U + ROTATE(start, 8);
    in.e = in.b * 0x27d4eb2fU + ROTATE(start, 8);
    in.f = in.d * 0x165667b1U + ROTATE(start, 16);
    in.any_bits = key & KEY_ANY_BITS ? ~0U : 0U;
    return in;
}

/* Real operands, from a word of the operands `in`. The sign and the fraction are random, and the
 * exponent lies in a range that toggles all of its bits, yet keeps results normal and finite. */
#define SHAPE(word, kept, added) (((word) & ((kept) | in.any_bits)) + (added))
#define SINGLE(word) as_float(SHAPE(word, 0x9fffffffU, 0x30000000U))       /* 2^-31 to 2^33 */
#define SMALL_SINGLE(word) as_float(SHAPE(word, 0x87ffffffU, 0x3a800000U)) /* 2^-10 to 2^6 */
#define LARGE_SINGLE(word) as_float(SHAPE(word, 0x8fffffffU, 0x3f000000U)) /* 2^-1 to 2^31 */
#define DOUBLE_OF(high, low) join_double(SHAPE(high, 0x87ffffffU, 0x3c000000U), low) /* to 2^65 */
#define LARGE_DOUBLE(high, low) join_double(SHAPE(high, 0x81ffffffU, 0x3fe00000U), low)
/* These stay words, of one, two or four numbers. */
#define HALVES(word) SHAPE(word, 0xbfffbfffU, 0x18001800U)       /* 2^-9 to 2^7 */
#define SMALL_HALVES(word) SHAPE(word, 0x9fff9fffU, 0x28002800U) /* 2^-5 to 2^3 */
#define BFLOATS(word) SHAPE(word, 0x87ff87ffU, 0x3b803b80U)      /* 2^-8 to 2^8 */
/* A pair of them is also a float of that range, and with its low 13 bits ignored, a tf32. */
#define ADDEND(word) as_float(BFLOATS(word))
#define QUARTERS(word) ((word) & ~((word) >> 1 & 0x20202020U)) /* finite in both fp8 formats */

/* Whole operands. A divisor has any length, and is never 0 or -1. */
#define DIVISOR(word, length) ((word) >> 1 >> ((length) % 32U) | 1U)
#define LONG_OF(high, low) ((ulong)(high) << 32 | (low))

/* What a word of memory holds. Local memory is written anew in each sweep. */
INLINE unsigned memory_word(unsigned key, unsigned sweep, unsigned index)
{
    unsigned word = index * 0x9e3779b1U + (sweep * 0x85ebca6bU + (key | KEY_FLAGS));
    return ((word ^ word >> 15) * 0x7feb352dU) ^ (key & KEY_INVERSE ? ~0U : 0U);
}

/* The word of local memory that a work-item reads. A sweep is `steps` turns, a power of two, in
 * which the group reads every word, and each work-item reads what another one wrote. */
INLINE unsigned local_index(unsigned item, unsigned turn, unsigned group, unsigned steps,
                            unsigned words)
{
    unsigned index = turn % steps * group + (item ^ turn / steps * 37U % group);
    return index < words ? index : index - words;
}

/* A word in a random line of a window of 256 KiB, which moves on every 512 turns. */
INLINE unsigned l1_index(unsigned item, unsigned turn, unsigned words)
{
    unsigned line = (turn * 0x9e3779b1U + item / 32U * 0x85ebca6bU) >> 21;
    return (turn / 512U * 65536U + line * 32U + (item ^ turn) % 32U) % words;
}

/* The first of two words, in one sweep over all of them. */
INLINE unsigned l2_index(unsigned item, unsigned turn, unsigned group, unsigned words)
{
    return (turn * group + item) * 2U % words;
}

/* Keeps `count` words alive at once and stirs them. Each round makes a signature of them all, and
 * leaves its steps in their place, so a wrong bit in any of them changes what is returned. */
INLINE unsigned stir_registers(unsigned seed, unsigned count)
{
#ifdef __OPENCL_VERSION__
    count = REGISTERS; /* a constant, as the loop is unrolled before the function is inlined */
#endif
    unsigned words[MAX_REGISTERS] = {0};
    unsigned signature = seed;
    ROLLED for (unsigned round = 0; round < REGISTER_ROUNDS; round++)
    {
        UNROLL for (unsigned i = 0; i < count; i++)
        {
            signature = SIGN(signature, words[i]);
#if defined(CAPABILITY) && CAPABILITY
            asm("" : "+r"(signature)); /* or NVIDIA's compiler spends long on the whole chain */
#endif
            words[i] = signature;
        }
    }
    return signature;
}

#endif
