#include "ocl/traits.h"

#include "base/mem.h"
#include "base/text.h"

#include <string.h>

static uint64_t bounded(const cJSON *properties, const char *key, uint64_t least, uint64_t most)
{
    uint64_t value = json_count(properties, key);
    return MIN(MAX(value, least), most);
}

static unsigned read_capability(const cJSON *properties)
{
    /* PoCL's CUDA back end has NVIDIA's queries but another compiler. */
    if (strcmp(json_text(properties, "CL_DEVICE_PLATFORM"), "NVIDIA CUDA") != 0)
        return 0;
    return (unsigned)(bounded(properties, "CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV", 0, 99) * 10 +
                      bounded(properties, "CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV", 0, 9));
}

/* Intel's matrix built-ins work only in sub-groups of this size. 0 if it is not known. */
static unsigned least_sub_group(const cJSON *properties)
{
    const cJSON *sizes = json_member(properties, "CL_DEVICE_SUB_GROUP_SIZES_INTEL");
    const cJSON *size = NULL;
    int least = 0;
    cJSON_ArrayForEach (size, sizes)
        if (size->valueint > 0 && (!least || size->valueint < least))
            least = size->valueint;
    return (unsigned)least;
}

static unsigned read_bits(const struct device *device, const cJSON *properties)
{
    const char *extensions = json_text(properties, "CL_DEVICE_EXTENSIONS");
    unsigned capability = read_capability(properties);
    /* AMD's own driver names a device for its instruction set. Mesa's lacks the built-ins. */
    const char *name = json_text(properties, "CL_DEVICE_NAME");
    unsigned xmx_lanes = text_has_word(extensions, "cl_intel_subgroup_matrix_multiply_accumulate")
                             ? least_sub_group(properties)
                             : 0;
    const struct {
        enum trait bit;
        bool holds;
    } tests[] = {
        /* llvmpipe is a CPU that works like a GPU, with work-items in its vector lanes. */
        {TRAIT_CPU, device->type == DEVICE_CPU && !strstr(device->name, "llvmpipe")},
        {TRAIT_FP16, device->fp16},
        {TRAIT_FP64, device->fp64},
        {TRAIT_INT64, strcmp(json_text(properties, "CL_DEVICE_PROFILE"), "EMBEDDED_PROFILE") != 0 ||
                          text_has_word(extensions, "cles_khr_int64")},
        {TRAIT_IMAGES, cJSON_IsTrue(json_member(properties, "CL_DEVICE_IMAGE_SUPPORT"))},
        {TRAIT_FMA,
         json_has_text(json_member(properties, "CL_DEVICE_SINGLE_FP_CONFIG"), "CL_FP_FMA")},
        {TRAIT_DOT8, text_has_word(extensions, "cl_khr_integer_dot_product")},
        {TRAIT_PTX, capability >= 61},
        {TRAIT_PTX80, capability >= 80},
        {TRAIT_GPU, device->type != DEVICE_CPU},
        {TRAIT_SM90A, capability == 90},
        {TRAIT_MFMA, text_starts_with(name, "gfx942")},
        {TRAIT_WMMA, text_starts_with(name, "gfx11")},
        {TRAIT_XMX8, xmx_lanes == 8},
        {TRAIT_XMX16, xmx_lanes == 16},
        {TRAIT_SUB_GROUPS, text_has_word(extensions, "cl_khr_subgroups") ||
                               text_has_word(extensions, "cl_intel_subgroups")},
    };
    unsigned bits = 0;
    for (size_t i = 0; i < COUNT_OF(tests); i++)
        bits |= tests[i].holds ? tests[i].bit : 0U;
    return bits;
}

struct traits traits_read(const struct device *device, const cJSON *properties)
{
    const uint64_t mib = 1 << 20;
    struct traits traits = {
        .bits = read_bits(device, properties),
        .shares_host_memory =
            device->type == DEVICE_CPU ||
            cJSON_IsTrue(json_member(properties, "CL_DEVICE_HOST_UNIFIED_MEMORY")),
        .compute_capability = read_capability(properties),
        .compute_units = (unsigned)bounded(properties, "CL_DEVICE_MAX_COMPUTE_UNITS", 1, 4096),
        .max_group = (unsigned)bounded(properties, "CL_DEVICE_MAX_WORK_GROUP_SIZE", 1, 1024),
        .float_width = 1,
        .global_bytes = bounded(properties, "CL_DEVICE_GLOBAL_MEM_SIZE", mib, mib << 24),
        .max_alloc_bytes = bounded(properties, "CL_DEVICE_MAX_MEM_ALLOC_SIZE", mib, SIZE_MAX / 2),
        .cache_bytes = bounded(properties, "CL_DEVICE_GLOBAL_MEM_CACHE_SIZE", 1024, 2048 * mib),
        .local_bytes = bounded(properties, "CL_DEVICE_LOCAL_MEM_SIZE", 1024, 1024 * mib),
        .image_width = bounded(properties, "CL_DEVICE_IMAGE2D_MAX_WIDTH", 2048, 16384),
        .image_height = bounded(properties, "CL_DEVICE_IMAGE2D_MAX_HEIGHT", 2048, 16384),
    };
    if (device->dimensions && device->max_work_item_sizes[0] >= 1)
        traits.max_group = (unsigned)MIN(device->max_work_item_sizes[0], traits.max_group);
    while (traits.float_width * 2 <=
           bounded(properties, "CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT", 1, 16))
        traits.float_width *= 2;
    return traits;
}

const char *traits_name(unsigned bits)
{
    static const char *const names[] = {
        "CPU vector units",
        "half-precision arithmetic (cl_khr_fp16)",
        "double-precision arithmetic (cl_khr_fp64)",
        "64-bit integers",
        "images",
        "fused multiply-add",
        "8-bit dot product (cl_khr_integer_dot_product)",
        "NVIDIA PTX for compute capability 6.1",
        "matrix units that OpenCL can reach (NVIDIA, compute capability 8.0 or later)",
        "local memory of its own",
        "wgmma instructions (NVIDIA, compute capability 9.0)",
        "MFMA instructions (AMD gfx942)",
        "WMMA instructions (AMD gfx11)",
        "XMX units for sub-groups of 8 (Intel)",
        "XMX units for sub-groups of 16 (Intel)",
        "sub-groups (cl_khr_subgroups or cl_intel_subgroups)",
    };
    return names[__builtin_ctz(bits)];
}
