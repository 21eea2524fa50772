#include "bench/layers/window.h"

#include "base/embed.h"
#include "base/mem.h"

#include <inttypes.h>
#include <math.h>

EMBED(window_source, "kernels/window.cl");

const struct param_spec window_kernel = {"kernel", PARAM_COUNT, "The window's side", 1, 16, "3"};
const struct param_spec window_pad = {
    "pad", PARAM_COUNT, "Padding on each side; 0 for pooling, else half the window", 0, 15};
const struct variant window_variants[] = {{"portable", .group = 256, .width = 1, .depth = 2}, {0}};

bool window_validate(const struct params *params, struct error *error)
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

/* Pooling keeps a last window that hangs over, unless it would start outside the plane. A plane
 * that is smaller than the window has that one window. */
static int64_t count_windows(const struct window *s, int64_t extent, bool pooling)
{
    int64_t span = MAX(extent + 2 * s->pad - s->size, 0);
    int64_t count = (span + (pooling ? s->stride - 1 : 0)) / s->stride + 1;
    return count - (pooling && (count - 1) * s->stride >= extent + s->pad);
}

struct window *window_start(struct plan *plan, bool pooling)
{
    struct window *s = layer_start(plan, sizeof *s, pooling ? 3 : 10);
    s->h = (int64_t)s->layer.h;
    s->w = (int64_t)s->layer.w;
    s->size = (int64_t)params_count(&plan->params, "kernel");
    s->stride = (int64_t)params_count(&plan->params, "stride");
    s->pad = (int64_t)params_choose(&plan->params, "pad", pooling ? 0 : floor((double)s->size / 2));
    s->out_h = count_windows(s, s->h, pooling);
    s->out_w = count_windows(s, s->w, pooling);
    plan_add_header(plan, window_source);
    plan_define(plan, "H=%" PRId64 " -DW=%" PRId64 " -DOH=%" PRId64 " -DOW=%" PRId64, s->h, s->w,
                s->out_h, s->out_w);
    plan_define(plan, "SIZE=%" PRId64 " -DSTRIDE=%" PRId64 " -DPAD=%" PRId64, s->size, s->stride,
                s->pad);
    return s;
}

uint64_t window_planes(const struct window *s)
{
    return s->layer.n * s->layer.c;
}

uint64_t window_count(const struct window *s)
{
    return s->layer.n * s->layer.c * (uint64_t)(s->out_h * s->out_w);
}

struct array *window_output(struct plan *plan, uint64_t count, plan_reference *reference,
                            int64_t cost)
{
    layer_moves(plan, (double)count);
    return plan_expect(plan_output(plan, ELEMENT_F32, count), reference, LAYER_TOLERANCE,
                       16 + (uint64_t)cost);
}

void window_add_step(struct plan *plan, const char *name, struct array *out, uint64_t groups,
                     unsigned turns)
{
    const struct window *s = plan->state;
    plan_define(plan, "NAME=%s -DUSE_%s -DTURNS=%u", name, name, turns);
    layer_add_step(plan, name, groups,
                   ARGS(ARRAY(s->in ? s->in : s->gradient),
                        ARRAY(s->gradient ? s->gradient : s->in), ARRAY(out),
                        INDEX(window_planes(s)), AGAIN));
}

void window_add_item_step(struct plan *plan, const char *name, struct array *out,
                          uint64_t plane_items, unsigned turns)
{
    uint64_t items = window_planes(plan->state) * plane_items;
    window_add_step(plan, name, out, divide_up(items, (uint64_t)plan->group * turns), turns);
}

unsigned window_turns(const struct plan *plan)
{
    const struct window *s = plan->state;
    return plan->depth == 1 && s->size <= 5 ? 2 : 1;
}

void window_add_grid_step(struct plan *plan, const char *name, struct array *out, uint64_t rows,
                          uint64_t columns)
{
    /* Short rows go one by one, so that neighbouring work-items stay close in memory. */
    if (rows == 1 || rows == 3 || columns < 8)
        plan->depth = 1;
    window_add_item_step(plan, name, out, divide_up(rows, plan->depth) * columns,
                         window_turns(plan));
}

struct spot window_spot(uint64_t index, int64_t h, int64_t w)
{
    int64_t at = (int64_t)index;
    return (struct spot){at / w / h, at / w % h, at % w};
}

int64_t window_input(const struct window *s, struct spot window, int64_t k)
{
    int64_t y = window.y * s->stride - s->pad + k / s->size;
    int64_t x = window.x * s->stride - s->pad + k % s->size;
    return y >= 0 && y < s->h && x >= 0 && x < s->w ? (window.plane * s->h + y) * s->w + x : -1;
}

double window_value(const struct array *array, int64_t index)
{
    return index < 0 ? 0 : array_value(array, (uint64_t)index);
}

double window_gradient(const struct window *s, int64_t plane, struct spot window)
{
    return window_value(s->gradient, (plane * s->out_h + window.y) * s->out_w + window.x);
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

struct expected window_sum(const struct window *s, uint64_t index, window_term *term_of)
{
    struct expected sum = {0, 1};
    struct spot window;
    for (int64_t k = 0; k < s->size * s->size; k++) {
        double term =
            window_of(s, window_spot(index, s->h, s->w), k, &window) ? term_of(s, window, k) : 0;
        sum.value += term;
        sum.scale += fabs(term);
    }
    return sum;
}
