#include "bench/harness.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "bench/catalogue.h"
#include "bench/host_memory.h"
#include "bench/measure.h"
#include "bench/stage.h"
#include "bench/verify.h"
#include "bench/workload.h"

#include <math.h>

enum {
    MAX_SHRINKS = 12
};

/* A device keeps its clocks up for far longer than this. */
static const double stays_warm_s = 0.1;
/* On an H100, a rest of 0.06 s gives the next run its full speed, and one of 0.03 s does not. */
static const double power_cap_memory_s = 0.1;

/* What one try has taught the next. */
struct attempt {
    const struct variant *variant;
    unsigned group_limit;
    unsigned shrink;
    double build_s;
    bool compare_with_copy;
    bool exceeds_power_cap;
    bool is_warm;
    double rested_s;
};

static uint64_t usable_bytes(const struct traits *traits, uint64_t reported_free_bytes)
{
    uint64_t bytes = traits->global_bytes;
    if (traits->shares_host_memory) {
        uint64_t spare = host_memory_spare_bytes();
        return MIN(bytes, spare);
    }
    return reported_free_bytes ? MIN(bytes, reported_free_bytes) : bytes;
}

static struct plan start_plan(struct compute *compute, const struct harness_run *run,
                              const struct attempt *attempt)
{
    const struct traits *traits = compute_traits(compute);
    const struct workload_info *info = run->params.workload;
    struct plan plan = {
        .workload = (const struct workload *)info,
        .compute = compute,
        .traits = traits,
        .params = run->params,
        .variant = attempt->variant,
        .width = attempt->variant->width ? attempt->variant->width : traits->float_width,
        .depth = attempt->variant->depth,
        .free_bytes = usable_bytes(traits, run->free_bytes),
        .shrink = attempt->shrink,
        .details = cJSON_CreateObject(),
        .group_limit = attempt->group_limit,
        .build_s = attempt->build_s,
        .is_warm = attempt->is_warm,
        .rested_s = attempt->rested_s,
        .max_error = NAN,
        .tolerance = NAN,
        .heartbeat = run->heartbeat,
        .on_figure = run->on_figure,
        .heartbeat_context = run->heartbeat_context,
    };
    plan.group = plan_group_within(&plan, MAX(attempt->variant->group, 1));
    if (attempt->variant->needs & (TRAIT_PTX | TRAIT_PTX80))
        plan_define(&plan, "PTX");
    params_choose(&plan.params, "variant", (double)(attempt->variant - info->variants));
    return plan;
}

static void finish(struct plan *plan, struct result *result)
{
    if (plan_ok(plan) && !plan->checked)
        plan_fail(plan, RESULT_WRONG, "nothing was checked");
    if (!plan_ok(plan)) {
        result_free(result);
        result_init(result, compute_status(plan->compute), compute_message(plan->compute));
    }
    if (result->status == RESULT_WRONG)
        verify_describe(plan);
    if (plan->checked)
        json_add_number(plan->details, "values_checked", plan->checked);
    if (plan->recomputed)
        json_add_number(plan->details, "values_recomputed", plan->recomputed);
    if (plan->shrink)
        json_add_number(plan->details, "default_size_divided_by", 1U << plan->shrink);
    result->build_s = plan->build_s;
    result->max_error = plan->max_error;
    result->tolerance = plan->tolerance;
    result->params = params_to_json(&plan->params, false);
    cJSON_Delete(result->details);
    result->details = cJSON_Duplicate(plan->details, true);
}

/* False if it is worth another try with what `attempt` now says. */
static bool try_variant(struct compute *compute, const struct harness_run *run,
                        struct attempt *attempt, struct result *result)
{
    struct plan plan = start_plan(compute, run, attempt);
    result_init(result, RESULT_OK, NULL);
    unsigned missing = attempt->variant->needs & ~plan.traits->bits;
    if (missing)
        plan_fail(&plan, RESULT_UNSUPPORTED, "the device has no %s", traits_name(missing));
    else
        plan.workload->prepare(&plan);
    bool again = plan_ok(&plan) && !stage_build(&plan);
    if (plan_ok(&plan) && !again) {
        stage_fill(&plan);
        if (plan.workload->measure)
            plan.workload->measure(&plan, result);
        else
            measure(&plan, result);
        if (plan_ok(&plan) && plan.workload->conclude)
            plan.workload->conclude(&plan, result);
    }
    if (compute_status(compute) == RESULT_OUT_OF_MEMORY && plan.may_shrink &&
        attempt->shrink < MAX_SHRINKS) {
        attempt->shrink++;
        again = true;
    }
    attempt->group_limit = plan.group_limit;
    attempt->build_s = plan.build_s;
    attempt->compare_with_copy = plan.compare_with_copy;
    attempt->exceeds_power_cap = plan.exceeds_power_cap;
    if (again)
        result_free(result);
    else
        finish(&plan, result);
    compute_reset(compute);
    plan_free(&plan);
    return !again;
}

/* The first variant from here on that is meant for the device. The last is meant for all. */
static const struct variant *next_suitable(const struct variant *variant, unsigned traits)
{
    while (variant[1].name && (variant->needs | variant->suits) & ~traits)
        variant++;
    return variant;
}

/* Returns whether the result is to be compared with mem_copy. */
static bool run_workload(struct harness *harness, const struct harness_run *run,
                         struct result *result)
{
    struct compute *compute = harness->compute;
    if (!compute_ok(compute)) {
        result_init(result, compute_status(compute), compute_message(compute));
        return false;
    }
    /* A suite passes its parameters on to members that may not take them. */
    struct error error;
    if (!params_validate(&run->params, &error)) {
        result_init(result, RESULT_UNSUPPORTED, error.message);
        return false;
    }
    const struct traits *traits = compute_traits(compute);
    const struct param_value *wanted = params_find(&run->params, "variant");
    const struct variant *variants = run->params.workload->variants;
    struct attempt attempt = {
        .variant = wanted->given ? &variants[(size_t)wanted->number]
                                 : next_suitable(variants, traits->bits),
        .group_limit = traits->max_group,
        .is_warm = clock_now_s() - harness->loaded_until_s < stays_warm_s,
        .rested_s = harness->rested_s,
    };
    for (;;) {
        while (!try_variant(compute, run, &attempt, result))
            ;
        /* Only a variant that cannot run gives way to the next. A wrong result is never retried. */
        if ((result->status != RESULT_UNSUPPORTED && result->status != RESULT_BUILD_FAILED) ||
            wanted->given || !attempt.variant[1].name)
            break;
        result_free(result);
        attempt.variant = next_suitable(attempt.variant + 1, traits->bits);
        attempt.group_limit = traits->max_group;
    }
    if (result->status != RESULT_OK)
        return false;
    harness->loaded_until_s = clock_now_s();
    if (attempt.exceeds_power_cap)
        harness->rested_s = harness->loaded_until_s + power_cap_memory_s;
    return attempt.compare_with_copy;
}

/* The copy is no part of the run, so it adds no progress and no load to the run's conditions. */
static bool beat_aside(void *context, double progress, bool loaded)
{
    const struct harness_run *run = context;
    (void)progress;
    (void)loaded;
    return run->heartbeat(run->heartbeat_context, 0, false);
}

/* Too little memory for it only leaves the rate unknown. Any other failure is the device's, and
 * becomes the run's result. */
static void measure_copy(struct harness *harness, const struct harness_run *run,
                         struct result *result)
{
    struct harness_run copy = {.free_bytes = run->free_bytes, beat_aside, (void *)run};
    struct result copied;
    params_init(&copy.params, catalogue_find(catalogue, "mem_copy"));
    run_workload(harness, &copy, &copied);
    if (copied.status == RESULT_OK) {
        harness->copy_bytes_per_s = copied.value;
    } else if (copied.status != RESULT_OUT_OF_MEMORY) {
        char message[MESSAGE_SIZE];
        text_format(message, sizeof message, "in mem_copy, which it is compared with: %s",
                    copied.message);
        result->status = copied.status;
        result->message = mem_strdup(message);
        cJSON_Delete(result->details);
        result->details = copied.details ? copied.details : cJSON_CreateObject();
        copied.details = NULL;
        json_add_text(result->details, "failed_in", copy.params.workload->name);
    }
    result_free(&copied);
}

void harness_run(struct harness *harness, const struct harness_run *run, struct result *result)
{
    if (!run_workload(harness, run, result))
        return;
    if (!harness->copy_bytes_per_s)
        measure_copy(harness, run, result);
    json_add_measure(result->details, "share_of_copy", result->value / harness->copy_bytes_per_s);
}
