#include "bench/verify.h"

#include "base/mem.h"
#include "bench/search.h"
#include "bench/stage.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    WHOLE_BUDGET = 1 << 22,  /* input reads up to which the host checks everything */
    SAMPLE_BUDGET = 1 << 19, /* those spent on samples beyond that */
    MIN_STRETCHES = 3,
    MAX_STRETCHES = 64,
    CHUNK_VALUES = 1 << 18, /* fetched at a time */
    READS_PER_BEAT = 1 << 15,
};

void verify_report(struct plan *plan, uint64_t wrong_values, uint64_t index, double expected,
                   double got)
{
    if (plan->wrong.count) {
        plan->wrong.count += wrong_values;
        return;
    }
    plan->wrong = (struct mismatches){
        .count = wrong_values, .index = index, .expected = expected, .got = got};
    if (isfinite(got))
        plan_fail(plan, RESULT_WRONG, "output %" PRIu64 " is %.10g and should be %.10g", index, got,
                  expected);
    else
        plan_fail(plan, RESULT_WRONG,
                  "output %" PRIu64 " was not written, or is not finite; it should be %.10g", index,
                  expected);
}

void verify_describe(struct plan *plan)
{
    if (json_member(plan->details, "wrong_values"))
        return;
    if (!plan->wrong.count) {
        cJSON_AddNullToObject(plan->details, "wrong_values");
        cJSON_AddNullToObject(plan->details, "first_wrong");
        return;
    }
    json_add_number(plan->details, "wrong_values", (double)plan->wrong.count);
    cJSON *first = cJSON_AddObjectToObject(plan->details, "first_wrong");
    json_add_number(first, "index", (double)plan->wrong.index);
    json_add_number(first, "expected", plan->wrong.expected);
    json_add_number(first, "got", plan->wrong.got);
}

/* Counts the value as checked, and its error towards the run's greatest. */
static inline bool is_right(struct plan *plan, double actual, struct expected expected,
                            double tolerance)
{
    double error = actual == expected.value ? 0 : fabs(actual - expected.value) / expected.scale;
    plan->checked++;
    if (!(plan->tolerance >= tolerance))
        plan->tolerance = tolerance;
    if (!(plan->max_error >= error))
        plan->max_error = error;
    return error <= tolerance;
}

void verify_value(struct plan *plan, uint64_t index, double actual, struct expected expected,
                  double tolerance)
{
    if (!is_right(plan, actual, expected, tolerance))
        verify_report(plan, 1, index, expected.value, actual);
}

/* The host's pass over an array. A failed plan can fetch nothing more, so wrong values are counted
 * here and reported at the end. */
struct comparison {
    struct plan *plan;
    const struct array *array;
    struct mismatches wrong;
    bool stopped;
};

/* A cancellation must not hide a wrong value that has been found. */
static void beat(struct comparison *comparison)
{
    struct plan *plan = comparison->plan;
    if (comparison->wrong.count)
        comparison->stopped = !plan_ok(plan) || !plan->heartbeat(plan->heartbeat_context,
                                                                 plan->progress, plan->loaded);
    else
        comparison->stopped = !plan_beat(plan);
}

static void compare_stretch(struct comparison *comparison, const void *elements, uint64_t start,
                            uint64_t length)
{
    const struct array *array = comparison->array;
    struct mismatches *wrong = &comparison->wrong;
    uint64_t between_beats = MAX(READS_PER_BEAT / MAX(array->cost, 1), 1);
    for (uint64_t done = 0; done < length;) {
        beat(comparison);
        if (comparison->stopped)
            return;
        for (uint64_t end = MIN(done + between_beats, length); done < end; done++) {
            double actual = element_value(array->element, elements, done);
            struct expected expected = array->reference(comparison->plan, start + done);
            if (is_right(comparison->plan, actual, expected, array->tolerance))
                continue;
            if (!wrong->count)
                *wrong = (struct mismatches){
                    .index = start + done, .expected = expected.value, .got = actual};
            wrong->count++;
        }
    }
}

static void compare_all(struct comparison *comparison)
{
    const struct array *array = comparison->array;
    size_t size = element_bytes(array->element);
    void *elements = mem_alloc(MIN(array->count, CHUNK_VALUES) * size);
    for (uint64_t start = 0; start < array->count && !comparison->stopped; start += CHUNK_VALUES) {
        uint64_t length = MIN(array->count - start, CHUNK_VALUES);
        compute_read(comparison->plan->compute, array->memory, start * size, length * size,
                     elements);
        stage_wait(comparison->plan, NULL);
        compare_stretch(comparison, elements, start, length);
    }
    free(elements);
}

/* The first stretch and the last are the array's ends, and the others lie at random. */
static void compare_samples(struct comparison *comparison, uint64_t stretches, uint64_t length)
{
    const struct array *array = comparison->array;
    size_t size = element_bytes(array->element);
    uint32_t key = plan_key(comparison->plan);
    uint64_t last_start = array->count - length;
    uint64_t starts[MAX_STRETCHES] = {0};
    for (unsigned i = 1; i < stretches - 1; i++)
        starts[i] =
            ((uint64_t)random_word(key, i, 0) << 32 | random_word(key, i, 1)) % (last_start + 1);
    starts[stretches - 1] = last_start;

    char *elements = mem_alloc(stretches * length * size);
    for (unsigned i = 0; i < stretches; i++)
        compute_read(comparison->plan->compute, array->memory, starts[i] * size, length * size,
                     elements + i * length * size);
    stage_wait(comparison->plan, NULL);
    for (unsigned i = 0; i < stretches && !comparison->stopped; i++)
        compare_stretch(comparison, elements + i * length * size, starts[i], length);
    free(elements);
}

static void compare_with_reference(struct plan *plan, const struct array *array)
{
    struct comparison comparison = {.plan = plan, .array = array};
    uint64_t cost = MAX(array->cost, 1);
    uint64_t length = MAX(SAMPLE_BUDGET / MAX_STRETCHES / cost, cost > SAMPLE_BUDGET ? 1 : 4);
    uint64_t affordable = 2 * WHOLE_BUDGET / (array->stretch_cost + length * cost);
    uint64_t stretches = MIN(MAX(affordable, MIN_STRETCHES), MAX_STRETCHES);
    if (!array->cost || array->count <= MAX(WHOLE_BUDGET / cost, length * stretches))
        compare_all(&comparison);
    else
        compare_samples(&comparison, stretches, length);
    const struct mismatches *wrong = &comparison.wrong;
    if (wrong->count)
        verify_report(plan, wrong->count, wrong->index, wrong->expected, wrong->got);
}

static void verify_output(struct plan *plan, const struct array *array)
{
    /* The search comes first, as it counts over all of the array. */
    struct mismatches found = array->search ? search_output(plan, array) : (struct mismatches){0};
    if (found.count)
        verify_report(plan, found.count, found.index, found.expected, found.got);
    else if (plan_ok(plan))
        compare_with_reference(plan, array);
}

void verify_arrays(struct plan *plan)
{
    stage_enqueue(plan, PHASE_AGAIN, NULL);
    for (const struct array *array = plan->arrays; array && plan_ok(plan); array = array->next) {
        if (array->reference)
            verify_output(plan, array);
        else if (array->search)
            search_input(plan, array);
    }
}

void *verify_fetch(struct plan *plan, const struct array *array)
{
    void *elements = mem_alloc(array_bytes(array));
    compute_read(plan->compute, array->memory, 0, array_bytes(array), elements);
    stage_wait(plan, NULL);
    return elements;
}
