/* What the layers and their support routines share. Tensors are fp32, NCHW. Their work is the
 * fewest bytes that a pass must move.
 *
 * A backward pass declares the forward pass's inputs in the same order, then the gradient of its
 * output; and its checked outputs are the gradients of those inputs, in their order. */
#pragma once

#include "bench/workload.h"

/* It must be the start of the plan's state. */
struct layer {
    uint64_t n, c, h, w;
    uint64_t count;
    bool backward;
    struct array *parts; /* from layer_add_totals() */
    struct array *totals;
};

extern const struct param_spec layer_shape, layer_pass;

/* Allocates the state, and reads `shape` and, if the workload has it, `pass`. By default the batch
 * is as large as suits the device for this many tensors. */
void *layer_start(struct plan *plan, size_t state_bytes, unsigned tensors);

/* The same for routines on vectors, with `n` for a shape. */
void *layer_start_vector(struct plan *plan, size_t state_bytes, unsigned vectors);
extern const struct param_spec layer_length;

enum axis {
    AXIS_N,
    AXIS_C,
    AXIS_H,
    AXIS_W,
};

/* For validate(): refuses a shape whose extents from `first` to `last`, which `what` names,
 * multiply to more than 2^30, as kernels count along them in an int. */
bool layer_limit_extents(const struct params *params, enum axis first, enum axis last,
                         const char *what, struct error *error);

/* The validate() of layers that work across the channels. */
bool layer_validate_channels(const struct params *params, struct error *error);

/* Counts floats as moved. */
void layer_moves(struct plan *plan, double floats);

/* Lowers plan->width until it divides the extent. */
void layer_fit_width(struct plan *plan, uint64_t extent);

/* Adds a step that sums parts[i] into totals[i % count]. The workload's verify() must be
 * layer_verify_totals(), and its program starts with layer_total_source. */
void layer_add_totals(struct plan *plan, struct array *parts, uint64_t count);
void layer_verify_totals(struct plan *plan);
const char *layer_total_source(void);

/* In the sum of the terms' sizes. It leaves room for exp and log, which may be off by 3 units. */
#define LAYER_TOLERANCE 1e-5
