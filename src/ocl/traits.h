/* What a device is like, as far as choosing kernels and sizes goes. */
#pragma once

#include "model/device.h"

enum trait {
    TRAIT_CPU = 1 << 0, /* runs each work-group on one core, with its own vector units */
    TRAIT_FP16 = 1 << 1,
    TRAIT_FP64 = 1 << 2,
    TRAIT_INT64 = 1 << 3,
    TRAIT_IMAGES = 1 << 4,
    TRAIT_FMA = 1 << 5,         /* fma() on floats is one instruction */
    TRAIT_DOT8 = 1 << 6,        /* cl_khr_integer_dot_product */
    TRAIT_PTX = 1 << 7,         /* takes NVIDIA's inline PTX, for compute capability 6.1 or later */
    TRAIT_PTX80 = 1 << 8,       /* 8.0 or later: mma.m16n8k16, ldmatrix and cp.async */
    TRAIT_GPU = 1 << 9,         /* is not a CPU of any kind, so its local memory is real */
    TRAIT_SM90A = 1 << 10,      /* exactly 9.0: wgmma and tensor maps, by way of COMPUTE_SM90A */
    TRAIT_MFMA = 1 << 11,       /* AMD's matrix units of gfx942 */
    TRAIT_WMMA = 1 << 12,       /* those of gfx11 */
    TRAIT_XMX8 = 1 << 13,       /* Intel's matrix units, for sub-groups of 8 */
    TRAIT_XMX16 = 1 << 14,      /* those for sub-groups of 16 */
    TRAIT_SUB_GROUPS = 1 << 15, /* cl_khr_subgroups or cl_intel_subgroups */
};

/* Sizes are never 0: a driver that reports nonsense gets the least that OpenCL allows. */
struct traits {
    unsigned bits;
    bool shares_host_memory;
    unsigned compute_capability; /* NVIDIA's, such as 90; 0 with any other compiler */
    unsigned compute_units;
    unsigned max_group;
    unsigned float_width; /* a power of two, at most 16 */
    uint64_t global_bytes;
    uint64_t max_alloc_bytes;
    uint64_t cache_bytes;
    uint64_t local_bytes;
    uint64_t image_width;
    uint64_t image_height;
};

struct traits traits_read(const struct device *device, const cJSON *properties);

/* What the first of these bits stands for, to follow "the device has no". */
const char *traits_name(unsigned bits);
