#include "bench/screen/sizes.h"

#include "base/mem.h"

enum {
    KIB = 1 << 10,
    MIB = 1 << 20,
    DRIVER_LOCAL_BYTES = 128, /* some drivers keep a little local memory for themselves */
    LEAST_GROUPS = 4,         /* so that a device of one or two units has a vote too */
    /* A unit of NVIDIA's has 65,536 registers, and a work-item can have at most 255. */
    PTX_REGISTER_GROUP = 256,
};

static uint64_t power_of_two_within(uint64_t value)
{
    return 1ULL << (63 - __builtin_clzll(value | 1));
}

/* NVIDIA's driver reports 48 KiB, but builds kernels with all that a unit can give one group. */
static uint64_t local_bytes(const struct plan *plan, unsigned capability)
{
    static const struct {
        unsigned capability;
        unsigned kib;
    } limits[] = {{70, 96}, {75, 64},  {80, 163},  {86, 99}, {87, 163},
                  {89, 99}, {90, 227}, {100, 227}, {120, 99}};
    for (size_t i = 0; i < COUNT_OF(limits) && plan->variant->width; i++)
        if (limits[i].capability == capability)
            return limits[i].kib * KIB - DRIVER_LOCAL_BYTES;
    /* On a CPU it is ordinary memory. */
    uint64_t most = plan->traits->bits & TRAIT_GPU ? 256 * KIB : 16 * KIB;
    uint64_t bytes = MIN(plan->traits->local_bytes, most) - DRIVER_LOCAL_BYTES;
    return bytes / 128 * 128;
}

/* GPUs do not report their last cache, but it grows with their memory. */
static uint64_t cache_bytes(const struct plan *plan, unsigned capability)
{
    const struct traits *traits = plan->traits;
    uint64_t most = MIB;
    if (capability)
        most = capability == 89 || capability > 90 ? 128 * MIB : 64 * MIB;
    else if (traits->bits & TRAIT_GPU)
        most = traits->shares_host_memory ? 4 * MIB : 32 * MIB;
    uint64_t bytes = MIN(traits->global_bytes / 128, MIN(most, traits->max_alloc_bytes));
    return MAX(power_of_two_within(bytes) >> plan->shrink, 16 * KIB);
}

/* One group of NVIDIA's fills a unit, and its id tells if one was left out. With no ids, several
 * groups for each unit make that unlikely, and fill its registers between them. */
static unsigned groups_per_unit(const struct traits *traits, unsigned capability,
                                enum screen_kernel kernel)
{
    if (capability || kernel == KERNEL_cache)
        return 1;
    if (!(traits->bits & TRAIT_GPU))
        return 2;
    return kernel == KERNEL_registers ? 8 : 4;
}

static void define_features(struct plan *plan)
{
    static const struct {
        unsigned trait;
        bool by_variant; /* only where the variant asks for it, so that the next can do without */
        const char *definition;
    } features[] = {
        {.trait = TRAIT_FP16, .definition = "HAS_FP16"},
        {.trait = TRAIT_FP64, .definition = "HAS_FP64"},
        {.trait = TRAIT_INT64, .definition = "HAS_INT64"},
        {.trait = TRAIT_SUB_GROUPS, .definition = "HAS_SUB_GROUPS"},
        {.trait = TRAIT_SM90A, .by_variant = true, .definition = COMPUTE_SM90A},
        {.trait = TRAIT_MFMA, .by_variant = true, .definition = "UNIT_MFMA"},
        {.trait = TRAIT_WMMA, .by_variant = true, .definition = "UNIT_WMMA"},
        {.trait = TRAIT_XMX8, .by_variant = true, .definition = "XMX_LANES=8"},
        {.trait = TRAIT_XMX16, .by_variant = true, .definition = "XMX_LANES=16"},
    };
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (features[i].trait &
            (features[i].by_variant ? plan->variant->needs : plan->traits->bits))
            plan_define(plan, "%s", features[i].definition);
}

void sizes_choose(struct screen *screen)
{
    struct plan *plan = screen->plan;
    const struct traits *traits = plan->traits;
    unsigned capability = MIN(traits->compute_capability, plan->variant->depth);
    unsigned local_words = (unsigned)(local_bytes(plan, capability) / 4);
    unsigned local_rows = (unsigned)divide_up(local_words, plan->group);
    struct screen_sizes sizes = {
        .group = plan->group,
        .lanes = MIN(plan->group, capability ? 32 : 64),
        .registers = traits->bits & TRAIT_GPU ? 64 : 16,
        .local_words = local_words,
        .local_steps = (unsigned)power_of_two_within(2 * local_rows - 1),
        .cache_words = (unsigned)(cache_bytes(plan, capability) / 4),
    };
    if (capability)
        sizes.registers = MAX_REGISTERS;
    screen->sizes = sizes;
    plan->may_shrink = true;

    for (enum screen_kernel i = 0; i < KERNEL_COUNT; i++) {
        struct kernel_state *kernel = &screen->kernels[i];
        kernel->group = capability && i == KERNEL_registers ? PTX_REGISTER_GROUP : plan->group;
        kernel->groups =
            MAX(traits->compute_units * groups_per_unit(traits, capability, i), LEAST_GROUPS);
        kernel->max_groups = MAX(kernel->groups, 4 * traits->compute_units);
    }

    plan_define(plan, "CAPABILITY=%u -DLANE_COUNT=%u -DREGISTERS=%u -DREGISTER_GROUP=%u",
                capability, sizes.lanes, sizes.registers, screen->kernels[KERNEL_registers].group);
    plan_define(plan, "LOCAL_WORDS=%uU -DLOCAL_STEPS=%uU -DCACHE_WORDS=%uU", sizes.local_words,
                sizes.local_steps, sizes.cache_words);
    define_features(plan);
}

/* A device's speed grows with its memory too. */
unsigned sizes_most_turns(const struct plan *plan)
{
    const struct traits *traits = plan->traits;
    uint64_t most = traits->bits & TRAIT_GPU ? 8192 : 512;
    return (unsigned)MIN(power_of_two_within(traits->global_bytes / 8 / MIB), most);
}

/* Only a large card gets through enough in a moment to meet a fault of one cycle in a million. */
double sizes_default_seconds(const struct plan *plan)
{
    if (sizes_most_turns(plan) < 512)
        return 0.05;
    return plan->traits->bits & TRAIT_GPU ? 0.3 : 0.1;
}
