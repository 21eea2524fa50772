/* contrastive_loss: a pair is the channels of two tensors at one position. Similar pairs cost half
 * their squared distance, and the others half the square of what it falls short of the margin. */
#include "bench/layers/lines.h"

#include <math.h>

static double difference(const struct lines *lines, uint64_t index)
{
    return array_value(lines->a, index) - array_value(lines->b, index);
}

static double distance(struct lines *lines, uint64_t line)
{
    if (!lines_cached(lines, line))
        for (uint64_t step = 0; step < lines->length; step++)
            lines->sums[0] += pow(difference(lines, lines_index(lines, line, step)), 2);
    return sqrt(lines->sums[0]);
}

static bool is_similar(const struct lines *lines, uint64_t line)
{
    return (uint64_t)array_value(lines->labels, line) & 1;
}

static double loss(struct lines *lines, uint64_t line)
{
    double d = distance(lines, line);
    return pow(is_similar(lines, line) ? d : fmax(lines->p - d, 0), 2) / 2;
}

static struct expected expect_loss(const struct plan *plan, uint64_t tile)
{
    return lines_tile_loss(plan, tile, loss);
}

static struct expected expect_gradient(const struct plan *plan, uint64_t index)
{
    struct lines *lines = plan->state;
    uint64_t line = lines_line_of(lines, index);
    double d = distance(lines, line);
    double term = difference(lines, index) * array_value(lines->extra, 0) * lines->scale;
    double divisor = d + 1e-4; /* Caffe's guard against 0 */
    return (struct expected){term *
                                 (is_similar(lines, line) ? 1 : -fmax(lines->p - d, 0) / divisor),
                             fabs(term) * (1 + lines->p / divisor) + 1e-30};
}

static struct expected expect_opposite(const struct plan *plan, uint64_t index)
{
    struct expected gradient = expect_gradient(plan, index);
    return (struct expected){-gradient.value, gradient.scale};
}

static void prepare(struct plan *plan)
{
    struct lines *lines = layer_start(plan, sizeof *lines, 4);
    const struct layer *layer = &lines->layer;
    const struct line_pass forward = {.inputs = 2, .sums = 1, .result = LINE_RESULT_LOSS};
    const struct line_pass backward = {.inputs = 2, .sums = 1, .outputs = 2};
    lines_arrange(plan, lines, layer->c, layer->h * layer->w, layer->backward ? backward : forward);
    /* Distances come out near 1, so that the default margin parts the pairs. */
    float range = exp2f(roundf(log2f(6 / (float)layer->c) / 2));
    lines->a = plan_input(plan, ELEMENT_F32, layer->count, 0, range);
    lines->b = plan_input(plan, ELEMENT_F32, layer->count, 0, range);
    lines->labels = plan_input(plan, ELEMENT_U32, lines->count, 0, 0);
    lines->p = (float)params_number(&plan->params, "margin");
    lines->scale = 1 / (double)lines->count;
    layer_moves(plan, (double)lines->count);
    if (!layer->backward) {
        lines_add_loss(plan, lines, expect_loss);
        return;
    }
    lines->extra = plan_input(plan, ELEMENT_F32, 1, 1, 1);
    lines->out = lines_output(plan, lines, expect_gradient);
    lines->second_out = lines_output(plan, lines, expect_opposite);
    lines_add_steps(plan, lines);
}

static const struct param_spec margin = {
    "margin", PARAM_REAL, "How far apart dissimilar pairs should be", 0, 10, "1"};

const struct workload contrastive_loss_workload =
    LINES_WORKLOAD("contrastive_loss", "Layer: the mean contrastive loss of pairs", prepare,
                   layer_validate_channels, &layer_shape, &layer_pass, &margin);
