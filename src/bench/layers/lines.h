/* Layers that reduce along one axis of a tensor seen as outer x length x inner (kernels/lines.cl).
 */
#pragma once

#include "bench/layers/layer.h"

struct lines {
    struct layer layer;
    uint64_t length;
    uint64_t inner;
    uint64_t count;       /* of lines */
    uint64_t parts;       /* that each is cut into */
    uint64_t group_lines; /* how many of them one group has */

    /* The kernel's arguments; the arrays may be NULL. */
    struct array *a, *b, *labels, *extra, *out, *second_out;
    double p;
    double scale;

    /* For references: figures of the last line that they looked at. */
    uint64_t cached_line; /* plus one */
    double sums[4];
};

extern const struct variant lines_variants[];

/* Sets the geometry, for a kernel that reads this many tensors. */
void lines_arrange(struct plan *plan, struct lines *lines, uint64_t length, uint64_t inner,
                   unsigned inputs);

/* Adds the kernel NAME_forward or NAME_backward, where NAME is the workload's. `folds` is how many
 * sums and maxima over a line it takes. */
void lines_add_step(struct plan *plan, const struct lines *lines, unsigned folds);

/* A loss's forward pass: lines->out has each group's share, and a step adds them up. */
void lines_add_loss(struct plan *plan, struct lines *lines, plan_reference *share, unsigned folds);

/* A checked output of the tensor's size. */
struct array *lines_output(struct plan *plan, const struct lines *lines, plan_reference *reference);

uint64_t lines_line_of(const struct lines *lines, uint64_t index);
uint64_t lines_index(const struct lines *lines, uint64_t line, uint64_t step);

/* False if lines->sums must be computed for this line; they are then zero. */
bool lines_cached(struct lines *lines, uint64_t line);

/* Sums a line's loss over a group's lines. */
struct expected lines_group_loss(const struct plan *plan, uint64_t group,
                                 double (*loss)(struct lines *lines, uint64_t line));

#define LINES_WORKLOAD(name, summary, function, validation, ...)                                   \
    {                                                                                              \
        .info = {name,                                                                             \
                 1,                                                                                \
                 summary,                                                                          \
                 "B/s",                                                                            \
                 .params = PARAMS(__VA_ARGS__),                                                    \
                 .variants = lines_variants,                                                       \
                 .validate = (validation)},                                                        \
        .prepare = (function), .verify = layer_verify_totals,                                      \
    }
