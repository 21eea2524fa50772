/* im2col and col2im: windows laid out as the columns of a matrix (kernels/columns.cl). */
#include "bench/layers/window.h"

#include "base/embed.h"
#include "base/mem.h"

EMBED(columns_source, "kernels/columns.cl");

enum {
    SPAN_FLOATS = 32, /* that neighbouring work-items write together */
    LONG_ROW_FLOATS = 1024,
    BUSY_FLOATS = 9, /* in flight for each work-item */
};

static double column_term(const struct window *s, struct spot window, int64_t k)
{
    return window_gradient(s, window.plane * s->size * s->size + k, window);
}

static struct expected expect_image(const struct plan *plan, uint64_t index)
{
    return window_sum(plan->state, index, column_term);
}

static struct expected expect_column(const struct plan *plan, uint64_t index)
{
    const struct window *s = plan->state;
    struct spot window = window_spot(index, s->out_h, s->out_w);
    int64_t k = window.plane % (s->size * s->size);
    window.plane /= s->size * s->size;
    return exactly(window_value(s->in, window_input(s, window, k)));
}

static void prepare_im2col(struct plan *plan)
{
    struct window *s = window_start(plan, false);
    uint64_t size = (uint64_t)s->size;
    uint64_t places = (uint64_t)(s->out_h * s->out_w);
    uint64_t count = window_count(s) * size * size;
    s->in = plan_input(plan, ELEMENT_F32, s->layer.count, -1, 2);
    layer_moves(plan, (double)MIN(s->layer.count, count));
    struct array *out = window_output(plan, count, expect_column, 0);
    plan->source = columns_source;
    if (places < LONG_ROW_FLOATS) {
        window_add_item_step(plan, "im2col", out, places * size * size, BUSY_FLOATS - 1);
        return;
    }
    plan_define(plan, "SPAN=%d", SPAN_FLOATS);
    window_add_item_step(plan, "im2col", out,
                         round_up(places + SPAN_FLOATS - 1, SPAN_FLOATS) * size,
                         (unsigned)MAX(BUSY_FLOATS / size, 1));
}

static void prepare_col2im(struct plan *plan)
{
    struct window *s = window_start(plan, false);
    plan->source = columns_source;
    s->gradient =
        plan_input(plan, ELEMENT_F32, window_count(s) * (uint64_t)(s->size * s->size), -1, 2);
    layer_moves(plan, (double)s->gradient->count);
    window_add_grid_step(plan, "col2im",
                         window_output(plan, s->layer.count, expect_image, 4 * s->size * s->size),
                         s->layer.h, s->layer.w);
}

static const struct param_spec stride = {"stride", PARAM_COUNT, "From one window to the next",
                                         1,        16,          "1"};
static const struct param_spec *const params[] = {&layer_shape, &window_kernel, &stride,
                                                  &window_pad, NULL};

const struct workload im2col_workload = {
    .info = {.name = "im2col",
             .version = 2,
             .summary = "Lays windows out as columns, for a convolution",
             .unit = "B/s",
             .params = params,
             .variants = window_variants,
             .validate = window_validate},
    .prepare = prepare_im2col,
};

const struct workload col2im_workload = {
    .info = {.name = "col2im",
             .version = 2,
             .summary = "Adds columns back into planes: im2col's gradient",
             .unit = "B/s",
             .params = params,
             .variants = window_variants,
             .validate = window_validate},
    .prepare = prepare_col2im,
};
