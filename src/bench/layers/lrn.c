/* lrn: local response normalisation across channels. */
#include "bench/layers/layer.h"

#include "base/embed.h"
#include "base/mem.h"

#include <inttypes.h>
#include <math.h>

EMBED(lrn_source, "kernels/lrn.cl");

enum {
    STRIP_VECTORS = 2048
};

struct lrn {
    struct layer layer;
    uint64_t reach; /* channels on either side */
    double alpha;   /* divided by the window's size */
    double beta;
    double k;
    struct array *x;
    struct array *dy;
};

/* The first and the last index of the window around an element; they are a plane apart. */
static void find_window(const struct lrn *lrn, uint64_t index, uint64_t *first, uint64_t *last)
{
    uint64_t plane = lrn->layer.h * lrn->layer.w;
    uint64_t channel = index / plane % lrn->layer.c;
    *first = index - MIN(channel, lrn->reach) * plane;
    *last = index + MIN(lrn->layer.c - 1 - channel, lrn->reach) * plane;
}

static double scale_at(const struct lrn *lrn, uint64_t index)
{
    uint64_t at = 0;
    uint64_t last = 0;
    double sum = 0;
    for (find_window(lrn, index, &at, &last); at <= last; at += lrn->layer.h * lrn->layer.w)
        sum += pow(array_value(lrn->x, at), 2);
    return lrn->k + lrn->alpha * sum;
}

static struct expected reference(const struct plan *plan, uint64_t index)
{
    const struct lrn *lrn = plan->state;
    double x = array_value(lrn->x, index);
    double direct =
        (lrn->dy ? array_value(lrn->dy, index) : x) * pow(scale_at(lrn, index), -lrn->beta);
    struct expected sum = {direct, fabs(direct) + 1e-20};
    uint64_t at = 0;
    uint64_t last = 0;
    for (find_window(lrn, index, &at, &last); lrn->dy && at <= last;
         at += lrn->layer.h * lrn->layer.w) {
        double term = 2 * lrn->alpha * lrn->beta * x * array_value(lrn->dy, at) *
                      array_value(lrn->x, at) * pow(scale_at(lrn, at), -lrn->beta - 1);
        sum.value -= term;
        sum.scale += fabs(term);
    }
    return sum;
}

/* Sets plan->depth to the channels of an item, and returns how many items a work-item takes. */
static unsigned choose_band(struct plan *plan, const struct layer *layer)
{
    /* Over a small plane, long bands would put neighbouring work-items far apart in memory. */
    bool is_small = plan->group > 1 && layer->h * layer->w < 8;
    uint64_t bands = divide_up(layer->c, is_small ? 2 : plan->depth);
    plan->depth = (unsigned)divide_up(layer->c, bands);
    unsigned wanted_floats = is_small ? 4 : 8;
    return plan->group == 1 ? 1 : MAX(wanted_floats / (plan->depth * plan->width), 1);
}

static void prepare(struct plan *plan)
{
    struct lrn *lrn = layer_start(plan, sizeof *lrn, 3);
    const struct layer *layer = &lrn->layer;
    uint64_t size = 2 * params_count(&plan->params, "size") + 1;
    lrn->reach = size / 2;
    lrn->alpha = params_number(&plan->params, "alpha") / (double)size;
    lrn->beta = params_number(&plan->params, "beta");
    lrn->k = params_number(&plan->params, "k");
    if (layer->backward && plan->variant->width) /* it holds three times as much */
        plan->width = MAX(plan->width / 2, 1);
    layer_fit_width(plan, layer->h * layer->w);
    lrn->x = plan_input(plan, ELEMENT_F32, layer->count, -4, 8);
    lrn->dy = layer->backward ? plan_input(plan, ELEMENT_F32, layer->count, -1, 2) : NULL;
    struct array *out = plan_expect(plan_output(plan, ELEMENT_F32, layer->count), reference,
                                    LAYER_TOLERANCE, 4 * size * size);
    layer_moves(plan, (double)layer->count * (layer->backward ? 3 : 2));

    uint64_t plane = layer->h * layer->w / plan->width;
    uint64_t strip = plane > 16 * STRIP_VECTORS ? STRIP_VECTORS : plane;
    unsigned turns = choose_band(plan, layer);
    uint64_t items = layer->n * divide_up(layer->c, plan->depth) * round_up(plane, strip);
    plan->source = lrn_source;
    plan_define(plan, "SIZE=%" PRIu64 " -DCHANNELS=%" PRIu64 " -DPLANE=%" PRIu64, size, layer->c,
                plane);
    plan_define(plan, "STRIP=%" PRIu64 " -DTURNS=%u -DPASS=%s", strip, turns,
                layer->backward ? "backward" : "forward");
    layer_add_step(plan, layer->backward ? "lrn_backward" : "lrn_forward",
                   divide_up(items, (uint64_t)plan->group * turns),
                   ARGS(ARRAY(lrn->x), ARRAY(lrn->dy ? lrn->dy : lrn->x), ARRAY(out), INDEX(items),
                        FLOAT(lrn->alpha), FLOAT(lrn->beta), FLOAT(lrn->k), AGAIN));
}

const struct workload lrn_workload = {
    .info = {"lrn", 2, "Layer: local response normalisation across channels", "B/s",
             .params = PARAMS(
                 &layer_shape, &layer_pass,
                 &(const struct param_spec){
                     "size", PARAM_CHOICE, "Channels in the window", .fallback = "5",
                     .choices = CHOICES("1", "3", "5", "7", "9", "11", "13", "15")},
                 &(const struct param_spec){"alpha", PARAM_REAL, "Factor of the mean square", 0, 10,
                                            "1"},
                 &(const struct param_spec){"beta", PARAM_REAL, "The exponent", 0, 2, "0.75"},
                 &(const struct param_spec){"k", PARAM_REAL, "What is added to it", 0.01, 100,
                                            "1"}),
             .variants = VARIANTS({"ptx", TRAIT_PTX, .group = 128, .width = 4, .depth = 8},
                                  {"cpu", .suits = TRAIT_CPU, .group = 1, .depth = 8},
                                  {"portable", .group = 128, .width = 4, .depth = 8}),
             .validate = layer_validate_channels},
    .prepare = prepare,
};
