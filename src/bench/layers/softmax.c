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

static struct lines *start(struct plan *plan, struct line_pass forward, struct line_pass backward)
{
    struct lines *lines = layer_start(plan, sizeof *lines, 3);
    const struct layer *layer = &lines->layer;
    lines_arrange(plan, lines, layer->c, layer->h * layer->w, layer->backward ? backward : forward);
    lines->a = plan_input(plan, ELEMENT_F32, layer->count, -4, 8);
    lines->b = lines->pass.inputs == 2 ? plan_input(plan, ELEMENT_F32, layer->count, -1, 2) : NULL;
    return lines;
}

static void prepare_softmax(struct plan *plan)
{
    struct lines *lines =
        start(plan, (struct line_pass){.inputs = 1, .sums = 1, .weighted = 1, .outputs = 1},
              (struct line_pass){.inputs = 2, .sums = 2, .weighted = 2, .outputs = 1});
    lines->out = lines_output(plan, lines, expect_softmax);
    lines_add_steps(plan, lines);
}

static uint64_t labelled_index(const struct lines *lines, uint64_t line)
{
    return lines_index(lines, line, (uint64_t)array_value(lines->labels, line) % lines->length);
}

static double loss(struct lines *lines, uint64_t line)
{
    return -log(probability(lines, labelled_index(lines, line)));
}

static struct expected expect_loss(const struct plan *plan, uint64_t tile)
{
    return lines_tile_loss(plan, tile, loss);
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
    struct lines *lines = start(
        plan, (struct line_pass){.inputs = 1, .sums = 2, .weighted = 1, .result = LINE_RESULT_LOSS},
        (struct line_pass){.inputs = 1, .sums = 1, .weighted = 1, .outputs = 1});
    lines->labels = plan_input(plan, ELEMENT_U32, lines->count, 0, 0);
    lines->scale = 1 / (double)lines->count;
    layer_moves(plan, (double)lines->count);
    if (!lines->layer.backward) {
        lines_add_loss(plan, lines, expect_loss);
        return;
    }
    lines->extra = plan_input(plan, ELEMENT_F32, 1, 1, 1);
    lines->out = lines_output(plan, lines, expect_loss_gradient);
    lines_add_steps(plan, lines);
}

const struct workload softmax_workload =
    LINES_WORKLOAD("softmax", "Layer: softmax over the channels", prepare_softmax,
                   layer_validate_channels, &layer_shape, &layer_pass);
const struct workload softmax_loss_workload =
    LINES_WORKLOAD("softmax_loss", "Layer: the mean cross-entropy of softmax", prepare_loss,
                   layer_validate_channels, &layer_shape, &layer_pass);
