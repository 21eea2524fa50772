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

void layer_fit_width(struct plan *plan, uint64_t extent)
{
    while (extent % plan->width)
        plan->width /= 2;
}

const char *layer_total_source(void)
{
    return total_source;
}

void layer_add_totals(struct plan *plan, struct array *parts, uint64_t count)
{
    struct layer *layer = plan->state;
    layer->parts = parts;
    layer->totals = plan_output(plan, ELEMENT_F32, count);
    plan_step(plan, PHASE_TIMED, "total", count,
              ARGS(ARRAY(parts), INDEX(parts->count), UINT(count), ARRAY(layer->totals)));
}

/* The parts have been checked against the host, so the totals need only be their sums. */
void layer_verify_totals(struct plan *plan)
{
    const struct layer *layer = plan->state;
    if (!layer->totals)
        return;
    float *parts = verify_fetch(plan, layer->parts);
    float *totals = verify_fetch(plan, layer->totals);
    for (uint64_t total = 0; total < layer->totals->count; total++) {
        struct expected sum = {0, 1e-30};
        for (uint64_t i = total; i < layer->parts->count; i += layer->totals->count) {
            sum.value += parts[i];
            sum.scale += fabsf(parts[i]);
        }
        verify_value(plan, total, totals[total], sum, LAYER_TOLERANCE);
    }
    free(parts);
    free(totals);
}
