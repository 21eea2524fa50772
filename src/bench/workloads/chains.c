/* Peak arithmetic, by chains of multiply-adds whose outcome is exact (kernels/chains.cl). */
#include "base/embed.h"
#include "bench/check.h"
#include "bench/workload.h"

EMBED(chains_source, "kernels/chains.cl");

enum {
    CHAINS = 12,
    BLOCK_STEPS = 16,
};

struct number_type {
    const char *name;
    uint32_t start_mask; /* keeps every value exact in the type */
};

struct chains {
    struct array *out;
    uint32_t key;
    uint64_t repeats;
};

static void prepare(struct plan *plan)
{
    const struct number_type *type = plan->workload->row;
    struct chains *chains = plan_state(plan, sizeof *chains);
    bool cpu = plan->variant->suits & TRAIT_CPU;
    uint64_t n = (uint64_t)params_choose(&plan->params, "n",
                                         plan->traits->compute_units * (cpu ? 2048.0 : 8192.0));
    uint64_t groups = divide_up(n, plan->group);
    chains->out = plan_output(plan, ELEMENT_U32, groups * plan->group);
    chains->key = plan_key(plan);
    chains->repeats = params_count(&plan->params, "repeats");
    plan->source = chains_source;
    plan->work = 2.0 * (double)(chains->out->count * chains->repeats) * CHAINS * BLOCK_STEPS *
                 plan->depth * plan->width;
    plan_define(plan, "TYPE=%s", type->name);
    plan_define(plan, "START_MASK=%u", type->start_mask);
    plan_step(plan, PHASE_TIMED, "chains", groups,
              ARGS(ARRAY(chains->out), UINT(chains->key), UINT(chains->repeats), UINT(UINT32_MAX),
                   UINT(plan_key(plan) & type->start_mask)));
}

static struct expected reference(const struct plan *plan, uint64_t item)
{
    const struct number_type *type = plan->workload->row;
    const struct chains *chains = plan->state;
    uint64_t end =
        (random_word(chains->key, (uint32_t)item, 0) & type->start_mask) + chains->repeats;
    /* The lane l of chain k ends at end + k + l. */
    uint64_t values = (uint64_t)CHAINS * plan->width;
    return exactly((uint32_t)(values * end + values * (CHAINS + plan->width - 2) / 2));
}

static void verify(struct plan *plan)
{
    const struct chains *chains = plan->state;
    check_array(plan, chains->out, chains->out->count, reference, 0, 1);
}

static const struct param_spec items = {"n", PARAM_COUNT, "Work-items, rounded up to whole groups",
                                        1, 1 << 30};
static const struct param_spec repeats = {"repeats", PARAM_COUNT, "Turns of each work-item's loop",
                                          1,         1000,        "127"};

const struct workload fp32_workload = {
    .info = {"fp32", 1, "Peak single-precision arithmetic", "FLOP/s",
             .params = PARAMS(&items, &repeats),
             .variants = VARIANTS({"cpu", .suits = TRAIT_CPU, .group = 1, .depth = 1},
                                  {"portable", .group = 256, .width = 1, .depth = 4})},
    .prepare = prepare,
    .verify = verify,
    .row = &(const struct number_type){"float", 0x3fffff},
};
