/* One precision's numbers in a kernel, after matrix_formats.h. The host's table (precision.c) names
 * three formats, as in -DOPERANDS=E4M3 -DSUMS=F32 -DRESULTS=BF16. */

#define OPERAND_FORMAT JOIN(FORMAT_, OPERANDS)
#define SUM_FORMAT JOIN(FORMAT_, SUMS)
#define RESULT_FORMAT JOIN(FORMAT_, RESULTS)

/* Integer sums are unsigned, so that they wrap around as they do in the matrix units. */
#define TYPE_F32 float
#define TYPE_F64 double
#define TYPE_F16 ushort
#define TYPE_BF16 ushort
#define TYPE_TF32 float
#define TYPE_E4M3 uchar
#define TYPE_S8 uchar
#define TYPE_S32 uint
#define SUM_TYPE JOIN(TYPE_, SUMS)
typedef JOIN(TYPE_, OPERANDS) operand_t;
typedef JOIN(TYPE_, RESULTS) result_t;
typedef SUM_TYPE sum_t;
typedef JOIN(SUM_TYPE, 4) sum4_t;

#if SUM_FORMAT == FORMAT_S32
#define SUM_MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#else
#define SUM_MULTIPLY_ADD MULTIPLY_ADD
#endif

INLINE operand_t random_operand(uint word)
{
#if OPERAND_FORMAT == FORMAT_F64
    return format_random_double(word);
#elif OPERAND_BYTES == 4
    return as_float(format_random(OPERAND_FORMAT, word));
#else
    return format_random(OPERAND_FORMAT, word);
#endif
}

INLINE result_t random_result(uint word)
{
#if RESULT_FORMAT == FORMAT_F64
    return format_random_double(word);
#elif RESULT_FORMAT == FORMAT_F32
    return as_float(format_random(RESULT_FORMAT, word));
#else
    return format_random(RESULT_FORMAT, word);
#endif
}

INLINE sum_t operand_value(operand_t operand)
{
#if OPERAND_FORMAT == FORMAT_S8
    return as_char(operand);
#elif OPERAND_FORMAT == FORMAT_F16 && defined(PTX)
    return unpack_halves(operand).x;
#elif OPERAND_FORMAT == FORMAT_BF16
    return as_float((uint)operand << 16);
#elif OPERAND_BYTES < 4
    return format_value(OPERAND_FORMAT, operand);
#else
    return operand;
#endif
}

INLINE sum_t result_value(result_t result)
{
#if RESULT_BYTES == 2
    return format_value(RESULT_FORMAT, result);
#else
    return result;
#endif
}

#if RESULT_BYTES == 2
/* Two sums as the halves of one word, the first in its low bits. */
INLINE uint round_pair(float low, float high)
{
    uint pair;
#if !defined(PTX)
    pair = format_bits(RESULT_FORMAT, low) | format_bits(RESULT_FORMAT, high) << 16;
#elif RESULT_FORMAT == FORMAT_F16
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(low), "f"(high));
#else
    asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(low), "f"(high));
#endif
    return pair;
}
#define ROUND_RESULT(sum) ((result_t)round_pair(sum, 0))
#else
#define ROUND_RESULT(sum) (sum)
#endif
