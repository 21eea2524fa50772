/* The formats of the numbers in matrices, compiled both as C and as OpenCL C, after random.h. They
 * are made with integer arithmetic, so the host and any device agree on an operand to the bit. */
#ifndef KERNELS_MATRIX_FORMATS_H
#define KERNELS_MATRIX_FORMATS_H

/* Macros, since kernels choose by them in the preprocessor. */
#define FORMAT_F32 0
#define FORMAT_F64 1
#define FORMAT_F16 2
#define FORMAT_BF16 3
#define FORMAT_TF32 4 /* a float whose low 13 bits are zero */
#define FORMAT_E4M3 5
#define FORMAT_S8 6
#define FORMAT_S32 7

union float_bits {
    float value;
    unsigned bits;
};

/* Rounds to the nearest float with fewer bits. What would be subnormal there becomes +0. */
SHARED unsigned narrow_float(float value, unsigned exponent_bits, unsigned fraction_bits)
{
    union float_bits wide;
    wide.value = value;
    unsigned dropped = 23 - fraction_bits;
    unsigned size = wide.bits & 0x7fffffffU;
    unsigned rounded = (size + (1U << (dropped - 1)) - 1 + (size >> dropped & 1)) >> dropped;
    unsigned bias_change = (128 - (1U << (exponent_bits - 1))) << fraction_bits;
    unsigned sign = wide.bits >> 31 << (exponent_bits + fraction_bits);
    return rounded < bias_change + (1U << fraction_bits) ? 0 : sign | (rounded - bias_change);
}

/* With fewer than 8 bits of exponent, an infinity or a NaN becomes a number beyond the range. */
SHARED float widen_float(unsigned bits, unsigned exponent_bits, unsigned fraction_bits)
{
    unsigned size_bits = exponent_bits + fraction_bits;
    unsigned size = bits & ((1U << size_bits) - 1);
    union float_bits unscaled;
    union float_bits scale;
    unscaled.bits = bits >> size_bits << 31 | size << (23 - fraction_bits);
    scale.bits = (255 - (1U << (exponent_bits - 1))) << 23;
    return unscaled.value * scale.value;
}

/* A value in any format but F64. The integer formats take one in [-1, 1), and hold 128 times it. */
SHARED unsigned format_bits(unsigned format, float value)
{
    union float_bits single;
    single.value = value;
    switch (format) {
    case FORMAT_F16:
        return narrow_float(value, 5, 10);
    case FORMAT_BF16:
        return narrow_float(value, 8, 7);
    case FORMAT_TF32:
        return narrow_float(value, 8, 10) << 13;
    case FORMAT_E4M3:
        return narrow_float(value, 4, 3);
    case FORMAT_S8:
        return (unsigned)(int)(value * 128) & 0xffU;
    case FORMAT_S32:
        return (unsigned)(int)(value * 128);
    default:
        return single.bits;
    }
}

/* What the bits of any format but F64 and S32 stand for. */
SHARED float format_value(unsigned format, unsigned bits)
{
    union float_bits single;
    single.bits = bits;
    switch (format) {
    case FORMAT_F16:
        return widen_float(bits, 5, 10);
    case FORMAT_BF16:
        return widen_float(bits, 8, 7);
    case FORMAT_E4M3:
        return widen_float(bits, 4, 3);
    case FORMAT_S8:
        return (float)((int)(bits ^ 0x80U) - 128);
    default:
        return single.value;
    }
}

/* Evenly spread over [-1, 1), and rounded to the format. */
SHARED unsigned format_random(unsigned format, unsigned word)
{
    return format_bits(format, random_real(word, FILL_F32, -1, 2));
}

#if !defined(__OPENCL_VERSION__) || defined(cl_khr_fp64)
/* The same for F64, where a second word fills the low bits. The sum is exact. */
SHARED double format_random_double(unsigned word)
{
    return (double)random_real(word, FILL_F32, -1, 2) + (random_word(1, word, 0) >> 2) * 0x1p-52;
}
#endif

#endif
