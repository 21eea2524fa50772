/* Layers that reduce along one axis of a tensor seen as outer x length x inner (kernels/lines.cl).
 */
#pragma once

#include "bench/layers/layer.h"
#include "bench/layers/line_layout.h"

enum {
    CACHED_LINES = 16
};

/* What a layer's pass in kernels/lines_layers.cl reads and gives. */
struct line_pass {
    unsigned inputs;
    unsigned sums;
    unsigned weighted; /* of those sums */
    unsigned outputs;  /* of the tensor's size */
    enum {
        LINE_RESULT_NONE, /* so the sums are for the outputs */
        LINE_RESULT_STORED,
        LINE_RESULT_LOSS,
    } result;
};

struct lines {
    struct layer layer;
    uint64_t length;
    uint64_t inner;
    uint64_t count; /* of lines */
    struct line_pass pass;
    struct line_layout layout;
    uint64_t channel_run; /* for prelu: so many lines in a row have the same channel */

    /* The kernel's arguments; the arrays may be NULL. */
    struct array *a, *b, *labels, *extra, *out, *second_out, *results;
    double p;
    double scale;

    /* For references: sums over the last lines that they looked at. */
    struct cached_line {
        bool is_filled;
        uint64_t line;
        double sums[4];
    } cache[CACHED_LINES];
    double *sums; /* of the very last */
};

extern const struct variant lines_variants[];

/* Chooses the layout, and counts the input tensors as moved. */
void lines_arrange(struct plan *plan, struct lines *lines, uint64_t length, uint64_t inner,
                   struct line_pass pass);

/* Adds the kernel NAME_forward or NAME_backward, where NAME is the workload's. */
void lines_add_steps(struct plan *plan, const struct lines *lines);

/* A loss's forward pass: lines->results has each tile's share, and a step adds them up. */
void lines_add_loss(struct plan *plan, struct lines *lines, plan_reference *share);

/* A checked output of the tensor's size. */
struct array *lines_output(struct plan *plan, const struct lines *lines, plan_reference *reference);

uint64_t lines_line_of(const struct lines *lines, uint64_t index);
uint64_t lines_index(const struct lines *lines, uint64_t line, uint64_t step);

/* Points lines->sums to this line's. False if they must be computed; they are then zero. */
bool lines_cached(struct lines *lines, uint64_t line);

/* Sums a line's loss over a tile's lines. */
struct expected lines_tile_loss(const struct plan *plan, uint64_t tile,
                                double (*loss)(struct lines *lines, uint64_t line));

#define LINES_WORKLOAD(word, text, function, validation, ...)                                      \
    {                                                                                              \
        .info = {.name = (word),                                                                   \
                 .version = 2,                                                                     \
                 .summary = (text),                                                                \
                 .unit = "B/s",                                                                    \
                 .params = PARAMS(__VA_ARGS__),                                                    \
                 .variants = lines_variants,                                                       \
                 .validate = (validation)},                                                        \
        .prepare = (function), .verify = layer_verify_totals,                                      \
    }
