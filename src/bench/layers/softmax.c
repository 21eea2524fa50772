/* softmax and softmax_loss, over the channels at each position. */
#include "bench/layers/lines.h"

#include <math.h>

enum {
    TOTAL,  /* of exp(x) */
    INWARD, /* of exp(x) dy */
};

static double probability(struct lines *lines, uint64_t index)
{
    uint64_t line = lines_line_of(lines, index);
    if (!lines_cached(lines, line)) {
        for (uint64_t step = 0; step < lines->length; step++) {
            uint64_t at = lines_index(lines, line, step);
            double term = exp(array_value(lines->a, at));
            lines->sums[TOTAL] += term;
            lines->sums[INWARD] += lines->b ? term * array_value(lines->b, at) : 0;
        }
    }
    return exp(array_value(lines->a, index)) / lines->sums[TOTAL];
}

static struct expected expect_softmax(const struct plan *plan, uint64_t index)
{
    struct lines *lines = plan->state;
    double y = probability(lines, index);
    double factor =
        lines->b ? array_value(lines->b, index) - lines->sums[INWARD] / lines->sums[TOTAL] : 1;
    return (struct expected){y * factor, y};
}

static struct lines *start(struct plan *plan, bool has_gradient_tensor)
{
    struct lines *lines = layer_start(plan, sizeof *lines, 3);
    const struct layer *layer = &lines->layer;
    unsigned inputs = layer->backward && has_gradient_tensor ? 2 : 1;
    lines_arrange(plan, lines, layer->c, layer->h * layer->w, inputs);
    lines->a = plan_input(plan, ELEMENT_F32, layer->count, -4, 8);
    lines->b = inputs == 2 ? plan_input(plan, ELEMENT_F32, layer->count, -1, 2) : NULL;
    layer_moves(plan, (double)layer->count * inputs);
    return lines;
}

static void prepare_softmax(struct plan *plan)
{
    struct lines *lines = start(plan, true);
    lines->out = lines_output(plan, lines, expect_softmax);
    lines_add_step(plan, lines, lines->layer.backward ? 3 : 2);
}

static uint64_t labelled_index(const struct lines *lines, uint64_t line)
{
    return lines_index(lines, line, (uint64_t)array_value(lines->labels, line) % lines->length);
}

static double loss(struct lines *lines, uint64_t line)
{
    return -log(probability(lines, labelled_index(lines, line)));
}

static struct expected expect_loss(const struct plan *plan, uint64_t group)
{
    return lines_group_loss(plan, group, loss);
}

static struct expected expect_loss_gradient(const struct plan *plan, uint64_t index)
{
    struct lines *lines = plan->state;
    double weight = array_value(lines->extra, 0) * lines->scale;
    double y = probability(lines, index);
    double hit = index == labelled_index(lines, lines_line_of(lines, index));
    return (struct expected){(y - hit) * weight, (y + hit) * weight};
}

static void prepare_loss(struct plan *plan)
{
    struct lines *lines = start(plan, false);
    lines->labels = plan_input(plan, ELEMENT_U32, lines->count, 0, 0);
    lines->scale = 1 / (double)lines->count;
    layer_moves(plan, (double)lines->count);
    if (!lines->layer.backward) {
        lines_add_loss(plan, lines, expect_loss, lines->inner == 1 ? 2 : 3);
        return;
    }
    lines->extra = plan_input(plan, ELEMENT_F32, 1, 1, 1);
    lines->out = lines_output(plan, lines, expect_loss_gradient);
    lines_add_step(plan, lines, 2);
}

const struct workload softmax_workload =
    LINES_WORKLOAD("softmax", "Layer: softmax over the channels", prepare_softmax,
                   layer_validate_channels, &layer_shape, &layer_pass);
const struct workload softmax_loss_workload =
    LINES_WORKLOAD("softmax_loss", "Layer: the mean cross-entropy of softmax", prepare_loss,
                   layer_validate_channels, &layer_shape, &layer_pass);
