/* What the device has, and the functions that the table's rows call on it.
 *
 * The host defines CAPABILITY (NVIDIA's compute capability, or 0), and HAS_ for each of its traits.
 * IF_feature(code) is the code where the device has the feature, and nothing elsewhere. */

#pragma OPENCL FP_CONTRACT OFF

#define WITH(code) code
#define WITHOUT(code)

#define IF_ALWAYS WITH
#if __OPENCL_VERSION__ >= 120 && __OPENCL_C_VERSION__ >= 120
#define IF_CL12 WITH
#else
#define IF_CL12 WITHOUT
#endif
#ifdef HAS_INT64
#define IF_INT64 WITH
#else
#define IF_INT64 WITHOUT
#endif
#ifdef HAS_FMA
#define IF_FMA WITH
#define IF_NO_FMA WITHOUT
#else
#define IF_FMA WITHOUT
#define IF_NO_FMA WITH
#endif
#if defined(HAS_FP16) && defined(cl_khr_fp16) && !CAPABILITY
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define IF_FP16 WITH
#else
#define IF_FP16 WITHOUT
#endif
#ifdef HAS_FP64
#define IF_FP64 WITH
#define join_double(high, low) as_double((ulong)(high) << 32 | (low))
#else
#define IF_FP64 WITHOUT
#endif
#ifdef __EMBEDDED_PROFILE__
#define IF_EMBEDDED WITH
#else
#define IF_EMBEDDED WITHOUT
#endif
#if defined(HAS_SUB_GROUPS) &&                                                                     \
    (defined(cl_intel_subgroups) || (defined(cl_khr_subgroups) && __OPENCL_C_VERSION__ >= 200))
#define IF_SUB_GROUPS WITH
#else
#define IF_SUB_GROUPS WITHOUT
#endif
#if CAPABILITY
#define IF_PTX61 WITH
#define IF_NO_PTX WITHOUT
#else
#define IF_PTX61 WITHOUT
#define IF_NO_PTX WITH
#endif
#if CAPABILITY >= 70
#define IF_PTX70 WITH
#else
#define IF_PTX70 WITHOUT
#endif
#if CAPABILITY >= 70 && CAPABILITY < 75
#define IF_PTX70_ONLY WITH
#else
#define IF_PTX70_ONLY WITHOUT
#endif
#if CAPABILITY >= 75
#define IF_PTX75 WITH
#else
#define IF_PTX75 WITHOUT
#endif
#if CAPABILITY >= 80
#define IF_PTX80 WITH
#else
#define IF_PTX80 WITHOUT
#endif
#if CAPABILITY >= 89
#define IF_PTX89 WITH
#else
#define IF_PTX89 WITHOUT
#endif

/* Hopper's own fp8 is in wgmma; its mma only converts to fp16. */
#if CAPABILITY >= 89 && !defined(SM90A)
#define IF_FP8_MMA WITH
#else
#define IF_FP8_MMA WITHOUT
#endif
#ifdef SM90A
#define IF_WGMMA WITH
#else
#define IF_WGMMA WITHOUT
#endif

#if defined(UNIT_MFMA) || defined(UNIT_WMMA) || defined(XMX_LANES)
#define IF_OTHER_MATRIX WITH
#else
#define IF_OTHER_MATRIX WITHOUT
#endif
#ifdef UNIT_MFMA
#define IF_MFMA WITH
#else
#define IF_MFMA WITHOUT
#endif

#define L2_INDEX l2_index(item, turn, GROUP, CACHE_WORDS)

INLINE uint2 memory_pair(uint key, uint index)
{
    return (uint2)(memory_word(key, 0, index), memory_word(key, 0, index + 1));
}

/* screen_ptx.cl has NVIDIA's forms of these. */
#if !CAPABILITY
#define EXP2 exp2
#define LOG2 log2
#define SIN sin
#define RSQRT rsqrt

/* OpenCL has no name for a compute unit, and no clock. */
#define unit_id() NO_UNIT
#define unit_nanoseconds() 0U

INLINE uint2 load_past_l1(global const uint *words)
{
    return *(global const uint2 *)words;
}

/* Compilers match this to the device's own instruction, where it has one. */
INLINE uint dot_bytes(uint a, uint b)
{
    int4 terms = convert_int4(as_char4(a)) * convert_int4(as_char4(b));
    return terms.x + terms.y + terms.z + terms.w;
}
#endif
