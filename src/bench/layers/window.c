/* pooling, im2col and col2im: square windows that slide over each plane (kernels/window.cl). */
#include "bench/layers/layer.h"

#include "base/embed.h"
#include "base/mem.h"

#include <inttypes.h>
#include <math.h>

EMBED(window_source, "kernels/window.cl");

struct window {
    struct layer layer;
    int64_t h, w, size, stride, pad;
    int64_t out_h, out_w;
    bool average;
    struct array *in;       /* the planes */
    struct array *gradient; /* by window */
};

/* A position in a stack of planes. */
struct spot {
    int64_t plane, y, x;
};

static struct spot spot_of(uint64_t index, int64_t h, int64_t w)
{
    int64_t at = (int64_t)index;
    return (struct spot){at / w / h, at / w % h, at % w};
}

/* The input that a window has at its offset k, counted by rows; -1 in the padding. */
static int64_t input_of(const struct window *s, struct spot window, int64_t k)
{
    int64_t y = window.y * s->stride - s->pad + k / s->size;
    int64_t x = window.x * s->stride - s->pad + k % s->size;
    return y >= 0 && y < s->h && x >= 0 && x < s->w ? (window.plane * s->h + y) * s->w + x : -1;
}

/* The window that has an input at its offset k; false if there is none. */
static bool window_of(const struct window *s, struct spot input, int64_t k, struct spot *window)
{
    int64_t y = input.y + s->pad - k / s->size;
    int64_t x = input.x + s->pad - k % s->size;
    *window = (struct spot){input.plane, y / s->stride, x / s->stride};
    return y >= 0 && x >= 0 && y % s->stride == 0 && x % s->stride == 0 && window->y < s->out_h &&
           window->x < s->out_w;
}

static int64_t first_max(const struct window *s, struct spot window)
{
    int64_t best = -1;
    for (int64_t k = 0; k < s->size * s->size; k++) {
        int64_t at = input_of(s, window, k);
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

static double value_or_zero(const struct array *array, int64_t index)
{
    return index < 0 ? 0 : array_value(array, (uint64_t)index);
}

static struct expected expect_pooled(const struct plan *plan, uint64_t index)
{
    const struct window *s = plan->state;
    struct spot window = spot_of(index, s->out_h, s->out_w);
    if (!s->average)
        return exactly(value_or_zero(s->in, first_max(s, window)));
    double sum = 0;
    for (int64_t k = 0; k < s->size * s->size; k++)
        sum += value_or_zero(s->in, input_of(s, window, k));
    return exactly(sum / area_of(s, window));
}

/* What a window passes back to the input that it has at its offset k. */
typedef double window_term(const struct window *s, struct spot window, int64_t k);

static struct expected sum_over_windows(const struct window *s, uint64_t index,
                                        window_term *term_of)
{
    struct expected sum = {0, 1};
    struct spot window;
    for (int64_t k = 0; k < s->size * s->size; k++) {
        double term =
            window_of(s, spot_of(index, s->h, s->w), k, &window) ? term_of(s, window, k) : 0;
        sum.value += term;
        sum.scale += fabs(term);
    }
    return sum;
}

static double gradient_at(const struct window *s, int64_t plane, struct spot window)
{
    return value_or_zero(s->gradient, (plane * s->out_h + window.y) * s->out_w + window.x);
}

static double pooled_term(const struct window *s, struct spot window, int64_t k)
{
    return gradient_at(s, window.plane, window) *
           (s->average ? 1 / area_of(s, window) : first_max(s, window) == input_of(s, window, k));
}

static double column_term(const struct window *s, struct spot window, int64_t k)
{
    return gradient_at(s, window.plane * s->size * s->size + k, window);
}

static struct expected expect_unpooled(const struct plan *plan, uint64_t index)
{
    return sum_over_windows(plan->state, index, pooled_term);
}

static struct expected expect_image(const struct plan *plan, uint64_t index)
{
    return sum_over_windows(plan->state, index, column_term);
}

static struct expected expect_column(const struct plan *plan, uint64_t index)
{
    const struct window *s = plan->state;
    struct spot window = spot_of(index, s->out_h, s->out_w);
    int64_t k = window.plane % (s->size * s->size);
    window.plane /= s->size * s->size;
    return exactly(value_or_zero(s->in, input_of(s, window, k)));
}

/* Pooling keeps a last window that hangs over, unless it would start outside the plane. A plane
 * that is smaller than the window has that one window. */
static int64_t count_windows(const struct window *s, int64_t extent, bool pooling)
{
    int64_t span = MAX(extent + 2 * s->pad - s->size, 0);
    int64_t count = (span + (pooling ? s->stride - 1 : 0)) / s->stride + 1;
    return count - (pooling && (count - 1) * s->stride >= extent + s->pad);
}

static struct window *start(struct plan *plan, bool pooling)
{
    struct window *s = layer_start(plan, sizeof *s, pooling ? 3 : 10);
    s->h = (int64_t)s->layer.h;
    s->w = (int64_t)s->layer.w;
    s->size = (int64_t)params_count(&plan->params, "kernel");
    s->stride = (int64_t)params_count(&plan->params, "stride");
    s->pad = (int64_t)params_choose(&plan->params, "pad", pooling ? 0 : floor((double)s->size / 2));
    s->out_h = count_windows(s, s->h, pooling);
    s->out_w = count_windows(s, s->w, pooling);
    plan->source = window_source;
    plan_define(plan, "H=%" PRId64 " -DW=%" PRId64 " -DOH=%" PRId64 " -DOW=%" PRId64, s->h, s->w,
                s->out_h, s->out_w);
    plan_define(plan, "SIZE=%" PRId64 " -DSTRIDE=%" PRId64 " -DPAD=%" PRId64, s->size, s->stride,
                s->pad);
    return s;
}

static uint64_t all_windows(const struct window *s)
{
    return s->layer.n * s->layer.c * (uint64_t)(s->out_h * s->out_w);
}

/* The kernel's work-items cover a grid of rows x columns over each plane. */
static void add_step(struct plan *plan, const char *name, struct array *out, int64_t rows,
                     int64_t columns)
{
    const struct window *s = plan->state;
    uint64_t planes = s->layer.n * s->layer.c;
    plan_define(plan, "USE_%s", name);
    plan_step(
        plan, PHASE_TIMED, name,
        divide_up(planes * divide_up((uint64_t)rows, plan->depth) * (uint64_t)columns, plan->group),
        ARGS(ARRAY(s->in ? s->in : s->gradient), ARRAY(s->gradient ? s->gradient : s->in),
             ARRAY(out), INDEX(planes)));
}

static struct array *output(struct plan *plan, uint64_t count, plan_reference *reference,
                            int64_t cost)
{
    layer_moves(plan, (double)count);
    return plan_expect(plan_output(plan, ELEMENT_F32, count), reference, LAYER_TOLERANCE,
                       16 + (uint64_t)cost);
}

static void prepare_pooling(struct plan *plan)
{
    struct window *s = start(plan, true);
    int64_t area = s->size * s->size;
    s->average = params_count(&plan->params, "method");
    s->in = plan_input(plan, ELEMENT_F32, s->layer.count, -1, 2);
    /* A stride beyond the window leaves inputs unread. */
    double read = fmin((double)s->layer.count, (double)all_windows(s) * (double)area);
    if (!s->layer.backward) {
        layer_moves(plan, read);
        add_step(plan, s->average ? "average_forward" : "max_forward",
                 output(plan, all_windows(s), expect_pooled, 4 * area), s->out_h, s->out_w);
        return;
    }
    s->gradient = plan_input(plan, ELEMENT_F32, all_windows(s), -1, 2);
    layer_moves(plan, (double)all_windows(s) + (s->average ? 0 : read));
    add_step(plan, s->average ? "average_backward" : "max_backward",
             output(plan, s->layer.count, expect_unpooled,
                    4 * area * (area / (s->stride * s->stride) + 1)),
             (s->h + s->pad + s->stride - 1) / s->stride,
             (s->w + s->pad + s->stride - 1) / s->stride);
}

static void prepare_im2col(struct plan *plan)
{
    struct window *s = start(plan, false);
    uint64_t columns = all_windows(s) * (uint64_t)(s->size * s->size);
    s->in = plan_input(plan, ELEMENT_F32, s->layer.count, -1, 2);
    layer_moves(plan, (double)MIN(s->layer.count, columns));
    add_step(plan, "im2col", output(plan, columns, expect_column, 0), s->out_h, s->out_w);
}

static void prepare_col2im(struct plan *plan)
{
    struct window *s = start(plan, false);
    s->gradient =
        plan_input(plan, ELEMENT_F32, all_windows(s) * (uint64_t)(s->size * s->size), -1, 2);
    layer_moves(plan, (double)s->gradient->count);
    add_step(plan, "col2im", output(plan, s->layer.count, expect_image, 4 * s->size * s->size),
             s->h, s->w);
}

static bool validate(const struct params *params, struct error *error)
{
    uint64_t size = params_count(params, "kernel");
    uint64_t padding = params_count(params, "pad");
    if (padding >= size)
        return FAIL(error, "invalid_parameter",
                    "params.pad must be less than kernel, which is %" PRIu64 ", not %" PRIu64
                    "; or a window would hold nothing but padding",
                    size, padding);
    return layer_limit_extents(params, AXIS_H, AXIS_H, "an H", error) &&
           layer_limit_extents(params, AXIS_W, AXIS_W, "a W", error);
}

static const struct param_spec kernel = {"kernel", PARAM_COUNT, "The window's side", 1, 16, "3"};
static const struct param_spec pad = {
    "pad", PARAM_COUNT, "Padding on each side; 0 for pooling, else half the window", 0, 15};
static const struct param_spec *const column_params[] = {
    &layer_shape, &kernel,
    &(const struct param_spec){"stride", PARAM_COUNT, "From one window to the next", 1, 16, "1"},
    &pad, NULL};
static const struct variant variants[] = {{"portable", .group = 256, .width = 1, .depth = 2}, {0}};

const struct workload pooling_workload = {
    .info = {"pooling", 1, "Layer: the maximum or average of each window", "B/s",
             .params = PARAMS(&layer_shape, &layer_pass,
                              &(const struct param_spec){
                                  "method", PARAM_CHOICE, "What is taken of a window",
                                  .fallback = "max", .choices = CHOICES("max", "average")},
                              &kernel,
                              &(const struct param_spec){"stride", PARAM_COUNT,
                                                         "From one window to the next", 1, 16, "2"},
                              &pad),
             .variants = variants, .validate = validate},
    .prepare = prepare_pooling,
};

const struct workload im2col_workload = {
    .info = {"im2col", 1, "Lays windows out as columns, for a convolution", "B/s",
             .params = column_params, .variants = variants, .validate = validate},
    .prepare = prepare_im2col,
};

const struct workload col2im_workload = {
    .info = {"col2im", 1, "Adds columns back into planes: im2col's gradient", "B/s",
             .params = column_params, .variants = variants, .validate = validate},
    .prepare = prepare_col2im,
};
