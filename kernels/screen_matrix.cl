/* One product on the matrix units of AMD or Intel, in each type. Where a lane has eight words of
 * sums, the upper four are added to the lower four. */

#ifdef XMX_LANES
#define TEAM_ATTRIBUTE __attribute__((intel_reqd_sub_group_size(XMX_LANES)))
#else
#define TEAM_ATTRIBUTE
#endif

#if defined(UNIT_MFMA) || defined(UNIT_WMMA) || defined(XMX_LANES)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

INLINE struct operands team_operands(uint key, uint item, uint turn)
{
#ifdef UNIT_WMMA
    item &= ~16U; /* the upper half of a wave must repeat the operands of the lower */
#endif
    return operands_at(key, item, turn);
}

#define A_WORDS ((uint8)(in.a, in.b, in.c, in.d, in.e, in.f, in.a + in.f, in.b + in.e))
#define B_WORDS (A_WORDS.s76543210 * 0x2545f491U)
#define FLOAT_ADDENDS as_float8(BFLOATS(A_WORDS))

INLINE uint4 add_halves(uint8 sums)
{
    return sums.lo + sums.hi;
}
#endif

#if defined(UNIT_MFMA)
#define MFMA(name, type, a, b, addends)                                                            \
    __builtin_amdgcn_mfma_##name(as_##type((a).s01), as_##type((b).s45), addends, 0, 0, 0)

INLINE uint4 multiply_fp16(struct operands in)
{
    uint8 words = HALVES(A_WORDS);
    return as_uint4(MFMA(f32_16x16x16f16, half4, words, words, FLOAT_ADDENDS.lo));
}

INLINE uint4 multiply_bf16(struct operands in)
{
    uint8 words = BFLOATS(A_WORDS);
    return as_uint4(MFMA(f32_16x16x16bf16_1k, short4, words, words, FLOAT_ADDENDS.lo));
}

INLINE uint4 multiply_int8(struct operands in)
{
    return as_uint4(MFMA(i32_16x16x32_i8, long, A_WORDS, A_WORDS, as_int4(A_WORDS.lo)));
}

INLINE float4 multiply_tf32(struct operands in)
{
    uint8 words = BFLOATS(A_WORDS);
    return MFMA(f32_16x16x8_xf32, float2, words, words, FLOAT_ADDENDS.lo);
}

/* AMD's fp8 has its NaN where others have minus zero. */
INLINE float4 multiply_fp8(struct operands in)
{
    uint8 words = A_WORDS | (~A_WORDS >> 1 & 0x01010101U);
    return MFMA(f32_16x16x32_fp8_fp8, long, words, words, FLOAT_ADDENDS.lo);
}

INLINE uint4 multiply_fp64(struct operands in)
{
    double4 addends = (double4)(DA, DB, DC, DL);
    return add_halves(as_uint8(__builtin_amdgcn_mfma_f64_16x16x4f64(DA, DC, addends, 0, 0, 0)));
}

#elif defined(UNIT_WMMA)
INLINE uint4 multiply_fp16(struct operands in)
{
    return add_halves(as_uint8(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32(
        as_half16(HALVES(A_WORDS)), as_half16(HALVES(B_WORDS)), FLOAT_ADDENDS)));
}

INLINE uint4 multiply_bf16(struct operands in)
{
    return add_halves(as_uint8(__builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(
        as_short16(BFLOATS(A_WORDS)), as_short16(BFLOATS(B_WORDS)), FLOAT_ADDENDS)));
}

INLINE uint4 multiply_int8(struct operands in)
{
    return add_halves(as_uint8(__builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(
        true, as_int4(A_WORDS.lo), true, as_int4(B_WORDS.lo), as_int8(A_WORDS), false)));
}

#elif defined(XMX_LANES)
#if XMX_LANES == 8
#define XMX_A_TYPE int8
#define XMX_A(words) as_int8(words)
#else
#define XMX_A_TYPE short8
#define XMX_A(words) as_short8((words).lo)
#endif
/* Older compilers have these functions, but leave them out of their header. */
#define XMX_DECLARE(name, type) type __attribute__((overloadable)) name(XMX_A_TYPE, int8, type)
XMX_DECLARE(intel_sub_group_f16_f16_matrix_mad_k16, float8);
XMX_DECLARE(intel_sub_group_bf16_bf16_matrix_mad_k16, float8);
XMX_DECLARE(intel_sub_group_i8_i8_matrix_mad_k32, int8);

INLINE uint4 multiply_fp16(struct operands in)
{
    return add_halves(as_uint8(intel_sub_group_f16_f16_matrix_mad_k16(
        XMX_A(HALVES(A_WORDS)), as_int8(HALVES(B_WORDS)), FLOAT_ADDENDS)));
}

INLINE uint4 multiply_bf16(struct operands in)
{
    return add_halves(as_uint8(intel_sub_group_bf16_bf16_matrix_mad_k16(
        XMX_A(BFLOATS(A_WORDS)), as_int8(BFLOATS(B_WORDS)), FLOAT_ADDENDS)));
}

INLINE uint4 multiply_int8(struct operands in)
{
    return add_halves(as_uint8(
        intel_sub_group_i8_i8_matrix_mad_k32(XMX_A(A_WORDS), as_int8(B_WORDS), as_int8(A_WORDS))));
}
#endif
