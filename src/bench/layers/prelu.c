/* prelu: a rectifier with a learned slope for each channel. A line is one channel of one image. */
#include "bench/layers/lines.h"

#include <math.h>

static struct expected expect_output(const struct plan *plan, uint64_t index)
{
    const struct lines *lines = plan->state;
    double x = array_value(lines->a, index);
    double slope = x > 0 ? 1 : array_value(lines->extra, index / lines->length % lines->layer.c);
    return exactly(slope * (lines->b ? array_value(lines->b, index) : x));
}

/* One image's part of a slope's gradient. */
static struct expected expect_part(const struct plan *plan, uint64_t line)
{
    const struct lines *lines = plan->state;
    struct expected sum = {0, 1e-30};
    for (uint64_t at = line * lines->length; at < (line + 1) * lines->length; at++) {
        double term = fmin(array_value(lines->a, at), 0) * array_value(lines->b, at);
        sum.value += term;
        sum.scale += fabs(term);
    }
    return sum;
}

static void prepare(struct plan *plan)
{
    struct lines *lines = layer_start(plan, sizeof *lines, 3);
    const struct layer *layer = &lines->layer;
    unsigned inputs = layer->backward ? 2 : 1;
    lines_arrange(plan, lines, layer->h * layer->w, 1, inputs);
    lines->a = plan_input(plan, ELEMENT_F32, layer->count, -4, 8);
    lines->extra = plan_input(plan, ELEMENT_F32, layer->c, 0, 1);
    lines->b = layer->backward ? plan_input(plan, ELEMENT_F32, layer->count, -1, 2) : NULL;
    layer_moves(plan, (double)(layer->count + layer->c) * inputs);
    lines->out = lines_output(plan, lines, expect_output);
    if (layer->backward)
        lines->second_out = plan_expect(plan_output(plan, ELEMENT_F32, lines->count), expect_part,
                                        LAYER_TOLERANCE, 2 * lines->length);
    lines_add_step(plan, lines, layer->backward);
    if (layer->backward)
        layer_add_totals(plan, lines->second_out, layer->c);
}

static bool validate(const struct params *params, struct error *error)
{
    return layer_validate_channels(params, error) &&
           layer_limit_extents(params, AXIS_H, AXIS_W, "an HxW", error);
}

const struct workload prelu_workload =
    LINES_WORKLOAD("prelu", "Layer: a rectifier with a slope for each channel", prepare, validate,
                   &layer_shape, &layer_pass);
