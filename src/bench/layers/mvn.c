/* mvn: takes out the mean, and the standard deviation, of each channel of each image. */
#include "bench/layers/lines.h"

#include <math.h>

/* Means over the line. */
enum {
    X,
    X_SQUARED,
    DY,
    X_DY,
};

static struct expected reference(const struct plan *plan, uint64_t index)
{
    struct lines *lines = plan->state;
    uint64_t line = lines_line_of(lines, index);
    bool is_known = lines_cached(lines, line);
    double *means = lines->sums;
    if (!is_known) {
        for (uint64_t at = line * lines->length; at < (line + 1) * lines->length; at++) {
            double x = array_value(lines->a, at);
            double dy = lines->b ? array_value(lines->b, at) : 0;
            means[X] += x * lines->scale;
            means[X_SQUARED] += x * x * lines->scale;
            means[DY] += dy * lines->scale;
            means[X_DY] += x * dy * lines->scale;
        }
    }
    double share =
        lines->p ? 1 / (sqrt(fmax(means[X_SQUARED] - means[X] * means[X], 0)) + 1e-9) : 1;
    double y = (array_value(lines->a, index) - means[X]) * share;
    /* Inputs are up to 4, and where they lie close together, their rounding is magnified. */
    double scale = 1 + fabs(y) + (lines->length > 1 ? share : 0);
    if (!lines->b)
        return (struct expected){y, scale};
    double along_y = lines->p ? (means[X_DY] - means[X] * means[DY]) * share : 0;
    return (struct expected){(array_value(lines->b, index) - means[DY] - y * along_y) * share,
                             lines->length > 1 ? scale * share : 1};
}

static void prepare(struct plan *plan)
{
    struct lines *lines = layer_start(plan, sizeof *lines, 3);
    const struct layer *layer = &lines->layer;
    const struct line_pass forward = {.inputs = 1, .sums = 2, .outputs = 1};
    const struct line_pass backward = {.inputs = 2, .sums = 4, .outputs = 1};
    uint64_t length =
        layer->h * layer->w * (params_count(&plan->params, "across_channels") ? layer->c : 1);
    lines_arrange(plan, lines, length, 1, layer->backward ? backward : forward);
    lines->a = plan_input(plan, ELEMENT_F32, layer->count, 0, 4);
    lines->b = layer->backward ? plan_input(plan, ELEMENT_F32, layer->count, -1, 2) : NULL;
    lines->p = params_number(&plan->params, "normalize_variance");
    lines->scale = 1 / (double)length;
    lines->out = lines_output(plan, lines, reference);
    lines_add_steps(plan, lines);
}

static bool validate(const struct params *params, struct error *error)
{
    if (params_count(params, "across_channels"))
        return layer_limit_extents(params, AXIS_C, AXIS_W, "a CxHxW", error);
    return layer_limit_extents(params, AXIS_H, AXIS_W, "an HxW", error);
}

static const struct param_spec variance = {
    "normalize_variance", PARAM_FLAG, "Divide by the standard deviation too", .fallback = "true"};
static const struct param_spec across = {"across_channels", PARAM_FLAG,
                                         "Take a whole image at once", .fallback = "false"};

const struct workload mvn_workload =
    LINES_WORKLOAD("mvn", "Layer: mean and variance normalisation", prepare, validate, &layer_shape,
                   &layer_pass, &variance, &across);
