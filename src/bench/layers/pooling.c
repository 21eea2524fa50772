/* pooling: the maximum or the average of each window (kernels/pooling.cl). */
#include "bench/layers/window.h"

#include "base/embed.h"
#include "base/mem.h"

#include <inttypes.h>
#include <math.h>

EMBED(pooling_source, "kernels/pooling.cl");

static int64_t first_max(const struct window *s, struct spot window)
{
    int64_t best = -1;
    for (int64_t k = 0; k < s->size * s->size; k++) {
        int64_t at = window_input(s, window, k);
        if (at >= 0 &&
            (best < 0 || array_value(s->in, (uint64_t)at) > array_value(s->in, (uint64_t)best)))
            best = at;
    }
    return best;
}

/* Caffe's divisor counts the padding, but not what hangs over beyond it. */
static double area_of(const struct window *s, struct spot window)
{
    return (double)(MIN(s->size, s->h + 2 * s->pad - window.y * s->stride) *
                    MIN(s->size, s->w + 2 * s->pad - window.x * s->stride));
}

static struct expected expect_pooled(const struct plan *plan, uint64_t index)
{
    const struct window *s = plan->state;
    struct spot window = window_spot(index, s->out_h, s->out_w);
    if (!s->average)
        return exactly(window_value(s->in, first_max(s, window)));
    double sum = 0;
    for (int64_t k = 0; k < s->size * s->size; k++)
        sum += window_value(s->in, window_input(s, window, k));
    return exactly(sum / area_of(s, window));
}

static double pooled_term(const struct window *s, struct spot window, int64_t k)
{
    return window_gradient(s, window.plane, window) *
           (s->average ? 1 / area_of(s, window)
                       : first_max(s, window) == window_input(s, window, k));
}

static struct expected expect_unpooled(const struct plan *plan, uint64_t index)
{
    return window_sum(plan->state, index, pooled_term);
}

/* The backward pass goes by cells of stride x stride inputs. A GPU gathers them in tiles, unless
 * they write whole sectors anyway or are too large. */
static void add_cell_step(struct plan *plan, const char *name, struct array *out)
{
    const struct window *s = plan->state;
    uint64_t stride = (uint64_t)s->stride;
    uint64_t rows = divide_up((uint64_t)(s->h + s->pad), stride);
    uint64_t columns = divide_up((uint64_t)(s->w + s->pad), stride);
    uint64_t tile_depth = rows <= 4 ? rows : 3;
    uint64_t tile_bytes = plan->group * MAX(tile_depth, 2) * stride * stride * sizeof(float);
    bool writes_whole_sectors = stride == 1 || (stride == 2 && s->w % 8 == 0 && s->pad == 0);
    bool in_tiles = plan->traits->bits & TRAIT_GPU && !writes_whole_sectors &&
                    tile_bytes <= plan->traits->local_bytes * 3 / 4;
    plan->depth = (unsigned)(in_tiles ? tile_depth : MIN(rows, plan->depth));
    unsigned turns = window_turns(plan);
    uint64_t bands = divide_up(rows, plan->depth);
    if (!in_tiles) {
        window_add_item_step(plan, name, out, bands * columns, turns);
        return;
    }
    uint64_t items = (uint64_t)plan->group * turns;
    uint64_t tile_columns = divide_up(columns, divide_up(columns, items));
    uint64_t tile_bands = MAX(items / columns, 1);
    /* No more warps than the tile has work for. */
    plan->group =
        (unsigned)MIN(round_up(divide_up(tile_bands * tile_columns, turns), 32), plan->group);
    plan_define(plan, "TILE_BANDS=%" PRIu64 " -DTILE_COLUMNS=%" PRIu64, tile_bands, tile_columns);
    uint64_t tiles =
        divide_up(window_planes(s) * bands, tile_bands) * divide_up(columns, tile_columns);
    window_add_step(plan, name, out, tiles, turns);
}

static void prepare_pooling(struct plan *plan)
{
    struct window *s = window_start(plan, true);
    int64_t area = s->size * s->size;
    plan->source = pooling_source;
    s->average = params_count(&plan->params, "method");
    s->in = plan_input(plan, ELEMENT_F32, s->layer.count, -1, 2);
    /* A stride beyond the window leaves inputs unread. */
    double read = fmin((double)s->layer.count, (double)window_count(s) * (double)area);
    if (!s->layer.backward) {
        layer_moves(plan, read);
        window_add_grid_step(plan, s->average ? "average_forward" : "max_forward",
                             window_output(plan, window_count(s), expect_pooled, 4 * area),
                             (uint64_t)s->out_h, (uint64_t)s->out_w);
        return;
    }
    s->gradient = plan_input(plan, ELEMENT_F32, window_count(s), -1, 2);
    layer_moves(plan, (double)window_count(s) + (s->average ? 0 : read));
    add_cell_step(plan, s->average ? "average_backward" : "max_backward",
                  window_output(plan, s->layer.count, expect_unpooled,
                                4 * area * (area / (s->stride * s->stride) + 1)));
}

static const struct param_spec method = {"method", PARAM_CHOICE, "What is taken of a window",
                                         .fallback = "max", .choices = CHOICES("max", "average")};
static const struct param_spec stride = {"stride", PARAM_COUNT, "From one window to the next",
                                         1,        16,          "2"};

const struct workload pooling_workload = {
    .info = {.name = "pooling",
             .version = 2,
             .summary = "Layer: the maximum or average of each window",
             .unit = "B/s",
             .params =
                 PARAMS(&layer_shape, &layer_pass, &method, &window_kernel, &stride, &window_pad),
             .variants = window_variants,
             .validate = window_validate},
    .prepare = prepare_pooling,
};
