/* mem_local: reading a work-group's local memory. */
#include "base/embed.h"
#include "bench/workload.h"

EMBED(local_source, "kernels/local.cl");

struct local {
    uint32_t sum; /* of all that one work-item reads */
};

static struct expected reference(const struct plan *plan, uint64_t item)
{
    return exactly((uint32_t)(((const struct local *)plan->state)->sum + item));
}

static void prepare(struct plan *plan)
{
    struct local *local = plan_state(plan, sizeof *local);
    uint64_t row_words = (uint64_t)plan->depth * plan->width;
    unsigned rows = 128;
    /* It must leave room for other groups, and on a CPU stay in the first cache. */
    while (rows > 1 &&
           (rows * row_words * 4 > 16384 || rows * row_words * 8 > plan->traits->local_bytes))
        rows /= 2;
    double per_unit = plan->group == 1 ? 2048 : plan->traits->shares_host_memory ? 512 : 8192;
    uint64_t n =
        (uint64_t)params_choose(&plan->params, "n", plan->traits->compute_units * per_unit);
    uint64_t turns = params_count(&plan->params, "repeats");
    uint64_t groups = divide_up(n, plan->group);
    uint32_t key = plan_key(plan);
    for (uint32_t word = 0; word < rows * row_words; word++)
        local->sum += (uint32_t)turns * ramp_word(key, word);

    struct array *out =
        plan_expect(plan_output(plan, ELEMENT_U32, groups * plan->group), reference, 0, 0);
    plan->source = local_source;
    plan->work = 4.0 * (double)(out->count * turns) * (double)(rows * row_words);
    plan_define(plan, "ROWS=%u", rows);
    plan_step(plan, PHASE_TIMED, "local_read", groups,
              ARGS(ARRAY(out), UINT(key), UINT(turns), UINT(rows - 1)));
}

const struct workload mem_local_workload = {
    .info = {"mem_local", 1, "Reading local memory", "B/s", .tests_memory_or_link = true,
             .params = PARAMS(
                 &(const struct param_spec){"n", PARAM_COUNT,
                                            "Work-items, rounded up to whole groups", 1, 1 << 30},
                 &(const struct param_spec){"repeats", PARAM_COUNT,
                                            "Times that each reads the tile", 1, 100, "7"}),
             .variants = VARIANTS({"cpu", .suits = TRAIT_CPU, .group = 1, .depth = 8},
                                  {"portable", .group = 256, .width = 4, .depth = 8})},
    .prepare = prepare,
};
