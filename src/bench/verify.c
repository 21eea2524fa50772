#include "bench/verify.h"

#include "base/mem.h"
#include "bench/stage.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    WHOLE_BUDGET = 1 << 22,  /* input reads up to which everything is checked */
    SAMPLE_BUDGET = 1 << 19, /* those spent on samples beyond that */
    STRETCHES = 64,
};

static double half_value(uint16_t bits)
{
    int exponent = bits >> 10 & 31;
    int fraction = bits & 1023;
    double size = exponent == 31 ? NAN
                  : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits & 0x8000 ? -size : size;
}

static double element_value(enum element element, const void *elements, uint64_t index)
{
    switch (element) {
    case ELEMENT_F16:
        return half_value(((const uint16_t *)elements)[index]);
    case ELEMENT_F32:
        return ((const float *)elements)[index];
    case ELEMENT_F64:
        return ((const double *)elements)[index];
    default:
        return ((const uint32_t *)elements)[index];
    }
}

void verify_report(struct plan *plan, uint64_t wrong_values, uint64_t index, double expected,
                   double got)
{
    if (plan->wrong.count) {
        plan->wrong.count += wrong_values;
        return;
    }
    plan->wrong = (struct mismatches){
        .count = wrong_values, .index = index, .expected = expected, .got = got};
    plan_fail(plan, RESULT_WRONG, "output %" PRIu64 " is %.10g and should be %.10g", index, got,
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

void verify_value(struct plan *plan, uint64_t index, double actual, struct expected expected,
                  double tolerance)
{
    double error = actual == expected.value ? 0 : fabs(actual - expected.value) / expected.scale;
    plan->checked++;
    if (!(plan->tolerance >= tolerance))
        plan->tolerance = tolerance;
    if (!(plan->max_error >= error))
        plan->max_error = error;
    if (!(error <= tolerance))
        verify_report(plan, 1, index, expected.value, actual);
}

/* The first stretch and the last are the ends. */
static uint64_t stretch_start(uint32_t key, unsigned stretch, uint64_t last_start)
{
    uint64_t random = (uint64_t)random_word(key, stretch, 0) << 32 | random_word(key, stretch, 1);
    return stretch == 0 ? 0 : stretch == STRETCHES - 1 ? last_start : random % (last_start + 1);
}

static void check_array(struct plan *plan, const struct array *array)
{
    uint64_t count = array->count;
    uint64_t length = array->cost ? MAX(SAMPLE_BUDGET / STRETCHES / array->cost, 4) : 0;
    bool whole = !array->cost || count <= MAX(WHOLE_BUDGET / array->cost, length * STRETCHES);
    unsigned stretches = whole ? 1 : STRETCHES;
    length = whole ? count : length;
    size_t size = element_bytes(array->element);
    uint32_t key = plan_key(plan);

    char *elements = mem_alloc(stretches * length * size);
    for (unsigned i = 0; i < stretches; i++)
        compute_read(plan->compute, array->memory, stretch_start(key, i, count - length) * size,
                     length * size, elements + i * length * size);
    stage_wait(plan, NULL);
    uint64_t between_beats = 4096 / MAX(MIN(array->cost, 4096), 1);
    for (unsigned i = 0; i < stretches; i++) {
        uint64_t start = stretch_start(key, i, count - length);
        for (uint64_t j = 0, next_beat = 0; j < length; j++) {
            if (j == next_beat && !plan_beat(plan))
                break;
            next_beat += j == next_beat ? between_beats : 0;
            verify_value(plan, start + j, element_value(array->element, elements, i * length + j),
                         array->reference(plan, start + j), array->tolerance);
        }
    }
    free(elements);
    if (!whole && array->element != ELEMENT_U32 && plan_ok(plan) &&
        stage_has_unwritten(plan, array))
        plan_fail(plan, RESULT_WRONG, "an output was not written, or is not a finite number");
}

void verify_arrays(struct plan *plan)
{
    for (const struct array *array = plan->arrays; array && plan_ok(plan); array = array->next)
        if (array->reference)
            check_array(plan, array);
}

void *verify_fetch(struct plan *plan, const struct array *array)
{
    void *elements = mem_alloc(array_bytes(array));
    compute_read(plan->compute, array->memory, 0, array_bytes(array), elements);
    stage_wait(plan, NULL);
    return elements;
}
