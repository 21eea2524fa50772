/* Random inputs as a function of their position, compiled both as C and as OpenCL C. The device
 * fills its buffers with it, and the host recomputes any element without keeping a copy. */
#ifndef KERNELS_RANDOM_H
#define KERNELS_RANDOM_H

#ifdef __OPENCL_VERSION__
#define SHARED
#else
#define SHARED static inline
#endif

/* What an unwritten output holds: a NaN in every floating-point format. */
#define POISON 0xffffffffU

/* How far into its twin an output starts when it is computed again. A fault at one offset of every
 * buffer then strikes two different values. It is a whole number of the widest vectors. */
#define TWIN_SHIFT_WORDS 96U

enum fill {
    FILL_POISON,
    FILL_RAMP,
    FILL_WORDS,
    FILL_F16,
    FILL_F32,
    FILL_F64,
};

/* The position is given as its low and high 32 bits, since some devices have no wider integer. */
#define DEFINE_RANDOM(name, type)                                                                  \
    SHARED type name(unsigned key, type low, unsigned high)                                        \
    {                                                                                              \
        type x = (low ^ key) * 0x9e3779b1U + high * 0x85ebca6bU + key;                             \
        x = (x ^ x >> 16) * 0x7feb352dU;                                                           \
        x = (x ^ x >> 15) * 0x846ca68bU;                                                           \
        return x ^ x >> 16;                                                                        \
    }
DEFINE_RANDOM(random_word, unsigned)

/* Words that step by a random odd number. They toggle every bit line, and yet the sum over any
 * range has a closed form, so the host can check gigabytes in no time. */
SHARED unsigned ramp_word(unsigned key, unsigned position)
{
    return position * (key | 1U) + ~key;
}

/* A value in [low, low + range), exact in the fill's format where low and range are small powers
 * of two or zero; so the host and the device agree on it to the last bit. */
SHARED float random_real(unsigned word, unsigned fill, float low, float range)
{
    unsigned steps = word >> 9 & (fill == FILL_F16 ? 0x7fe000U : 0x7fffffU);
    return low + (float)steps * (range / 8388608.0F);
}

#endif
