#include "bench/plan.h"

#include "base/mem.h"
#include "base/text.h"

#include <assert.h>
#include <stdlib.h>

struct host_block {
    struct host_block *next;
    void *memory;
};

bool plan_ok(const struct plan *plan)
{
    return compute_ok(plan->compute);
}

bool plan_beat(struct plan *plan)
{
    if (!plan->heartbeat(plan->heartbeat_context, plan->progress, plan->loaded))
        plan_fail(plan, RESULT_INTERRUPTED, "the run was cancelled");
    return plan_ok(plan);
}

void *plan_keep(struct plan *plan, size_t bytes)
{
    struct host_block *block = mem_alloc(sizeof *block);
    *block = (struct host_block){plan->host_blocks, mem_alloc(bytes)};
    plan->host_blocks = block;
    return block->memory;
}

void *plan_state(struct plan *plan, size_t bytes)
{
    plan->state = plan_keep(plan, bytes);
    return plan->state;
}

unsigned plan_group_within(const struct plan *plan, unsigned wanted)
{
    return wanted <= plan->group_limit ? wanted : 1U << (31 - __builtin_clz(plan->group_limit));
}

uint32_t plan_key(struct plan *plan)
{
    return random_word((uint32_t)params_count(&plan->params, "seed"), ++plan->keys_drawn, 1);
}

uint64_t plan_default_bytes(struct plan *plan, uint64_t wanted, unsigned arrays)
{
    uint64_t share = plan->free_bytes / (plan->traits->shares_host_memory ? 4 : 2) / arrays;
    uint64_t bytes = MIN(wanted, MIN(share, plan->traits->max_alloc_bytes));
    /* A power of two, so that it stays the same while free memory wavers. */
    if (bytes < wanted)
        bytes = 1ULL << (63 - __builtin_clzll(bytes | 1));
    plan->may_shrink = true;
    return MAX(bytes >> plan->shrink, 1024);
}

uint64_t plan_streaming_bytes(const struct plan *plan)
{
    /* GPUs do not report their last cache, but it and their bandwidth grow with their memory. */
    uint64_t bytes = plan->traits->shares_host_memory ? 4 * plan->traits->cache_bytes
                                                      : plan->traits->global_bytes / 16;
    uint64_t size = 256ULL << 20;
    while (size * 2 <= bytes && size < 4ULL << 30)
        size *= 2;
    return size;
}

static struct array *add_array(struct plan *plan, struct array array)
{
    struct array **link = &plan->arrays;
    while (*link)
        link = &(*link)->next;
    *link = plan_keep(plan, sizeof array);
    **link = array;
    return *link;
}

struct array *plan_input(struct plan *plan, enum element element, uint64_t count, float low,
                         float range)
{
    static const enum fill fills[] = {FILL_WORDS, FILL_F16, FILL_F32, FILL_F64};
    return add_array(plan, (struct array){element, count, .fill = fills[element],
                                          .key = plan_key(plan), .low = low, .range = range});
}

struct array *plan_ramp(struct plan *plan, uint64_t count)
{
    return add_array(plan,
                     (struct array){ELEMENT_U32, count, .fill = FILL_RAMP, .key = plan_key(plan)});
}

struct array *plan_output(struct plan *plan, enum element element, uint64_t count)
{
    return add_array(plan, (struct array){element, count, .is_output = true, .fill = FILL_POISON});
}

struct array *plan_scratch(struct plan *plan, enum element element, uint64_t count)
{
    return add_array(plan, (struct array){element, count, .fill = FILL_POISON});
}

struct array *plan_expect(struct array *array, plan_reference *reference, double tolerance,
                          uint64_t cost)
{
    array->reference = reference;
    array->tolerance = tolerance;
    array->cost = cost;
    return array;
}

void plan_define(struct plan *plan, const char *format, ...)
{
    char definition[128];
    va_list args;
    va_start(args, format);
    text_vformat(definition, sizeof definition, format, args);
    va_end(args);
    buffer_printf(&plan->options, " -D%s", definition);
}

void plan_add_header(struct plan *plan, const char *source)
{
    assert(plan->header_count < MAX_HEADERS);
    plan->headers[plan->header_count++] = source;
}

struct step *plan_step(struct plan *plan, enum phase phase, const char *name, uint64_t groups,
                       const struct arg *args)
{
    struct step **link = &plan->steps;
    while (*link)
        link = &(*link)->next;
    struct step *step = *link = plan_keep(plan, sizeof *step);
    *step = (struct step){.phase = phase, .name = name, .groups = groups};
    for (size_t i = 0; args[i].kind != ARG_END; i++) {
        assert(i + 1 < MAX_ARGS);
        step->args[i] = args[i];
    }
    return step;
}

void plan_compute_again(struct plan *plan, const struct step *step)
{
    struct step *again = plan_step(plan, PHASE_AGAIN, step->name, step->groups, step->args);
    for (struct arg *arg = again->args; arg->kind != ARG_END; arg++)
        if (arg->kind == ARG_AGAIN)
            arg->whole = step->groups;
    for (struct array *array = plan->arrays; array; array = array->next) {
        if (!array->is_output || !array->reference || array->element == ELEMENT_U32)
            continue;
        uint64_t shift = 4 * TWIN_SHIFT_WORDS / element_bytes(array->element);
        for (struct arg *arg = again->args; arg->kind != ARG_END; arg++) {
            if (arg->array != array)
                continue;
            if (!array->twin)
                array->twin = plan_output(plan, array->element, shift + array->count);
            arg->array = array->twin;
        }
    }
}

void plan_free(struct plan *plan)
{
    while (plan->host_blocks) {
        struct host_block *block = plan->host_blocks;
        plan->host_blocks = block->next;
        free(block->memory);
        free(block);
    }
    buffer_free(&plan->options);
    cJSON_Delete(plan->details);
}
