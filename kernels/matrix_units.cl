/* One instruction of each vendor's matrix units, for the precision of matrix_numbers.cl.
 *
 * A team of TEAM work-items runs MULTIPLY(d, a, b), which adds a product to the sums d. Each of
 * them holds A_WORDS and B_WORDS words of the operands, and TEAM_SUMS sums. Only LANES_APART of
 * them hold different operands; the others must repeat those. The host defines one of the UNIT_
 * names. */

#if OPERAND_FORMAT == FORMAT_F16
#define PTX_TYPES "f32.f16.f16"
#define PTX_K "k16"
#elif OPERAND_FORMAT == FORMAT_BF16
#define PTX_TYPES "f32.bf16.bf16"
#define PTX_K "k16"
#elif OPERAND_FORMAT == FORMAT_TF32
#define PTX_TYPES "f32.tf32.tf32"
#define PTX_K "k8"
#elif OPERAND_FORMAT == FORMAT_E4M3
#define PTX_TYPES "f32.e4m3.e4m3"
#define PTX_K "k32"
#elif OPERAND_FORMAT == FORMAT_S8
#define PTX_TYPES "s32.s8.s8"
#define PTX_K "k32"
#endif

#if SUM_FORMAT == FORMAT_S32
#define PTX_SUM ".s32"
#define SUM_REGISTER "+r"
#else
#define PTX_SUM ".f32"
#define SUM_REGISTER "+f"
#endif

/* An array of words as a vector. */
#define WORDS_2(w) ((uint2)((w)[0], (w)[1]))
#define WORDS_4(w) ((uint4)(WORDS_2(w), WORDS_2((w) + 2)))
#define WORDS_8(w) ((uint8)(WORDS_4(w), WORDS_4((w) + 4)))

#if defined(UNIT_MMA) /* NVIDIA's mma: 16 x 8 sums, over 32 bytes of k */
#define TEAM 32
#define A_WORDS 4
#define B_WORDS 2
#define TEAM_SUMS 4
typedef sum4_t team_sums;
#if OPERAND_FORMAT != FORMAT_F64
#define MULTIPLY(d, a, b)                                                                          \
    {                                                                                              \
        sum_t d0 = (d).s0, d1 = (d).s1, d2 = (d).s2, d3 = (d).s3;                                  \
        asm volatile("mma.sync.aligned.m16n8" PTX_K ".row.col." PTX_TYPES PTX_SUM                  \
                     " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"                      \
                     : SUM_REGISTER(d0), SUM_REGISTER(d1), SUM_REGISTER(d2), SUM_REGISTER(d3)      \
                     : "r"((a)[0]), "r"((a)[1]), "r"((a)[2]), "r"((a)[3]), "r"((b)[0]),            \
                       "r"((b)[1]));                                                               \
        (d) = (sum4_t)(d0, d1, d2, d3);                                                            \
    }
#else
#if COMPUTE_CAPABILITY >= 90
#define MMA_DOUBLES                                                                                \
    "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, "              \
    "{%0,%1,%2,%3};"
#else
#define MMA_DOUBLES                                                                                \
    "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%4}, {%6}, {%0,%1};"                \
    "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2,%3}, {%5}, {%6}, {%2,%3};"
#endif
#define MULTIPLY(d, a, b)                                                                          \
    {                                                                                              \
        sum_t d0 = (d).s0, d1 = (d).s1, d2 = (d).s2, d3 = (d).s3;                                  \
        asm volatile(MMA_DOUBLES                                                                   \
                     : "+d"(d0), "+d"(d1), "+d"(d2), "+d"(d3)                                      \
                     : "d"(as_double(WORDS_2(a))), "d"(as_double(WORDS_2((a) + 2))),               \
                       "d"(as_double(WORDS_2(b))));                                                \
        (d) = (sum4_t)(d0, d1, d2, d3);                                                            \
    }
#endif

#elif defined(UNIT_MFMA) /* AMD's gfx942: 16 x 16 sums, over 32 bytes of k */
#define TEAM 64
#define A_WORDS 2
#define B_WORDS 2
#define TEAM_SUMS 4
typedef sum4_t team_sums;
#define MFMA(name, type, d, a, b)                                                                  \
    __builtin_amdgcn_mfma_##name(as_##type(WORDS_2(a)), as_##type(WORDS_2(b)), d, 0, 0, 0)
#if OPERAND_FORMAT == FORMAT_F16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define MULTIPLY(d, a, b) (d) = MFMA(f32_16x16x16f16, half4, d, a, b)
#elif OPERAND_FORMAT == FORMAT_BF16
#define MULTIPLY(d, a, b) (d) = MFMA(f32_16x16x16bf16_1k, short4, d, a, b)
#elif OPERAND_FORMAT == FORMAT_TF32
#define MULTIPLY(d, a, b) (d) = MFMA(f32_16x16x8_xf32, float2, d, a, b)
#elif OPERAND_FORMAT == FORMAT_E4M3
#define MULTIPLY(d, a, b) (d) = MFMA(f32_16x16x32_fp8_fp8, long, d, a, b)
#elif OPERAND_FORMAT == FORMAT_S8
#define MULTIPLY(d, a, b) (d) = as_uint4(MFMA(i32_16x16x32_i8, long, as_int4(d), a, b))
#else
#define MULTIPLY(d, a, b) (d) = MFMA(f64_16x16x4f64, double, d, a, b)
#endif

#elif defined(UNIT_WMMA) /* AMD's gfx11, in waves of 32: 16 x 16 sums, over 16 values of k */
#define TEAM 32
#define LANES_APART 16
#define A_WORDS (4 * OPERAND_BYTES)
#define B_WORDS (4 * OPERAND_BYTES)
#define TEAM_SUMS 8
typedef JOIN(SUM_TYPE, 8) team_sums;
#define WMMA(name, type, d, a, b)                                                                  \
    __builtin_amdgcn_wmma_f32_16x16x16_##name##_w32(as_##type(WORDS_8(a)), as_##type(WORDS_8(b)), d)
#if OPERAND_FORMAT == FORMAT_F16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define MULTIPLY(d, a, b) (d) = WMMA(f16, half16, d, a, b)
#elif OPERAND_FORMAT == FORMAT_BF16
#define MULTIPLY(d, a, b) (d) = WMMA(bf16, short16, d, a, b)
#else
#define MULTIPLY(d, a, b)                                                                          \
    (d) = as_uint8(__builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(                                     \
        true, as_int4(WORDS_4(a)), true, as_int4(WORDS_4(b)), as_int8(d), false))
#endif

#elif defined(UNIT_XMX8) || defined(UNIT_XMX16) /* Intel's: 8 x TEAM sums, over 32 bytes of k */
#ifdef UNIT_XMX8
#define TEAM 8
#define A_WORDS 8
#define XMX_A_TYPE int8
#define XMX_A(a) as_int8(WORDS_8(a))
#else
#define TEAM 16
#define A_WORDS 4
#define XMX_A_TYPE short8
#define XMX_A(a) as_short8(WORDS_4(a))
#endif
#define B_WORDS 8
#define TEAM_SUMS 8
#define TEAM_ATTRIBUTE __attribute__((intel_reqd_sub_group_size(TEAM)))
typedef JOIN(SUM_TYPE, 8) team_sums;
/* Declared here, since older compilers have the functions but leave them out of their header. */
#define XMX_DECLARE(name, type) type __attribute__((overloadable)) name(XMX_A_TYPE, int8, type)
XMX_DECLARE(intel_sub_group_f16_f16_matrix_mad_k16, float8);
XMX_DECLARE(intel_sub_group_bf16_bf16_matrix_mad_k16, float8);
XMX_DECLARE(intel_sub_group_i8_i8_matrix_mad_k32, int8);
#define XMX(name, d, a, b) intel_sub_group_##name(XMX_A(a), as_int8(WORDS_8(b)), d)
#if OPERAND_FORMAT == FORMAT_F16
#define MULTIPLY(d, a, b) (d) = XMX(f16_f16_matrix_mad_k16, d, a, b)
#elif OPERAND_FORMAT == FORMAT_BF16
#define MULTIPLY(d, a, b) (d) = XMX(bf16_bf16_matrix_mad_k16, d, a, b)
#else
#define MULTIPLY(d, a, b) (d) = as_uint8(XMX(i8_i8_matrix_mad_k32, as_int8(d), a, b))
#endif
#endif

#ifndef LANES_APART
#define LANES_APART TEAM
#endif
#ifndef TEAM_ATTRIBUTE
#define TEAM_ATTRIBUTE
#endif
