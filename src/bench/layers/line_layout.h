/* How the lines of a tensor are shared among work-items (kernels/lines_teams.cl, kernels/lines.cl).
 */
#pragma once

#include "bench/plan.h"

/* The tensor is seen as outer x length x inner, and has outer * inner lines. */
struct line_shape {
    uint64_t length;
    uint64_t inner;
    uint64_t lines;
    unsigned inputs; /* tensors that are read */
    bool has_sums;
    bool has_outputs;
    bool outputs_need_sums; /* so a line is read twice, unless it stays in registers */
};

enum lanes {
    LANES_ALONG,
    LANES_ACROSS,
    LANES_SCATTERED,
};

/* The kernels explain each of these under its name in capitals. */
struct line_layout {
    unsigned group;
    unsigned width;
    enum lanes lanes;
    bool staged;
    unsigned skew;
    unsigned overlap;
    unsigned team;
    unsigned run;
    unsigned columns;
    uint64_t held;
    uint64_t chunks;
    uint64_t parts;
    bool together;
};

/* The layout that suits the plan's variant and device. */
struct line_layout line_layout_choose(const struct plan *plan, const struct line_shape *shape);

/* How many lines one group has a part of, less those that overlap with the next tile. */
uint64_t line_layout_tile_lines(const struct line_layout *layout);

/* Gives the plan the layout's group, width and build options. */
void line_layout_apply(struct plan *plan, const struct line_shape *shape,
                       const struct line_layout *layout);
