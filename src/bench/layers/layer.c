#include "bench/layers/layer.h"

#include "base/embed.h"
#include "base/mem.h"
#include "bench/verify.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

EMBED(total_source, "kernels/total.cl");

const struct param_spec layer_shape = {"shape", PARAM_SHAPE,
                                       "NxCxHxW; 64x64x112x112 on a large GPU", 1, 0x1p36};
const struct param_spec layer_pass = {"pass", PARAM_CHOICE, "The layer itself, or its gradients",
                                      .fallback = "forward",
                                      .choices = CHOICES("forward", "backward")};
const struct param_spec layer_length = {"n", PARAM_COUNT, "Elements", 1, 0x1p36};

static uint64_t default_floats(struct plan *plan, unsigned tensors)
{
    uint64_t wanted = 4ULL * (plan->traits->shares_host_memory ? 16 : 64) * 64 * 112 * 112;
    return plan_default_bytes(plan, wanted, tensors) / 4;
}

void *layer_start(struct plan *plan, size_t state_bytes, unsigned tensors)
{
    struct layer *layer = plan_state(plan, state_bytes);
    uint64_t wanted[SHAPE_RANK] = {1, 1, 112, 112};
    if (!params_find(&plan->params, "shape")->known) {
        /* With many tensors' worth of output, as im2col has, the input is smaller. */
        uint64_t planes = default_floats(plan, tensors) / (112 * 112) / (tensors > 8 ? 8 : 1);
        wanted[0] = MAX(planes / 64, 1);
        wanted[1] = MAX(MIN(planes, 64), 1);
    }
    const uint64_t *shape = params_choose_shape(&plan->params, "shape", wanted);
    *layer =
        (struct layer){shape[0],
                       shape[1],
                       shape[2],
                       shape[3],
                       params_count(&plan->params, "shape"),
                       params_find(&plan->params, "pass") && params_count(&plan->params, "pass")};
    plan->compare_with_copy = true;
    return layer;
}

void *layer_start_vector(struct plan *plan, size_t state_bytes, unsigned vectors)
{
    struct layer *layer = plan_state(plan, state_bytes);
    if (!params_find(&plan->params, "n")->known)
        params_choose(&plan->params, "n", (double)default_floats(plan, vectors));
    layer->count = params_count(&plan->params, "n");
    plan->compare_with_copy = true;
    return layer;
}

bool layer_limit_extents(const struct params *params, enum axis first, enum axis last,
                         const char *what, struct error *error)
{
    const uint64_t limit = 1 << 30;
    uint64_t product = 1;
    for (unsigned axis = first; axis <= last; axis++)
        product *= params_find(params, "shape")->shape[axis];
    if (product > limit)
        return FAIL(error, "invalid_parameter",
                    "params.shape: %s takes %s of at most %" PRIu64 ", not %" PRIu64,
                    params->workload->name, what, limit, product);
    return true;
}

bool layer_validate_channels(const struct params *params, struct error *error)
{
    return layer_limit_extents(params, AXIS_C, AXIS_C, "a C", error);
}

void layer_moves(struct plan *plan, double floats)
{
    plan->work += 4 * floats;
}

void layer_add_step(struct plan *plan, const char *name, uint64_t groups, const struct arg *args)
{
    plan_compute_again(plan, plan_step(plan, PHASE_TIMED, name, groups, args));
}

void layer_fit_width(struct plan *plan, uint64_t extent)
{
    while (extent % plan->width)
        plan->width /= 2;
}

const char *layer_total_source(void)
{
    return total_source;
}

static void add_total_step(struct plan *plan, enum phase phase, const struct array *totals)
{
    const struct layer *layer = plan->state;
    uint64_t count = layer->totals->count;
    uint64_t terms = layer->parts->count / count;
    /* Each member loads eight terms at once. A single total has all of a group, as it has in
     * total_if_last(), so that both add in the same order. */
    unsigned team = 1;
    while (team < plan->group && (count == 1 || 8ULL * team < terms))
        team *= 2;
    plan_step(plan, phase, "total", divide_up(count, plan->group / team),
              ARGS(ARRAY(layer->parts), INDEX(terms), UINT(count), UINT(layer->parts_run == 1),
                   UINT(team), ARRAY(totals), UINT(phase != PHASE_TIMED)));
}

void layer_declare_totals(struct plan *plan, struct array *parts, uint64_t count, uint64_t run)
{
    struct layer *layer = plan->state;
    layer->parts = parts;
    layer->parts_run = run;
    layer->totals = plan_output(plan, ELEMENT_F32, count);
    layer->totals_again = plan_output(plan, ELEMENT_F32, TWIN_SHIFT_WORDS + count);
    layer->arrivals = plan_output(plan, ELEMENT_U32, 1);
    add_total_step(plan, PHASE_VERIFY, layer->totals_again);
}

void layer_add_total_step(struct plan *plan)
{
    const struct layer *layer = plan->state;
    add_total_step(plan, PHASE_TIMED, layer->totals);
}

void layer_finish_total(struct plan *plan)
{
    if (!(plan->variant->needs & TRAIT_PTX))
        layer_add_total_step(plan);
}

/* The parts have been checked, so the totals need only be their sums, and the same both times. */
void layer_verify_totals(struct plan *plan)
{
    const struct layer *layer = plan->state;
    if (!layer->totals)
        return;
    uint64_t count = layer->totals->count;
    float *parts = verify_fetch(plan, layer->parts);
    float *totals = verify_fetch(plan, layer->totals);
    float *again = verify_fetch(plan, layer->totals_again);
    struct expected *sums = mem_alloc(count * sizeof *sums);
    for (uint64_t i = 0; i < layer->parts->count; i++) {
        struct expected *sum = &sums[i / layer->parts_run % count];
        sum->value += parts[i];
        sum->scale += fabsf(parts[i]);
    }
    bool was_fetched = plan_ok(plan);
    for (uint64_t total = 0; total < count && was_fetched; total++) {
        uint64_t wrong_before = plan->wrong.count;
        float second = again[TWIN_SHIFT_WORDS + total];
        verify_value(plan, total, totals[total], sums[total], LAYER_TOLERANCE);
        if (plan->wrong.count == wrong_before && totals[total] != second)
            verify_report(plan, 1, total, second, totals[total]);
    }
    free(again);
    free(parts);
    free(totals);
    free(sums);
}
