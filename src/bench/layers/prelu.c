/* prelu: a rectifier with a learned slope for each channel. A line is one channel of one image; or,
 * where that would be short, one position of all the images. */
#include "bench/layers/lines.h"

#include "base/mem.h"

#include <math.h>

enum {
    SHORT_PLANE = 64
};

static struct expected expect_output(const struct plan *plan, uint64_t index)
{
    const struct lines *lines = plan->state;
    double x = array_value(lines->a, index);
    uint64_t channel = index / (lines->layer.h * lines->layer.w) % lines->layer.c;
    double slope = x > 0 ? 1 : array_value(lines->extra, channel);
    return exactly(slope * (lines->b ? array_value(lines->b, index) : x));
}

/* One line's part of a slope's gradient. */
static struct expected expect_part(const struct plan *plan, uint64_t line)
{
    const struct lines *lines = plan->state;
    struct expected sum = {0, 1e-30};
    for (uint64_t step = 0; step < lines->length; step++) {
        uint64_t at = lines_index(lines, line, step);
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
    const struct line_pass forward = {.inputs = 1, .outputs = 1};
    const struct line_pass backward = {
        .inputs = 2, .sums = 1, .outputs = 1, .result = LINE_RESULT_STORED};
    struct line_pass pass = layer->backward ? backward : forward;
    uint64_t plane = layer->h * layer->w;
    if (plane < MIN(layer->n, SHORT_PLANE)) {
        lines_arrange(plan, lines, layer->n, layer->c * plane, pass);
        lines->channel_run = plane;
    } else {
        lines_arrange(plan, lines, plane, 1, pass);
        lines->channel_run = 1;
    }
    lines->a = plan_input(plan, ELEMENT_F32, layer->count, -4, 8);
    lines->extra = plan_input(plan, ELEMENT_F32, layer->c, 0, 1);
    lines->b = layer->backward ? plan_input(plan, ELEMENT_F32, layer->count, -1, 2) : NULL;
    layer_moves(plan, (double)layer->c * pass.inputs);
    lines->out = lines_output(plan, lines, expect_output);
    if (layer->backward)
        lines->results = plan_expect(plan_output(plan, ELEMENT_F32, lines->count), expect_part,
                                     LAYER_TOLERANCE, 2 * lines->length);
    lines_add_steps(plan, lines);
    if (!layer->backward)
        return;
    layer_declare_totals(plan, lines->results, layer->c, lines->channel_run);
    layer_add_total_step(plan);
}

static bool validate(const struct params *params, struct error *error)
{
    return layer_limit_extents(params, AXIS_N, AXIS_N, "an N", error) &&
           layer_validate_channels(params, error) &&
           layer_limit_extents(params, AXIS_H, AXIS_W, "an HxW", error);
}

const struct workload prelu_workload =
    LINES_WORKLOAD("prelu", "Layer: a rectifier with a slope for each channel", prepare, validate,
                   &layer_shape, &layer_pass);
