/* Peak arithmetic, by chains of multiply-adds whose outcome is exact (kernels/chains.cl). */
#include "base/embed.h"
#include "base/mem.h"
#include "bench/workload.h"

EMBED(chains_source, "kernels/chains.cl");

enum {
    CHAINS = 12,
    BLOCK_STEPS = 16,
};

struct number_type {
    const char *name;
    const char *kind;
    unsigned bytes;
    uint32_t start_mask; /* keeps every value exact in the type */
    uint32_t end_mask;
    uint32_t minus_one;
    unsigned step_ops;
};

struct chains {
    uint32_t key;
    uint64_t repeats;
};

static struct expected reference(const struct plan *plan, uint64_t item)
{
    const struct number_type *type = plan->workload->row;
    const struct chains *chains = plan->state;
    uint64_t end =
        (random_word(chains->key, (uint32_t)item, 0) & type->start_mask) + chains->repeats;
    /* The lane l of chain k ends at end + k + l. */
    uint64_t values = (uint64_t)CHAINS * plan->width;
    return exactly((uint32_t)(values * end + values * (CHAINS + plan->width - 2) / 2) &
                   type->end_mask);
}

static void prepare(struct plan *plan)
{
    const struct number_type *type = plan->workload->row;
    struct chains *chains = plan_state(plan, sizeof *chains);
    if (!plan->variant->width) /* one of the device's vector registers, as far as OpenCL goes */
        plan->width = MAX(MIN(plan->width * 4 / type->bytes, 16), 1);
    double per_unit = plan->group == 1 ? 2048 : plan->traits->shares_host_memory ? 4096 : 8192;
    uint64_t n =
        (uint64_t)params_choose(&plan->params, "n", plan->traits->compute_units * per_unit);
    uint64_t groups = divide_up(n, plan->group);
    struct array *out =
        plan_expect(plan_output(plan, ELEMENT_U32, groups * plan->group), reference, 0, 0);
    chains->key = plan_key(plan);
    chains->repeats = params_count(&plan->params, "repeats");
    plan->source = chains_source;
    plan->work = (double)(out->count * chains->repeats) * type->step_ops * CHAINS * BLOCK_STEPS *
                 plan->depth * plan->width;
    plan_define(plan, "TYPE=%s -DKIND_%s -DSTART_MASK=%uU -DEND_MASK=%uU", type->name, type->kind,
                type->start_mask, type->end_mask);
    if (plan->variant->needs & TRAIT_DOT8) /* its functions are not in the default 1.2 */
        buffer_add(&plan->options, " -cl-std=CL3.0");
    plan_step(plan, PHASE_TIMED, "chains", groups,
              ARGS(ARRAY(out), UINT(chains->key), UINT(chains->repeats), UINT(type->minus_one),
                   UINT(plan_key(plan) & type->start_mask), UINT(0)));
}

static const struct param_spec items = {"n", PARAM_COUNT, "Work-items, rounded up to whole groups",
                                        1, 1 << 30};
static const struct param_spec many_repeats = {
    "repeats", PARAM_COUNT, "Turns of each work-item's loop", 1, 1000, "127"};
/* For types that most devices are slow in. */
static const struct param_spec few_repeats = {
    "repeats", PARAM_COUNT, "Turns of each work-item's loop", 1, 1000, "31"};

// clang-format off
#define ON_CPU(trait) {"cpu", trait, TRAIT_CPU, .group = 1, .depth = 1}
#define PORTABLE(trait, lanes) {"portable", trait, .group = 256, .width = (lanes), .depth = 4}
#define BY_PTX(lanes) {"ptx", TRAIT_PTX, .group = 256, .width = (lanes), .depth = 4}
#define BOUNDED_PEAK(limit, name, summary, unit, repeats, list, ...)                               \
    {.info = {name, 1, summary, unit, .params = PARAMS(&items, &(repeats)), .variants = (list),    \
              .bound = {limit, 0.6}},                                                              \
     .prepare = prepare, .row = &(const struct number_type){__VA_ARGS__}}
#define PEAK(name, summary, unit, repeats, list, ...)                                              \
    BOUNDED_PEAK(BOUND_NONE, name, summary, unit, repeats, (list), __VA_ARGS__)

const struct workload fp16_workload =
    PEAK("fp16", "Peak half-precision arithmetic", "FLOP/s", many_repeats,
         VARIANTS(BY_PTX(2), ON_CPU(TRAIT_FP16), PORTABLE(TRAIT_FP16, 2)),
         "half", "HALF", 2, 0xff, ~0U, ~0U, 2);
const struct workload fp32_workload =
    BOUNDED_PEAK(BOUND_FP32, "fp32", "Peak single-precision arithmetic", "FLOP/s", many_repeats,
         VARIANTS(ON_CPU(0), PORTABLE(0, 1)), "float", "FLOAT", 4, 0x3fffff, ~0U, ~0U, 2);
const struct workload fp64_workload =
    PEAK("fp64", "Peak double-precision arithmetic", "FLOP/s", many_repeats,
         VARIANTS(ON_CPU(TRAIT_FP64), PORTABLE(TRAIT_FP64, 1)),
         "double", "FLOAT", 8, 0xfffffff, ~0U, ~0U, 2);
const struct workload mixed_workload =
    PEAK("mixed", "Peak arithmetic on halves with single-precision sums", "FLOP/s", few_repeats,
         VARIANTS(BY_PTX(2), ON_CPU(TRAIT_FP16), PORTABLE(TRAIT_FP16, 2)),
         "float", "MIXED", 4, 0xff, ~0U, ~0U, 2);
const struct workload int8_workload =
    PEAK("int8", "Peak 8-bit integer arithmetic", "OP/s", many_repeats,
         VARIANTS(BY_PTX(1), ON_CPU(0), PORTABLE(0, 1)), "uchar", "INTEGER", 1, 0xff, 0xff, ~0U, 2);
const struct workload int16_workload =
    PEAK("int16", "Peak 16-bit integer arithmetic", "OP/s", many_repeats,
         VARIANTS(BY_PTX(1), ON_CPU(0), PORTABLE(0, 1)), "ushort", "INTEGER", 2, 0x3fff, 0xffff, ~0U, 2);
const struct workload int24_workload =
    PEAK("int24", "Peak 24-bit integer arithmetic (mad24)", "OP/s", many_repeats,
         VARIANTS(ON_CPU(0), PORTABLE(0, 1)), "int", "INT24", 4, 0x1fffff, ~0U, ~0U, 2);
const struct workload int32_workload =
    PEAK("int32", "Peak 32-bit integer arithmetic", "OP/s", many_repeats,
         VARIANTS(ON_CPU(0), PORTABLE(0, 1)), "uint", "INTEGER", 4, ~0U, ~0U, ~0U, 2);
const struct workload int64_workload =
    PEAK("int64", "Peak 64-bit integer arithmetic", "OP/s", few_repeats,
         VARIANTS(ON_CPU(TRAIT_INT64), PORTABLE(TRAIT_INT64, 1)),
         "ulong", "LONG", 8, 0xfffffff, ~0U, ~0U, 2);
/* Its factor is the four bytes (-1, 0, 0, 0). */
const struct workload int8_dot_workload =
    PEAK("int8_dot", "Peak dot products of four 8-bit integers", "OP/s", many_repeats,
         VARIANTS(BY_PTX(1), PORTABLE(TRAIT_DOT8, 1)), "uint", "DOT", 4, 0xff, 0xff, 0xff, 8);
// clang-format on
