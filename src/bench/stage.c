#include "bench/stage.h"

#include "base/clock.h"
#include "base/embed.h"
#include "base/mem.h"
#include "base/text.h"
#include "bench/host_memory.h"
#include "bench/search.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

EMBED(random_source, "kernels/random.h");
EMBED(common_source, "kernels/common.cl");
EMBED(support_source, "kernels/support.cl");

/* Short enough for a display's watchdog and a prompt cancellation. */
static const double longest_launch_s = 0.05;

static unsigned support_group(const struct plan *plan)
{
    return plan->traits->bits & TRAIT_CPU ? 1 : plan_group_within(plan, 256);
}

static unsigned support_depth(const struct plan *plan)
{
    return plan->traits->bits & TRAIT_CPU ? 1024 : 8;
}

static bool is_support(const struct step *step)
{
    return step->phase == PHASE_SUPPORT || step->phase == PHASE_SEARCH;
}

static unsigned group_of(const struct plan *plan, const struct step *step)
{
    return is_support(step) ? support_group(plan) : plan->group;
}

static bool is_wide(const struct plan *plan)
{
    for (const struct array *array = plan->arrays; array; array = array->next)
        if (MAX(array->count, array_bytes(array) / 4) >= 1ULL << 31)
            return true;
    return false;
}

static void check_fit(struct plan *plan)
{
    uint64_t device_bytes = 0;
    uint64_t host_bytes = 0;
    for (const struct array *array = plan->arrays; array; array = array->next) {
        *(array->place >= PLACE_PINNED ? &host_bytes : &device_bytes) += array_bytes(array);
        if (array_bytes(array) > plan->traits->max_alloc_bytes)
            plan_fail(plan, RESULT_OUT_OF_MEMORY,
                      "it needs a buffer of %" PRIu64 " bytes, and the device's limit is %" PRIu64,
                      array_bytes(array), plan->traits->max_alloc_bytes);
    }
    for (const struct step *step = plan->steps; step; step = step->next)
        if (step->groups > UINT32_MAX)
            plan_fail(plan, RESULT_OUT_OF_MEMORY,
                      "it needs %" PRIu64 " work-groups, and the limit is %" PRIu32, step->groups,
                      UINT32_MAX);
    if (plan->traits->shares_host_memory)
        device_bytes += host_bytes;
    if (device_bytes > plan->free_bytes)
        plan_fail(plan, RESULT_OUT_OF_MEMORY,
                  "it needs %" PRIu64 " bytes in all, and the limit is the %" PRIu64
                  " that are free",
                  device_bytes, plan->free_bytes);
    /* The kernel would promise it, and kill a process when it is touched. */
    uint64_t spare_bytes = host_bytes ? host_memory_spare_bytes() : 0;
    if (host_bytes > spare_bytes)
        plan_fail(plan, RESULT_OUT_OF_MEMORY,
                  "it needs %" PRIu64 " bytes of the host's memory, and the limit is %" PRIu64,
                  host_bytes, spare_bytes);
}

static void allocate(struct plan *plan, struct array *array)
{
    if (array->place == PLACE_BUFFER)
        array->memory = compute_buffer(plan->compute, array_bytes(array));
    else if (array->place == PLACE_IMAGE)
        array->memory =
            compute_image(plan->compute, array->image_width, array->count / 4 / array->image_width);
    else
        array->host =
            compute_host_memory(plan->compute, array_bytes(array), array->place == PLACE_PINNED);
}

static void fill_on_host(const struct array *array)
{
    if (array->fill == FILL_POISON)
        memset(array->host, 0xff, array_bytes(array));
    else
        array_write_ramp(array->host, array_bytes(array) / 4, array->key);
}

static void build_step(struct plan *plan, struct step *step)
{
    bool support = is_support(step);
    struct buffer options = {0};
    buffer_printf(&options, "-w -DGROUP=%u -DWIDTH=%u -DDEPTH=%u%s%s%s", group_of(plan, step),
                  support ? 1 : plan->width, support ? support_depth(plan) : plan->depth,
                  is_wide(plan) ? " -DWIDE" : "",
                  plan->traits->bits & TRAIT_FMA ? " -DHAS_FMA" : "",
                  support ? "" : buffer_text(&plan->options));
    const char *sources[MAX_HEADERS + 5] = {random_source, common_source};
    size_t count = 2;
    for (size_t i = 0; !support && i < plan->header_count; i++)
        sources[count++] = plan->headers[i];
    if (!support && plan->extra_source)
        sources[count++] = plan->extra_source;
    sources[count] = support ? support_source : plan->source;
    double start_s = clock_now_s();
    step->kernel = compute_build(plan->compute, sources, options.data, step->name);
    plan->build_s += clock_now_s() - start_s;
    buffer_free(&options);
    plan_beat(plan);
}

void stage_bind(struct plan *plan, const struct step *step)
{
    for (unsigned i = 0; step->args[i].kind != ARG_END; i++) {
        const struct arg *arg = &step->args[i];
        uint32_t narrow = (uint32_t)arg->whole;
        float single = (float)arg->real;
        const void *value = &narrow;
        size_t size = sizeof narrow;
        if (arg->kind == ARG_ARRAY) {
            value = &arg->array->memory;
            size = sizeof arg->array->memory;
        } else if (arg->kind == ARG_FLOAT) {
            value = &single;
        } else if (arg->kind == ARG_DOUBLE || (arg->kind == ARG_INDEX && is_wide(plan))) {
            value = arg->kind == ARG_DOUBLE ? (const void *)&arg->real : &arg->whole;
            size = sizeof(uint64_t);
        }
        compute_set_arg(plan->compute, step->kernel, i + 1, value, size);
    }
}

static void add_support_steps(struct plan *plan)
{
    static const char *const fills[] = {"fill_poison", "fill_ramp", "fill_words",
                                        "fill_f16",    "fill_f32",  "fill_f64"};
    uint64_t group_blocks = (uint64_t)support_group(plan) * support_depth(plan);
    for (struct array *array = plan->arrays; array; array = array->next) {
        if (array->place != PLACE_BUFFER)
            continue;
        uint64_t blocks = array_bytes(array) / 16;
        array->filling =
            plan_step(plan, PHASE_SUPPORT, fills[array->fill], divide_up(blocks, group_blocks),
                      ARGS(ARRAY(array), INDEX(blocks), UINT(array->key), FLOAT(array->low),
                           FLOAT(array->range)));
        if (array->fill == FILL_F32 || array->fill == FILL_WORDS)
            search_add_input_step(plan, array, group_blocks);
        if (array->twin || (array->reference && array->cost && array->element != ELEMENT_U32))
            search_add_output_step(plan, array, group_blocks);
    }
}

bool stage_build(struct plan *plan)
{
    add_support_steps(plan);
    check_fit(plan);
    for (struct step *step = plan->steps; step && plan_ok(plan); step = step->next) {
        build_step(plan, step);
        unsigned limit = compute_max_group(plan->compute, step->kernel);
        if (plan_ok(plan) && limit < group_of(plan, step)) {
            plan->group_limit = limit;
            return false;
        }
    }
    for (struct array *array = plan->arrays; array; array = array->next)
        allocate(plan, array);
    for (const struct step *step = plan->steps; step; step = step->next)
        stage_bind(plan, step);
    return true;
}

void stage_wait(struct plan *plan, struct sample *sample)
{
    struct compute_span span = compute_wait(plan->compute);
    if (sample) {
        sample->device_s += span.seconds;
        sample->device_end_s = span.end_s;
        sample->host_end_s = span.host_end_s;
        sample->waits++;
    }
}

static void launch(struct plan *plan, const struct step *step, uint64_t first, uint64_t groups)
{
    uint32_t first_group = (uint32_t)first;
    compute_set_arg(plan->compute, step->kernel, 0, &first_group, sizeof first_group);
    compute_launch(plan->compute, step->kernel, groups, group_of(plan, step));
}

static double time_launch(struct plan *plan, const struct step *step, uint64_t first,
                          uint64_t groups)
{
    double start_s = clock_now_s();
    launch(plan, step, first, groups);
    stage_wait(plan, NULL);
    return clock_now_s() - start_s;
}

/* Runs a step for the first time, in launches that start tiny and grow, and so learns its slice.
 * The best rate counts, as a driver may stop to compile at any launch. */
static void run_and_size(struct plan *plan, struct step *step)
{
    uint64_t least = MIN(step->groups, plan->traits->compute_units);
    uint64_t most = (1ULL << 30) / group_of(plan, step);
    stage_wait(plan, NULL);
    plan->build_s += time_launch(plan, step, 0, 1); /* many drivers finish compiling only now */
    double best_rate = 0;
    uint64_t slice = least;
    for (uint64_t first = 0, groups = 0; first < step->groups && plan_beat(plan); first += groups) {
        groups = MIN(slice, step->groups - first);
        best_rate = fmax(best_rate, (double)groups / time_launch(plan, step, first, groups));
        step->slice =
            (uint64_t)fmin(fmax(best_rate * longest_launch_s, (double)least), (double)most);
        slice = MIN(slice * 8, step->slice);
    }
    if (plan_ok(plan)) /* even slices, each of whole rounds of the compute units */
        step->slice =
            round_up(divide_up(step->groups, divide_up(step->groups, step->slice)), least);
}

static void flip_parity(struct plan *plan, const struct step *step)
{
    for (unsigned i = 0; step->args[i].kind != ARG_END; i++) {
        if (step->args[i].kind != ARG_PARITY)
            continue;
        plan->parity ^= 1;
        compute_set_arg(plan->compute, step->kernel, i + 1, &plan->parity, sizeof plan->parity);
    }
}

void stage_enqueue_step(struct plan *plan, struct step *step, struct sample *sample)
{
    flip_parity(plan, step);
    if (!step->slice) {
        run_and_size(plan, step);
        return;
    }
    for (uint64_t first = 0; first < step->groups; first += step->slice) {
        if (first) {
            stage_wait(plan, sample);
            if (!plan_beat(plan))
                return;
        }
        launch(plan, step, first, MIN(step->slice, step->groups - first));
    }
}

void stage_enqueue(struct plan *plan, enum phase phase, struct sample *sample)
{
    for (struct step *step = plan->steps; step && plan_ok(plan); step = step->next)
        if (step->phase == phase)
            stage_enqueue_step(plan, step, sample);
}

void stage_fill(struct plan *plan)
{
    /* The outputs too, so that every page is really on the device before anything is timed. */
    stage_enqueue(plan, PHASE_SUPPORT, NULL);
    for (const struct array *array = plan->arrays; array; array = array->next)
        if (array->host && !array->is_output)
            fill_on_host(array);
    stage_enqueue(plan, PHASE_SETUP, NULL);
    stage_wait(plan, NULL);
}

void stage_poison(struct plan *plan)
{
    static const uint32_t poison[4] = {POISON, POISON, POISON, POISON};
    for (struct array *array = plan->arrays; array && plan_ok(plan); array = array->next) {
        if (array->is_output && array->host)
            fill_on_host(array);
        if (!array->is_output || array->host)
            continue;
        stage_enqueue_step(plan, array->filling, NULL);
        /* From the host as well, in case the device has stopped running kernels. */
        compute_write(plan->compute, array->memory, 0, sizeof poison, poison);
    }
    stage_wait(plan, NULL);
}
