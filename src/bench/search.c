#include "bench/search.h"

#include "base/mem.h"
#include "bench/stage.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct search {
    struct step *step;
    struct array *counts; /* of wrong words, for each group */
    uint64_t group_bytes;
};

static struct search *add_search(struct plan *plan, struct array *array, uint64_t group_blocks)
{
    struct search *search = array->search = plan_keep(plan, sizeof *search);
    search->group_bytes = 16 * group_blocks;
    search->counts =
        plan_output(plan, ELEMENT_U32, divide_up(array_bytes(array), search->group_bytes));
    return search;
}

void search_add_input_step(struct plan *plan, struct array *array, uint64_t group_blocks)
{
    struct search *search = add_search(plan, array, group_blocks);
    uint64_t groups = search->counts->count;
    search->step = plan_step(plan, PHASE_SEARCH, "find_changed", groups,
                             ARGS(ARRAY(array), INDEX(array->count), UINT(array->fill),
                                  UINT(array->key), FLOAT(array->low), FLOAT(array->range),
                                  ARRAY(search->counts), UINT(groups)));
}

void search_add_output_step(struct plan *plan, struct array *array, uint64_t group_blocks)
{
    /* The exponent's bits in even words, in odd words, and in a word's lower half. */
    static const uint32_t exponents[][3] = {[ELEMENT_F16] = {0x7c000000, 0x7c000000, 0x7c00},
                                            [ELEMENT_F32] = {0x7f800000, 0x7f800000, 0},
                                            [ELEMENT_F64] = {0, 0x7ff00000, 0}};
    const uint32_t *masks = exponents[array->element];
    struct search *search = add_search(plan, array, group_blocks);
    search->step =
        plan_step(plan, PHASE_SEARCH, "find_wrong", search->counts->count,
                  ARGS(ARRAY(array), ARRAY(array->twin ? array->twin : array),
                       UINT(array->twin ? TWIN_SHIFT_WORDS / 4 : 0),
                       INDEX(array->count * element_bytes(array->element) / 4), UINT(masks[0]),
                       UINT(masks[1]), UINT(masks[2]), ARRAY(search->counts)));
}

/* Of two computations that differ, the one that is further from the host's reference is wrong. */
static struct mismatches judge(const struct plan *plan, const struct array *array, uint64_t index,
                               double timed, double again)
{
    double reference = array->reference(plan, index).value;
    bool timed_is_right = isfinite(timed) && !(fabs(again - reference) <= fabs(timed - reference));
    double other = timed_is_right ? timed : again;
    return (struct mismatches){.count = 1,
                               .index = index,
                               .expected = isfinite(other) ? other : reference,
                               .got = timed_is_right ? again : timed};
}

/* The host's own look at the values of one group. The count is 0 if none is wrong. */
static struct mismatches find_first(struct plan *plan, const struct array *array, uint64_t group)
{
    size_t size = element_bytes(array->element);
    uint64_t offset = group * array->search->group_bytes;
    uint64_t bytes = MIN(array->search->group_bytes, array->count * size - offset);
    char *timed = mem_alloc(bytes);
    char *again = mem_alloc(bytes);
    compute_read(plan->compute, array->memory, offset, bytes, timed);
    if (array->twin)
        compute_read(plan->compute, array->twin->memory, offset + 4 * TWIN_SHIFT_WORDS, bytes,
                     again);
    stage_wait(plan, NULL);
    if (!array->twin)
        memcpy(again, timed, bytes);
    struct mismatches first = {0};
    for (uint64_t i = 0; i < bytes / size && !first.count && plan_ok(plan); i++) {
        double value = element_value(array->element, timed, i);
        if (!isfinite(value) || memcmp(timed + i * size, again + i * size, size) != 0)
            first = judge(plan, array, offset / size + i, value,
                          element_value(array->element, again, i));
    }
    free(timed);
    free(again);
    return first;
}

/* Returns the count of wrong words, and gives the first group that has one. */
static uint64_t run_search(struct plan *plan, const struct search *search, uint64_t *first_group)
{
    uint64_t groups = search->counts->count;
    uint32_t *counts = mem_alloc(groups * sizeof *counts);
    stage_enqueue_step(plan, search->step, NULL);
    compute_read(plan->compute, search->counts->memory, 0, groups * sizeof *counts, counts);
    stage_wait(plan, NULL);

    uint64_t total = 0;
    for (uint64_t group = 0; group < groups && plan_ok(plan); group++) {
        if (!total)
            *first_group = group;
        /* A group that did not run has left poison, and has cleared none of its values. */
        total += MIN(counts[group], search->group_bytes / 4);
    }
    free(counts);
    return total;
}

void search_input(struct plan *plan, const struct array *array)
{
    uint64_t first_group = 0;
    uint64_t total = run_search(plan, array->search, &first_group);
    if (total)
        plan_fail(plan, RESULT_WRONG,
                  "an input in the device's memory is not what was written there, in %" PRIu64
                  " of its %" PRIu64 " values",
                  MIN(total, array->count), array->count);
}

struct mismatches search_output(struct plan *plan, const struct array *array)
{
    uint64_t first_group = 0;
    uint64_t total = run_search(plan, array->search, &first_group);
    if (!total) {
        if (array->twin && plan_ok(plan))
            plan->recomputed += (double)array->count;
        return (struct mismatches){0};
    }
    struct mismatches found = find_first(plan, array, first_group);
    if (found.count)
        found.count = MIN(total, array->count);
    else
        plan_fail(plan, RESULT_WRONG,
                  "the device's search of its output found wrong values where the host sees none");
    return found;
}
