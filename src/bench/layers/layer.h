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
    struct array *parts; /* from layer_declare_totals() */
    struct array *totals;
    struct array *totals_again;
    struct array *arrivals; /* for total_if_last() */
    uint64_t parts_run;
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

/* Adds a timed step, and has its outputs computed again; see plan_compute_again(). */
void layer_add_step(struct plan *plan, const char *name, uint64_t groups, const struct arg *args);

/* Lowers plan->width until it divides the extent. */
void layer_fit_width(struct plan *plan, uint64_t extent);

/* Declares totals, of which parts[i] belongs to totals[i / run % count]; the run is 1, or all of a
 * total's parts. The workload's verify() must be layer_verify_totals(), and its program starts with
 * layer_total_source. */
void layer_declare_totals(struct plan *plan, struct array *parts, uint64_t count, uint64_t run);

/* Adds the step that sums them. */
void layer_add_total_step(struct plan *plan);

/* The same for a kernel that ends with total_if_last(), which in some variants needs no step. */
void layer_finish_total(struct plan *plan);

void layer_verify_totals(struct plan *plan);
const char *layer_total_source(void);

/* In the sum of the terms' sizes. It leaves room for exp and log, which may be off by 3 units. */
#define LAYER_TOLERANCE 1e-5
