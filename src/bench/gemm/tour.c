#include "bench/gemm/tour.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "bench/catalogue.h"
#include "bench/gemm/product.h"
#include "bench/harness.h"

#include <math.h>

enum {
    MAX_LAPS = 120
};
static const double longest_lap_s = 60;
static const double full_memtest_s = 3; /* a shorter stage takes a smaller part of the memory */

/* The time of a stage that the device cannot run goes to those after it. Any device can run the
 * last, which gives the burn its figure. */
static const struct stage {
    const char *name;
    double share; /* of a lap's time, against the others */
    bool is_memtest;
} stages[] = {{"bf16", 2},
              {"fp8", 2},
              {"tf32", 2},
              {"int8", 2},
              {"fp16", 2},
              {"fp64", 2},
              {"memtest", 1, .is_memtest = true},
              {"fp32", 2}};

enum {
    STAGE_COUNT = COUNT_OF(stages)
};

struct tour {
    struct plan *plan;
    const char *stage_name; /* of the one that is running */
    double start_s;
    double total_s;
    bool at_full_power;                 /* the stage that is running is meant to be */
    struct result slowest[STAGE_COUNT]; /* of the laps so far */
    double lap_rates[MAX_LAPS];         /* of the last stage */
    size_t laps;                        /* that are done */
    double screens;
    double operations_checked;
    char shortfall[MESSAGE_SIZE]; /* why a part of the card was not tested; or empty */
};

/* Only the products count as load, so that the readings of a burn show what they reached. */
static bool beat(void *context, double progress, bool loaded)
{
    struct tour *tour = context;
    struct plan *plan = tour->plan;
    (void)progress;
    plan->progress = fmin((clock_now_s() - tour->start_s) / fmax(tour->total_s, 1e-3), 0.99);
    return plan->heartbeat(plan->heartbeat_context, plan->progress, loaded && tour->at_full_power);
}

static void pass_figure_on(void *context, const char *stage, double value, const char *unit)
{
    const struct tour *tour = context;
    (void)stage;
    if (tour->plan->on_figure && tour->at_full_power)
        tour->plan->on_figure(tour->plan->heartbeat_context, tour->stage_name, value, unit);
}

/* A failure becomes the burn's, with the stage's details and what is needed to run it alone. */
static void fail_with(struct plan *plan, const char *name, const char *workload,
                      const struct result *failed)
{
    plan_fail(plan, failed->status, "in %s: %s", name, result_explain(failed));
    cJSON_Delete(plan->details);
    plan->details = cJSON_Duplicate(failed->details, true);
    cJSON_DeleteItemFromObject(plan->details, "values_checked");
    cJSON *stage = cJSON_AddObjectToObject(plan->details, "failed_stage");
    json_add_text(stage, "workload", workload);
    cJSON_AddItemToObject(stage, "params", cJSON_Duplicate(failed->params, true));
}

/* Deletes the parameters, which are valid. The caller frees the result. */
static struct result perform(struct tour *tour, const char *name, const char *workload,
                             cJSON *params)
{
    struct plan *plan = tour->plan;
    struct harness harness = {.compute = plan->compute};
    struct harness_run run = {.free_bytes = plan->free_bytes,
                              .heartbeat = beat,
                              .heartbeat_context = tour,
                              .on_figure = pass_figure_on};
    struct error error;
    tour->stage_name = name;
    params_init(&run.params, catalogue_find(catalogue, workload));
    params_parse(&run.params, params, &error);
    params_choose(&run.params, "seed", plan_key(plan));
    cJSON_Delete(params);

    struct result result;
    harness_run(&harness, &run, &result);
    plan->build_s += fmax(result.build_s, 0);
    plan->checked += (double)json_count(result.details, "values_checked");
    if (result.status == RESULT_INCOMPLETE || result.status == RESULT_BUILD_FAILED)
        text_format(tour->shortfall, sizeof tour->shortfall, "in %s: %s", name,
                    result_explain(&result));
    else if (result.status != RESULT_OK && result.status != RESULT_UNSUPPORTED)
        fail_with(plan, name, workload, &result);
    return result;
}

static cJSON *params_of(const struct plan *plan, const struct stage *stage, double seconds)
{
    cJSON *params = stage->is_memtest ? cJSON_CreateObject() : params_to_json(&plan->params, true);
    cJSON_DeleteItemFromObject(params, "seed");
    cJSON_DeleteItemFromObject(params, "seconds");
    /* It is the first choice in any case, and lacks the wide types. */
    if (plan->variant == &product_variants[VARIANT_WGMMA])
        cJSON_DeleteItemFromObject(params, "variant");
    if (!stage->is_memtest) {
        json_add_text(params, "precision", stage->name);
        json_add_number(params, "seconds", seconds);
    } else if (seconds < full_memtest_s) {
        double most = plan->traits->shares_host_memory ? 0.05 : 0.8;
        json_add_number(params, "fraction", most * fmax(seconds / full_memtest_s, 0.01));
    }
    return params;
}

static void run_screen(struct tour *tour)
{
    tour->at_full_power = false;
    struct result result = perform(tour, "screen", "screen", NULL);
    tour->screens += result.status == RESULT_OK;
    tour->operations_checked += fmax(json_number(result.details, "operations_checked"), 0);
    result_free(&result);
}

static void run_stage(struct tour *tour, size_t index, double seconds)
{
    const struct stage *stage = &stages[index];
    tour->at_full_power = !stage->is_memtest;
    struct result result = perform(tour, stage->name, stage->is_memtest ? "memtest" : "burn",
                                   params_of(tour->plan, stage, seconds));
    if (result.status == RESULT_OK && !stage->is_memtest)
        run_screen(tour);
    tour->lap_rates[tour->laps] = result.value;
    if (!tour->laps || result.value < tour->slowest[index].value) {
        result_free(&tour->slowest[index]);
        tour->slowest[index] = result;
    } else {
        result_free(&result);
    }
}

static void run_lap(struct tour *tour, double end_s)
{
    for (size_t i = 0; i < STAGE_COUNT && plan_ok(tour->plan); i++) {
        double shares_left = 0;
        for (size_t later = i; later < STAGE_COUNT; later++)
            shares_left += stages[later].share;
        run_stage(tour, i, fmax(end_s - clock_now_s(), 0) * stages[i].share / shares_left);
    }
    tour->laps++;
}

static void copy_member(cJSON *to, const cJSON *from, const char *key)
{
    const cJSON *member = json_member(from, key);
    if (member)
        cJSON_AddItemToObject(to, key, cJSON_Duplicate(member, true));
}

static void describe(const struct tour *tour, cJSON *details)
{
    cJSON *list = cJSON_AddArrayToObject(details, "stages");
    for (size_t i = 0; i < STAGE_COUNT; i++) {
        const struct result *result = &tour->slowest[i];
        cJSON *entry = json_append_object(list);
        json_add_text(entry, "stage", stages[i].name);
        json_add_text(entry, "status", result_status_names[result->status]);
        json_add_measure(entry, "value", result->value);
        json_add_text(entry, "unit", stages[i].is_memtest ? "B/s" : "FLOP/s");
        json_add_text(entry, "variant",
                      result->status == RESULT_OK ? json_text(result->params, "variant") : NULL);
        copy_member(entry, result->details, "series");
    }
    json_add_number(details, "screens", tour->screens);
    json_add_number(details, "operations_checked", tour->operations_checked);
    if (tour->laps == 1) {
        copy_member(details, tour->slowest[STAGE_COUNT - 1].details, "series_step_seconds");
        copy_member(details, tour->slowest[STAGE_COUNT - 1].details, "series");
        return;
    }
    json_add_measure(details, "series_step_seconds", tour->total_s / (double)tour->laps);
    cJSON *series = cJSON_AddArrayToObject(details, "series");
    for (size_t lap = 0; lap < tour->laps; lap++)
        cJSON_AddItemToArray(series, json_measure(tour->lap_rates[lap]));
}

static void conclude(const struct tour *tour, struct result *result)
{
    struct plan *plan = tour->plan;
    const struct result *last = &tour->slowest[STAGE_COUNT - 1];
    describe(tour, plan->details);
    if (tour->shortfall[0])
        plan_fail(plan, RESULT_INCOMPLETE, "%s", tour->shortfall);
    if (last->status != RESULT_OK)
        plan_fail(plan, last->status, "%s", result_explain(last));
    result->value = last->value;
    result->median_s = last->median_s;
    result->min_s = last->min_s;
    result->max_s = last->max_s;
    result->samples = last->samples;
    result->host_timer = last->host_timer;
    plan->max_error = last->max_error;
    plan->tolerance = last->tolerance;
}

void tour_run(struct plan *plan, struct result *result)
{
    struct tour tour = {
        .plan = plan, .start_s = clock_now_s(), .total_s = params_number(&plan->params, "seconds")};
    size_t laps = (size_t)fmin(fmax(ceil(tour.total_s / longest_lap_s), 1), MAX_LAPS);
    while (tour.laps < laps && plan_ok(plan))
        run_lap(&tour, tour.start_s + tour.total_s * (double)(tour.laps + 1) / (double)laps);
    if (plan_ok(plan))
        conclude(&tour, result);
    for (size_t i = 0; i < STAGE_COUNT; i++)
        result_free(&tour.slowest[i]);
}
