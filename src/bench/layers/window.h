/* What pooling, im2col and col2im share: square windows that slide over each plane
 * (kernels/window.cl). */
#pragma once

#include "bench/layers/layer.h"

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

extern const struct param_spec window_kernel, window_pad;
extern const struct variant window_variants[];
bool window_validate(const struct params *params, struct error *error);

/* Allocates the state and reads the parameters. */
struct window *window_start(struct plan *plan, bool pooling);

uint64_t window_planes(const struct window *s);
uint64_t window_count(const struct window *s);

/* A checked output. One call of its reference reads about `cost` inputs. */
struct array *window_output(struct plan *plan, uint64_t count, plan_reference *reference,
                            int64_t cost);

/* Adds a kernel in which each work-item takes so many turns. */
void window_add_step(struct plan *plan, const char *name, struct array *out, uint64_t groups,
                     unsigned turns);

/* The same, with a turn for each of so many items of each plane. */
void window_add_item_step(struct plan *plan, const char *name, struct array *out,
                          uint64_t plane_items, unsigned turns);

/* The same, for items that cover a grid of rows x columns over each plane. */
void window_add_grid_step(struct plan *plan, const char *name, struct array *out, uint64_t rows,
                          uint64_t columns);

/* The turns that go with items of plan->depth rows. */
unsigned window_turns(const struct plan *plan);

struct spot window_spot(uint64_t index, int64_t h, int64_t w);

/* The input that a window has at its offset k, counted by rows; -1 in the padding. */
int64_t window_input(const struct window *s, struct spot window, int64_t k);

/* 0 at the index -1. */
double window_value(const struct array *array, int64_t index);

/* The gradient of a window's place in a plane of s->gradient. */
double window_gradient(const struct window *s, int64_t plane, struct spot window);

/* What a window passes back to the input that it has at its offset k. */
typedef double window_term(const struct window *s, struct spot window, int64_t k);

/* What all windows pass back to an input. */
struct expected window_sum(const struct window *s, uint64_t index, window_term *term_of);
