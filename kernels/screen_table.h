/* The one table of what the screen computes. The kernels (screen.cl) and the host's reference
 * (src/bench/screen/operations.c) each expand it with their own meaning of these rows:
 *
 *   WHOLE(kind, feature, format, on the device, on the host)         integers, defined to the bit
 *   REAL(kind, feature, format, on the device, on the host)          rounded to the nearest
 *   NEAR(kind, feature, format, on the device, on the host, error)   within that error
 *   VOTED(kind, feature, format, on the device)                      left to the device
 *   CLEAN(kind, feature, format, on the device)                      zero
 *
 * A row exists where the device has its feature (screen_device.cl). Both sides see the operands
 * `in`. The host gives one `element` of the result at a time, for the place `at`, and an error may
 * use its `value`. Defects are listed in this order, so what other rows are built from is first. */
#ifndef KERNELS_SCREEN_TABLE_H
#define KERNELS_SCREEN_TABLE_H
// clang-format off

#define FEATURES(X)                                                                                \
    X(ALWAYS) X(CL12) X(INT64) X(FMA) X(NO_FMA) X(FP16) X(FP64) X(EMBEDDED) X(SUB_GROUPS)          \
    X(NO_PTX) X(PTX61) X(PTX70) X(PTX70_ONLY) X(PTX75) X(PTX80) X(PTX89) X(FP8_MMA) X(WGMMA)       \
    X(OTHER_MATRIX) X(MFMA)

/* A family is one loop, whose rows share their operands: FAMILY(name, rarity, cost). It takes one
 * turn for every 2^rarity of its kernel, and one result takes the host about `cost` times as long
 * as a sum does. */
#define FAMILIES_arithmetic(FAMILY)                                                                \
    FAMILY(integer, 0, 1) FAMILY(bits, 0, 2) FAMILY(division, 1, 1) FAMILY(long_division, 4, 1)    \
    FAMILY(fp32, 0, 1) FAMILY(fp64, 0, 1) FAMILY(fp16, 0, 8) FAMILY(conversion, 0, 4)              \
    FAMILY(special, 0, 2) FAMILY(matrix, 0, 256) FAMILY(narrow_matrix, 0, 256)                     \
    FAMILY(wgmma, 0, 256) FAMILY(exchange, 0, 32) FAMILY(local_atomic, 1, 1)                       \
    FAMILY(global_atomic, 3, 1) FAMILY(uncommon, 2, 8)
#define FAMILIES_registers(FAMILY) FAMILY(register_file, 8, 1024)
#define FAMILIES_local(FAMILY) FAMILY(local_memory, 0, 4)
#define FAMILIES_cache(FAMILY) FAMILY(l1, 0, 2) FAMILY(l2, 0, 4)
#define FAMILIES(FAMILY)                                                                           \
    FAMILIES_arithmetic(FAMILY) FAMILIES_registers(FAMILY) FAMILIES_local(FAMILY)                  \
    FAMILIES_cache(FAMILY)

#define FEATURE_NAME(name) FEATURE_##name,
enum feature { FEATURES(FEATURE_NAME) FEATURE_COUNT };
#define FAMILY_NAME(name, rarity, cost) FAMILY_##name,
enum family { FAMILIES(FAMILY_NAME) FAMILY_COUNT };

/* For expressions that read the same in both languages. */
#define PLAIN_WHOLE(kind, feature, format, both) WHOLE(kind, feature, format, both, both)
#define PLAIN_REAL(kind, feature, format, both) REAL(kind, feature, format, both, both)

#define LA LONG_OF(in.a, in.b)
#define LB LONG_OF(in.c, in.d)
#define FA SINGLE(in.a)
#define FB SINGLE(in.b)
#define FC SINGLE(in.c)
#define FS SMALL_SINGLE(in.b)
#define FL LARGE_SINGLE(in.b)
#define DA DOUBLE_OF(in.a, in.b)
#define DB DOUBLE_OF(in.b, in.c)
#define DC DOUBLE_OF(in.c, in.a)
#define DL LARGE_DOUBLE(in.b, in.c)
#define HA HALVES(in.a)
#define HB HALVES(in.b)
#define HC HALVES(in.c)
#define HS SMALL_HALVES(in.c)
#define BA BFLOATS(in.a)
#define BB BFLOATS(in.b)
#define BC BFLOATS(in.c)

#define ROWS_integer                                                                               \
    PLAIN_WHOLE(int32_add, ALWAYS, U32, in.a + in.b)                                               \
    PLAIN_WHOLE(int32_subtract, ALWAYS, U32, in.a - in.c)                                          \
    PLAIN_WHOLE(int32_multiply, ALWAYS, U32, in.a * in.b)                                          \
    PLAIN_WHOLE(int32_multiply_add, ALWAYS, U32, in.b * in.c + in.a)                               \
    WHOLE(int32_multiply_high, ALWAYS, U32, mul_hi(in.a, in.c), (ulong)in.a * in.c >> 32)          \
    WHOLE(int32_multiply_high_signed, ALWAYS, U32, mul_hi((int)in.b, (int)in.d),                   \
          (int64_t)(int)in.b * (int)in.d >> 32)                                                    \
    WHOLE(int24_multiply, ALWAYS, U32, mul24(in.a >> 8, in.b >> 8), (in.a >> 8) * (in.b >> 8))     \
    WHOLE(int32_minimum, ALWAYS, U32, min(in.a, in.b), MIN(in.a, in.b))                            \
    WHOLE(int32_maximum, ALWAYS, U32, max((int)in.a, (int)in.c), MAX((int)in.a, (int)in.c))        \
    WHOLE(int32_absolute, ALWAYS, U32, abs((int)in.d | 1), abs((int)in.d | 1))                     \
    PLAIN_WHOLE(int32_compare, ALWAYS, U32, in.b < in.c ? in.a : in.d)                             \
    WHOLE(int32_difference, PTX61, U32, PTX_RRR("sad.u32", in.a, in.b, in.c),                      \
          MAX(in.a, in.b) - MIN(in.a, in.b) + in.c)                                                \
    PLAIN_WHOLE(int64_add, INT64, U64, LA + LB)                                                    \
    PLAIN_WHOLE(int64_multiply, INT64, U64, LA * LB)                                               \
    PLAIN_WHOLE(int64_multiply_wide, INT64, U64, (ulong)in.c * in.d)                               \
    WHOLE(int8_dot, PTX61, U32, PTX_RRR("dp4a.s32.s32", in.a, in.b, in.c),                         \
          in.c + dot_product(in.a, in.b, 8))                                                       \
    WHOLE(int16_dot, PTX61, U32, PTX_RRR("dp2a.lo.s32.s32", in.b, in.c, in.d),                     \
          in.d + dot_product(in.b, in.c, 16))                                                      \
    WHOLE(int8_dot_product, NO_PTX, U32, in.c + dot_bytes(in.a, in.b),                             \
          in.c + dot_product(in.a, in.b, 8))

#define ROWS_bits                                                                                  \
    PLAIN_WHOLE(bits_and, ALWAYS, U32, in.a & in.b)                                                \
    PLAIN_WHOLE(bits_or, ALWAYS, U32, in.a | in.c)                                                 \
    PLAIN_WHOLE(bits_xor, ALWAYS, U32, in.b ^ in.c)                                                \
    PLAIN_WHOLE(bits_shift_left, ALWAYS, U32, in.a << in.b % 32U)                                  \
    PLAIN_WHOLE(bits_shift_right, ALWAYS, U32, in.c >> in.b % 32U)                                 \
    PLAIN_WHOLE(bits_shift_signed, ALWAYS, U32, (int)in.a >> in.b % 32U)                           \
    PLAIN_WHOLE(bits_shift_long, INT64, U64, LA >> in.c % 64U)                                     \
    WHOLE(bits_rotate, ALWAYS, U32, rotate(in.a, in.c), LONG_OF(in.a, in.a) << in.c % 32U >> 32)   \
    WHOLE(bits_select, NO_PTX, U32, bitselect(in.a, in.b, in.c), (in.a & ~in.c) | (in.b & in.c))   \
    WHOLE(bits_count, CL12, U32, popcount(in.a), __builtin_popcount(in.a))                         \
    WHOLE(bits_leading_zeros, ALWAYS, U32, clz(in.c >> in.b % 32U),                                \
          __builtin_clzll(LONG_OF(in.c >> in.b % 32U, 1U << 31)))                                  \
    WHOLE(bits_majority, PTX61, U32, ptx_majority(in.a, in.b, in.c),                               \
          (in.a & in.b) | (in.a & in.c) | (in.b & in.c))                                           \
    WHOLE(bits_funnel_shift, PTX61, U32, PTX_RRR("shf.r.wrap.b32", in.b, in.a, in.c),              \
          LA >> in.c % 32U)                                                                        \
    WHOLE(bits_reverse, PTX61, U32, PTX_R("brev.b32", in.a), reverse_bits(in.a))                   \
    WHOLE(bits_permute, PTX61, U32, PTX_RRR("prmt.b32", in.b, in.a, in.c & 0x7777U),               \
          pick_bytes(LA, in.c))                                                                    \
    WHOLE(bits_extract, PTX61, U32, PTX_RRR("bfe.u32", in.a, in.b % 32U, 24U),                     \
          in.a >> in.b % 32U & 0xffffffU)                                                          \
    WHOLE(bits_insert, PTX61, U32, ptx_insert(in.a, in.c),                                         \
          (in.c & ~0xffffe0U) | (in.a << 5 & 0xffffe0U))

#define ROWS_division                                                                              \
    PLAIN_WHOLE(int32_divide, ALWAYS, U32, in.a / DIVISOR(in.b, in.a))                             \
    PLAIN_WHOLE(int32_remainder, ALWAYS, U32, in.c % DIVISOR(in.b, in.a))                          \
    PLAIN_WHOLE(int32_divide_signed, ALWAYS, U32, (int)in.a / (int)DIVISOR(in.b, in.a))            \
    PLAIN_WHOLE(int32_remainder_signed, ALWAYS, U32, (int)in.c % (int)DIVISOR(in.b, in.a))         \
    WHOLE(int64_multiply_high, INT64, U64, mul_hi(LA, LB), multiply_high(LA, LB))

#define ROWS_long_division                                                                         \
    PLAIN_WHOLE(int64_divide, INT64, U64, LA / (LB >> in.e % 64U | 1U))                            \
    PLAIN_WHOLE(int64_remainder, INT64, U64, LONG_OF(in.e, in.f) % (LB >> in.e % 64U | 1U))

/* OpenCL allows a division 2.5 units in the last place, a root 3, and an embedded device more. */
#define ROWS_fp32                                                                                  \
    PLAIN_REAL(fp32_add, ALWAYS, F32, FA + FB)                                                     \
    PLAIN_REAL(fp32_subtract, ALWAYS, F32, FA - FC)                                                \
    PLAIN_REAL(fp32_multiply, ALWAYS, F32, FA * FB)                                                \
    REAL(fp32_multiply_add, FMA, F32, fma(FB, FC, FA), fmaf(FB, FC, FA))                           \
    NEAR(fp32_mad, NO_FMA, F32, mad(FB, FC, FA), (double)FB * FC + FA,                             \
         0x1p-10 * (fabsf(FB * FC) + fabsf(FA)))                                                   \
    REAL(fp32_minimum, ALWAYS, F32, fmin(FA, FB), fminf(FA, FB))                                   \
    REAL(fp32_maximum, ALWAYS, F32, fmax(FA, FC), fmaxf(FA, FC))                                   \
    PLAIN_WHOLE(fp32_compare, ALWAYS, U32, FB < FC ? in.a : in.b)                                  \
    NEAR(fp32_divide, ALWAYS, F32, FA / FB, (double)FA / FB, RELATIVE(0x1p-20))                    \
    NEAR(fp32_root, ALWAYS, F32, sqrt(fabs(FA)), sqrt(fabsf(FA)), RELATIVE(0x1p-20))               \
    REAL(fp32_divide_rounded, PTX61, F32, PTX_FF("div.rn.f32", FC, FB), FC / FB)                   \
    REAL(fp32_root_rounded, PTX61, F32, PTX_F("sqrt.rn.f32", fabs(FC)), sqrtf(fabsf(FC)))

#define ROWS_fp64                                                                                  \
    PLAIN_REAL(fp64_add, FP64, F64, DA + DB)                                                       \
    PLAIN_REAL(fp64_subtract, FP64, F64, DA - DC)                                                  \
    PLAIN_REAL(fp64_multiply, FP64, F64, DA * DB)                                                  \
    PLAIN_REAL(fp64_multiply_add, FP64, F64, fma(DB, DC, DA))                                      \
    PLAIN_REAL(fp64_maximum, FP64, F64, fmax(DA, DC))                                              \
    PLAIN_WHOLE(fp64_compare, FP64, U32, DB < DC ? in.a : in.b)                                    \
    PLAIN_REAL(fp64_divide, FP64, F64, DA / DB)                                                    \
    PLAIN_REAL(fp64_root, FP64, F64, sqrt(fabs(DC)))

/* With cl_khr_fp16 a device may round halves towards zero. NVIDIA has no division or root for
 * them, and makes both from single precision. */
#define ROWS_fp16                                                                                  \
    REAL(fp16_add, PTX61, F16X2, PTX_RR("add.rn.f16x2", HA, HB), HALF(HA) + HALF(HB))              \
    REAL(fp16_subtract, PTX61, F16X2, PTX_RR("sub.rn.f16x2", HA, HC), HALF(HA) - HALF(HC))         \
    REAL(fp16_multiply, PTX61, F16X2, PTX_RR("mul.rn.f16x2", HA, HB), HALF(HA) * HALF(HB))         \
    REAL(fp16_multiply_add, PTX61, F16X2, PTX_RRR("fma.rn.f16x2", HB, HC, HA),                     \
         HALF(HB) * HALF(HC) + HALF(HA))                                                           \
    REAL(fp16_compare, PTX61, F16X2, PTX_RR("set.lt.f16x2.f16x2", HA, HB), HALF(HA) < HALF(HB))    \
    REAL(fp16_maximum, PTX80, F16X2, PTX_RR("max.f16x2", HA, HC), fmax(HALF(HA), HALF(HC)))        \
    REAL(bf16_multiply_add, PTX80, BF16X2, PTX_RRR("fma.rn.bf16x2", BA, BB, BC),                   \
         BFLOAT(BA) * BFLOAT(BB) + BFLOAT(BC))                                                     \
    NEAR(half_add, FP16, F16X2, as_half2(HA) + as_half2(HB), HALF(HA) + HALF(HB),                  \
         RELATIVE(0x1p-9))                                                                         \
    NEAR(half_multiply, FP16, F16X2, as_half2(HA) * as_half2(HC), HALF(HA) * HALF(HC),             \
         RELATIVE(0x1p-9))                                                                         \
    NEAR(half_multiply_add, FP16, F16X2, fma(as_half2(HB), as_half2(HC), as_half2(HA)),            \
         HALF(HB) * HALF(HC) + HALF(HA), 0x1p-9 * (fabs(HALF(HB) * HALF(HC)) + fabs(HALF(HA))))    \
    NEAR(half_divide, FP16, F16X2, as_half2(HA) / as_half2(HB), HALF(HA) / HALF(HB),               \
         RELATIVE(0x1p-8))                                                                         \
    NEAR(half_root, FP16, F16X2, sqrt(fabs(as_half2(HA))), sqrt(fabs(HALF(HA))), RELATIVE(0x1p-8)) \
    REAL(half_maximum, FP16, F16X2, fmax(as_half2(HA), as_half2(HC)), fmax(HALF(HA), HALF(HC)))

#define ROWS_conversion                                                                            \
    PLAIN_REAL(int32_to_fp32, ALWAYS, F32, (float)((int)in.a >> in.b % 32U))                       \
    PLAIN_REAL(uint32_to_fp32, ALWAYS, F32, (float)in.c)                                           \
    WHOLE(fp32_to_int32, ALWAYS, U32, convert_int(FL), (int)FL)                                    \
    REAL(fp32_round, ALWAYS, F32, rint(FL), nearbyintf(FL))                                        \
    PLAIN_REAL(fp32_to_fp64, FP64, F64, (double)FA)                                                \
    PLAIN_REAL(fp64_to_fp32, FP64, F32, (float)DC)                                                 \
    PLAIN_REAL(int32_to_fp64, FP64, F64, (double)(int)in.c)                                        \
    WHOLE(fp64_to_int32, FP64, U32, convert_int(DL), (int)DL)                                      \
    REAL(fp32_to_fp16, PTX61, F16X2, pack_halves(FS, FA), element ? FA : FS)                       \
    REAL(fp16_to_fp32, PTX61, F32, ptx_from_half(HC), HALF(HC))                                    \
    REAL(fp32_to_fp16_pair, PTX80, F16X2, PTX_PACK("cvt.rn.f16x2.f32", FS, FL), element ? FS : FL) \
    REAL(fp32_to_bf16, PTX80, BF16X2, PTX_PACK("cvt.rn.bf16x2.f32", FA, FS), element ? FA : FS)    \
    NEAR(fp32_to_tf32, PTX80, F32, ptx_to_tf32(FA), FA, RELATIVE(0x1p-10))                         \
    REAL(fp16_to_fp8, PTX89, E4M3X2, ptx_to_fp8(HC), HALF(HC))                                     \
    NEAR(float_to_half, FP16, F16X2, convert_half2((float2)(FS, -FS)), element ? -FS : FS,         \
         RELATIVE(0x1p-9))                                                                         \
    REAL(half_to_float, FP16, F32, (float)as_half2(HC).x, HALF(HC))

/* How exact a native_ function is, OpenCL leaves to the device. */
#define ROWS_special                                                                               \
    NEAR(special_exp2, ALWAYS, F32, EXP2(FS), exp2(FS), RELATIVE(0x1p-12))                         \
    NEAR(special_log2, ALWAYS, F32, LOG2(fabs(FA)), log2(fabsf(FA)), 0x1p-12 + RELATIVE(0x1p-12))  \
    NEAR(special_sine, ALWAYS, F32, SIN(FS), sin(FS), 0x1p-10)                                     \
    NEAR(special_cosine, PTX61, F32, PTX_F("cos.approx.f32", FS), cos(FS), 0x1p-10)                \
    NEAR(special_inverse_root, ALWAYS, F32, RSQRT(fabs(FA)), 1 / sqrt(fabsf(FA)),                  \
         RELATIVE(0x1p-12))                                                                        \
    NEAR(special_inverse, PTX61, F32, PTX_F("rcp.approx.ftz.f32", FA), 1.0 / FA,                   \
         RELATIVE(0x1p-20))                                                                        \
    NEAR(special_tanh, PTX75, F32, PTX_F("tanh.approx.f32", FS), tanh(FS), RELATIVE(0x1p-9))       \
    NEAR(special_exp2_fp16, PTX75, F16X2, PTX_R("ex2.approx.f16x2", HS), exp2(HALF(HS)),           \
         RELATIVE(0x1p-8))                                                                         \
    VOTED(special_native_divide, ALWAYS, F32, native_divide(FS, FA))                               \
    VOTED(special_native_exp2, NO_PTX, F32, native_exp2(FS))                                       \
    VOTED(special_native_log2, NO_PTX, F32, native_log2(fabs(FA)))                                 \
    VOTED(special_native_cosine, NO_PTX, F32, native_cos(FS))                                      \
    VOTED(special_native_inverse_root, NO_PTX, F32, native_rsqrt(fabs(FA)))

/* The matrix units cut their sums short in ways that differ by generation, so the error is a share
 * of the sum of the terms' sizes. The host has no reference for those of AMD and Intel. */
#define PRODUCT_ROW(kind, feature, format, device, input, share)                                   \
    NEAR(kind, feature, format, device, product(at, element, input).sum,                           \
         (share) * product(at, element, input).size)
#define ROWS_matrix                                                                                \
    PRODUCT_ROW(matrix_fp16, PTX80, F32X4, MMA_F32("m16n8k16", "f16.f16", HALVES), PRODUCT_FP16,   \
                0x1p-17)                                                                           \
    PRODUCT_ROW(matrix_bf16, PTX80, F32X4, MMA_F32("m16n8k16", "bf16.bf16", BFLOATS),              \
                PRODUCT_BF16, 0x1p-17)                                                             \
    PRODUCT_ROW(matrix_tf32, PTX80, F32X4, MMA_F32("m16n8k8", "tf32.tf32", BFLOATS), PRODUCT_TF32, \
                0x1p-8)                                                                            \
    PRODUCT_ROW(matrix_fp64, PTX80, F64X2, ptx_mma_fp64(DA, DB, DC), PRODUCT_FP64, 0x1p-48)        \
    VOTED(matrix_fp16_m8n8k4, PTX70_ONLY, F16X8, ptx_mma_m8n8k4(in))                               \
    VOTED(matrix_fp16_voted, OTHER_MATRIX, U32X4, multiply_fp16(team_operands(key, item, turn)))   \
    VOTED(matrix_bf16_voted, OTHER_MATRIX, U32X4, multiply_bf16(team_operands(key, item, turn)))   \
    VOTED(matrix_int8_voted, OTHER_MATRIX, U32X4, multiply_int8(team_operands(key, item, turn)))   \
    VOTED(matrix_tf32_voted, MFMA, F32X4, multiply_tf32(in))                                       \
    VOTED(matrix_fp8_voted, MFMA, F32X4, multiply_fp8(in))                                         \
    VOTED(matrix_fp64_voted, MFMA, U32X4, multiply_fp64(in))

#define ROWS_narrow_matrix                                                                         \
    PRODUCT_ROW(matrix_fp16_sums, PTX75, F16X4, ptx_mma_fp16_sums(in), PRODUCT_FP16_SUMS, 0x1p-7)  \
    WHOLE(matrix_int8, PTX80, U32X4, ptx_mma_int8(in),                                             \
          (int64_t)product(at, element, PRODUCT_INT8).sum)                                         \
    PRODUCT_ROW(matrix_fp8_e4m3, FP8_MMA, F32X4, MMA_F32("m16n8k32", "e4m3.e4m3", QUARTERS),       \
                PRODUCT_E4M3, 0x1p-7)                                                              \
    PRODUCT_ROW(matrix_fp8_e5m2, FP8_MMA, F32X4, MMA_F32("m16n8k32", "e5m2.e5m2", QUARTERS),       \
                PRODUCT_E5M2, 0x1p-7)

#define TILE_PRODUCT_ROW(kind, device, input, share)                                               \
    NEAR(kind, WGMMA, F32X4, device, tile_product(at, element, input).sum,                         \
         (share) * tile_product(at, element, input).size)
#define ROWS_wgmma                                                                                 \
    TILE_PRODUCT_ROW(wgmma_fp16, WGMMA_F32("k16.f32.f16.f16", ", 0", HALVES), PRODUCT_FP16,        \
                     0x1p-17)                                                                      \
    TILE_PRODUCT_ROW(wgmma_bf16, WGMMA_F32("k16.f32.bf16.bf16", ", 0", BFLOATS), PRODUCT_BF16,     \
                     0x1p-17)                                                                      \
    TILE_PRODUCT_ROW(wgmma_tf32, WGMMA_F32("k8.f32.tf32.tf32", "", BFLOATS), PRODUCT_TF32, 0x1p-8) \
    TILE_PRODUCT_ROW(wgmma_fp8_e4m3, WGMMA_F32("k32.f32.e4m3.e4m3", "", QUARTERS), PRODUCT_E4M3,   \
                     0x1p-7)                                                                       \
    TILE_PRODUCT_ROW(wgmma_fp8_e5m2, WGMMA_F32("k32.f32.e5m2.e5m2", "", QUARTERS), PRODUCT_E5M2,   \
                     0x1p-7)                                                                       \
    WHOLE(wgmma_int8, WGMMA, U32X4, ptx_wgmma_int8(in, words, turn),                               \
          (int64_t)tile_product(at, element, PRODUCT_INT8).sum)

/* Which work-items form a sub-group, OpenCL leaves to the device. */
#define ROWS_exchange                                                                              \
    WHOLE(shuffle, PTX61, U32, SHUFFLE("idx", in.a, in.b, 31), lane_operands(at, in.b % 32U).a)    \
    WHOLE(shuffle_butterfly, PTX61, U32, SHUFFLE("bfly", in.b, in.a, 31),                          \
          lane_operands(at, LANE ^ in.a % 32U).b)                                                  \
    WHOLE(shuffle_down, PTX61, U32, SHUFFLE("down", in.b, 5, 31),                                  \
          lane_operands(at, LANE < 27 ? LANE + 5 : LANE).b)                                        \
    WHOLE(shuffle_up, PTX61, U32, SHUFFLE("up", in.a, 3, 0),                                       \
          lane_operands(at, LANE >= 3 ? LANE - 3 : LANE).a)                                        \
    WHOLE(vote_ballot, PTX61, U32, ptx_ballot(in.a, 0x80000000U), ballot(at, 0x80000000U))         \
    WHOLE(vote_any, PTX61, U32, ptx_any(in.a, 0x6000000U), ballot(at, 0x6000000U) ? in.a : ~in.a)  \
    WHOLE(vote_match, PTX70, U32, ptx_match(in.a >> 31), in.a >> 31 ? ~ballot(at, 0x80000000U)     \
                                                                    : ballot(at, 0x80000000U))     \
    WHOLE(reduce_add, PTX80, U32, ptx_reduce_add(in.a), lane_sum(at))                              \
    VOTED(sub_group_add, SUB_GROUPS, U32, sub_group_scan_inclusive_add(in.a))                      \
    VOTED(sub_group_share, SUB_GROUPS, U32,                                                        \
          sub_group_broadcast(in.b, turn % get_sub_group_size()))                                  \
    VOTED(sub_group_vote, SUB_GROUPS, U32, sub_group_any(in.a < 0x10000000U) ? in.a : in.b)

/* These work on one cell in turn, so each returns what the one before it left there. */
#define ATOMIC_ROWS(space, cell)                                                                   \
    WHOLE(space##_atomic_add, ALWAYS, U32, (*cell = in.a, atomic_add(cell, in.b)), in.a)           \
    WHOLE(space##_atomic_maximum, ALWAYS, U32, atomic_max(cell, in.c), in.a + in.b)                \
    WHOLE(space##_atomic_xor, ALWAYS, U32, atomic_xor(cell, in.b), MAX(in.a + in.b, in.c))         \
    WHOLE(space##_atomic_compare, ALWAYS, U32, atomic_cmpxchg(cell, in.b ^ in.c, in.a),            \
          MAX(in.a + in.b, in.c) ^ in.b)                                                           \
    WHOLE(space##_atomic_exchange, ALWAYS, U32, atomic_xchg(cell, as_uint(FA)),                    \
          in.c >= in.a + in.b ? in.a : (in.a + in.b) ^ in.b)
#define ROWS_local_atomic ATOMIC_ROWS(local, local_cell)
#define ROWS_global_atomic                                                                         \
    ATOMIC_ROWS(global, global_cell)                                                               \
    REAL(global_atomic_fp32, PTX61, F32, ptx_atomic_add(global_cell, FB), FA)                      \
    REAL(global_atomic_fp32_sum, PTX61, F32, *global_cell, FA + FB)

/* Forms that share most of their circuits with a row above. */
#define ROWS_uncommon                                                                              \
    PLAIN_WHOLE(bits_shift_long_left, INT64, U64, LA << in.c % 64U)                                \
    REAL(fp32_floor, ALWAYS, F32, floor(FL), floorf(FL))                                           \
    REAL(fp32_copy_sign, ALWAYS, F32, copysign(FA, FC), copysignf(FA, FC))                         \
    PLAIN_REAL(fp64_minimum, FP64, F64, fmin(DA, DC))                                              \
    PLAIN_REAL(fp64_round, FP64, F64, rint(DL))                                                    \
    PLAIN_REAL(int64_to_fp64, FP64, F64, (double)LA)                                               \
    WHOLE(fp64_to_int64, FP64, U64, convert_long(DL * 0x1p30), (int64_t)(DL * 0x1p30))             \
    PLAIN_REAL(int64_to_fp32, PTX61, F32, (float)(LA >> in.c % 64U))                               \
    WHOLE(fp32_to_int64, PTX61, U64, convert_long(FA), (int64_t)FA)                                \
    WHOLE(fp32_to_int32_nearest, ALWAYS, U32, convert_int_rte(FL), lrintf(FL))                     \
    REAL(fp32_inverse_rounded, PTX61, F32, PTX_F("rcp.rn.f32", FC), 1 / FC)                        \
    NEAR(fp32_multiply_add_to_zero, PTX61, F32, PTX_FFF("fma.rz.ftz.f32", FA, FC, FL),             \
         fma(FA, FC, FL), RELATIVE(0x1p-22))                                                       \
    NEAR(fp64_inverse_root, FP64, F64, rsqrt(fabs(DA)), 1 / sqrt(fabs(DA)), RELATIVE(0x1p-48))     \
    REAL(bf16_add, WGMMA, BF16X2, PTX_RR("add.rn.bf16x2", BA, BC), BFLOAT(BA) + BFLOAT(BC))        \
    REAL(bf16_multiply, WGMMA, BF16X2, PTX_RR("mul.rn.bf16x2", BA, BC), BFLOAT(BA) * BFLOAT(BC))   \
    NEAR(special_tanh_fp16, PTX75, F16X2, PTX_R("tanh.approx.f16x2", HS), tanh(HALF(HS)), 0x1p-8)

#define ROWS_register_file                                                                         \
    WHOLE(register_file, ALWAYS, U32, stir_registers(in.b, REGISTERS),                             \
          stir_registers(in.b, at->sizes->registers))

#define ROWS_local_memory                                                                          \
    WHOLE(local_load, ALWAYS, U32, words[index], local_word(at, 1, 0))                             \
    WHOLE(local_load_wide, ALWAYS, U32X4, quads[index / 4], local_word(at, 4, element))            \
    WHOLE(local_load_matrix, PTX75, U32, ptx_load_matrix(words + index / 32 * 32 + item % 8 * 4),  \
          local_word(at, 32, LANE))

#define ROWS_l1                                                                                    \
    WHOLE(l1_load, ALWAYS, U32, cached[l1_index(item, turn, CACHE_WORDS)], l1_word(at))            \
    WHOLE(l1_load_read_only, PTX61, U32,                                                           \
          ptx_load_read_only(cached + l1_index(item, turn, CACHE_WORDS)),                          \
          l1_word(at))

/* All units read one L2, so they would agree on a word that it holds wrongly. */
#define ROWS_l2                                                                                    \
    WHOLE(l2_load, ALWAYS, U32X2, load_past_l1(cached + L2_INDEX), l2_word(at, element))           \
    CLEAN(l2_content, ALWAYS, U32X2, load_past_l1(cached + L2_INDEX) ^ memory_pair(key, L2_INDEX))

// clang-format on
#endif
