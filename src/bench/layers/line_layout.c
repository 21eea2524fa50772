#include "bench/layers/line_layout.h"

#include "base/mem.h"

#include <inttypes.h>

enum {
    SECTOR_FLOATS = 8, /* the least that a GPU writes to its memory */
    SPAN_FLOATS = 32,  /* that neighbouring work-items should read together */
    BLOCK_STEPS = 8,   /* chunks are whole blocks, so that they start where sectors do */
    LARGEST_GROUP = 512,
    MAX_SCATTERED_WIDTH = 8,
    MAX_SLAB_RUN_FLOATS = 64,
    MAX_OVERLAPPING_TILE = 128, /* lines; a wider tile has few sectors at its edges */

    /* Floats for each work-item. */
    BUSY_FLOATS = 16,  /* in flight, to keep the memory busy */
    CHUNK_FLOATS = 32, /* of a line that streams through */
    MAX_HELD_FLOATS = 112,
    MAX_WAITING_FLOATS = 80, /* in the largest group, which has fewer registers for each */
    LAUNCH_FLOATS = 768,     /* beside which a second launch costs little */
};

static unsigned power_of_two_within(uint64_t value, unsigned most)
{
    unsigned power = 1;
    while (2ULL * power <= MIN(value, most))
        power *= 2;
    return power;
}

/* How far into a sector a multiple of this many floats can lie. */
static unsigned misalignment(uint64_t floats)
{
    unsigned aligned = SECTOR_FLOATS;
    while (floats % aligned)
        aligned /= 2;
    return SECTOR_FLOATS - aligned;
}

/* The vectors of a line, and the floats that they hold of all inputs. */
static uint64_t steps_of(const struct line_shape *shape, const struct line_layout *layout)
{
    return layout->lanes == LANES_ALONG ? divide_up(shape->length + layout->skew, layout->width)
                                        : shape->length;
}

static uint64_t floats_of(const struct line_shape *shape, const struct line_layout *layout)
{
    return steps_of(shape, layout) * layout->width * shape->inputs;
}

uint64_t line_layout_tile_lines(const struct line_layout *layout)
{
    uint64_t vector_lines = layout->lanes == LANES_ALONG ? 1 : layout->width;
    return layout->columns * vector_lines - layout->overlap;
}

/* Gives each work-item several lines, where its share of one is less than the wanted floats. */
static void scatter(struct line_layout *layout, uint64_t share, uint64_t floats)
{
    layout->lanes = LANES_SCATTERED;
    layout->width = power_of_two_within(floats / share, MAX_SCATTERED_WIDTH);
}

/* A slab is the lines of one outer index, which lie in one stretch of memory. False if the group or
 * its local memory is too small. */
static bool stage_slabs(const struct plan *plan, const struct line_shape *shape,
                        struct line_layout *layout)
{
    /* A quarter of the local memory is left for the teams' sums. */
    uint64_t room = plan->traits->local_bytes * 3 / 4 / sizeof(float) / layout->group;
    uint64_t floats = MIN(room / shape->inputs, BUSY_FLOATS);
    uint64_t team = divide_up(shape->length, MAX(floats, 1));
    if (!floats || team * shape->inner > layout->group)
        return false;
    layout->staged = true;
    layout->team = (unsigned)team;
    layout->run = (unsigned)shape->inner;
    layout->columns = layout->group / layout->team / layout->run * layout->run;
    scatter(layout, divide_up(shape->length, team), floats);
    return true;
}

/* A line that is held has as many members as give each the variant's depth. One that streams
 * through has few, since each has its sums to add up; but enough to fill the device. */
static uint64_t wanted_team(const struct plan *plan, const struct line_shape *shape,
                            const struct line_layout *layout)
{
    uint64_t floats = floats_of(shape, layout);
    if (shape->outputs_need_sums)
        return divide_up(floats, plan->depth);
    uint64_t items = 2ULL * plan->traits->compute_units * layout->group;
    uint64_t most = divide_up(floats, CHUNK_FLOATS);
    if (layout->lanes == LANES_ACROSS)
        return MIN(divide_up(items, shape->lines / layout->width), most);
    /* Along a line, a larger team also reads longer stretches. */
    uint64_t least = shape->has_outputs ? most : divide_up(floats, 4 * CHUNK_FLOATS);
    return MIN(MAX(divide_up(items, shape->lines), least), most);
}

/* The group has whole slabs of `run` vectors in a row, as many as leave each team large enough. */
static void form_slab_teams(const struct line_shape *shape, struct line_layout *layout,
                            uint64_t wanted, unsigned run)
{
    uint64_t team = MAX(wanted, divide_up(SPAN_FLOATS, (uint64_t)run * layout->width));
    uint64_t slabs = MAX(layout->group / (team * run), 1);
    if (run == 1) /* so that no team straddles two warps */
        slabs = power_of_two_within(slabs, layout->group);
    layout->run = run;
    layout->columns = (unsigned)slabs * run;
    layout->team = (unsigned)MIN(layout->group / layout->columns, steps_of(shape, layout));
}

/* The group has a strip of a wide slab. */
static void form_strip_teams(const struct line_shape *shape, struct line_layout *layout,
                             uint64_t wanted)
{
    /* Outputs that wait for no sums are written fastest in wide strips. */
    bool writes_at_once = shape->has_outputs && !shape->outputs_need_sums;
    uint64_t least_floats = writes_at_once ? 8 * SPAN_FLOATS : SPAN_FLOATS;
    layout->team = 1;
    while (layout->team < wanted &&
           (uint64_t)layout->group / layout->team / 2 * layout->width >= least_floats)
        layout->team *= 2;
    layout->run = layout->columns = layout->group / layout->team;
    uint64_t strip_floats = (uint64_t)layout->columns * layout->width;
    if (shape->outputs_need_sums && strip_floats >= SPAN_FLOATS &&
        strip_floats <= MAX_OVERLAPPING_TILE)
        layout->overlap = misalignment(shape->inner);
}

/* Lines so short that a team that reads whole spans would leave each member next to nothing. */
static bool arrange_short_lines(const struct plan *plan, const struct line_shape *shape,
                                struct line_layout *layout)
{
    uint64_t span_loads = shape->length * shape->inner * layout->width / SPAN_FLOATS;
    if (shape->length > 1 && shape->inner < SPAN_FLOATS && span_loads < BUSY_FLOATS / 2 &&
        stage_slabs(plan, shape, layout))
        return true;
    if (shape->length * layout->width >= BUSY_FLOATS / 2)
        return false;
    layout->team = 1;
    layout->run = layout->columns = layout->group;
    scatter(layout, shape->length, BUSY_FLOATS);
    return true;
}

static struct line_layout arrange_group(const struct plan *plan, const struct line_shape *shape,
                                        unsigned group)
{
    bool along = shape->inner == 1;
    struct line_layout layout = {
        .group = group, .width = plan->width, .lanes = along ? LANES_ALONG : LANES_ACROSS};
    while ((along ? shape->length : shape->inner) % layout.width)
        layout.width /= 2;
    bool has_warps = group >= SPAN_FLOATS;
    if (has_warps && arrange_short_lines(plan, shape, &layout))
        return layout;
    if (has_warps && along && shape->has_outputs && shape->length >= SPAN_FLOATS) {
        layout.width = plan->width;
        layout.skew = misalignment(shape->length);
    }
    uint64_t wanted = wanted_team(plan, shape, &layout);
    uint64_t run = along ? 1 : shape->inner / layout.width;
    if (run == 1 || (shape->inner <= MAX_SLAB_RUN_FLOATS && run <= group / 4))
        form_slab_teams(shape, &layout, wanted, (unsigned)run);
    else
        form_strip_teams(shape, &layout, wanted);
    return layout;
}

/* Cuts a line into at most so many parts, and those into chunks of which a work-item has about so
 * many floats at most. True if a part is one chunk. */
static bool cut(const struct line_shape *shape, struct line_layout *layout, uint64_t parts,
                uint64_t floats)
{
    uint64_t steps = steps_of(shape, layout);
    uint64_t most_steps = MAX(floats / layout->width / shape->inputs, 1) * layout->team;
    uint64_t blocks = divide_up(steps, BLOCK_STEPS);
    uint64_t chunks = steps <= most_steps ? 1 : divide_up(blocks, MAX(most_steps / BLOCK_STEPS, 1));
    layout->chunks = divide_up(chunks, parts);
    layout->parts = divide_up(chunks, layout->chunks);
    uint64_t chunk_steps = divide_up(blocks, layout->parts * layout->chunks) * BLOCK_STEPS;
    layout->held = divide_up(MIN(chunk_steps, steps), layout->team);
    return layout->chunks == 1;
}

/* All parts of a line must be on the device at once, and a compute unit is sure to take only one
 * group. Of the largest it takes no more, so those are spread over all units. */
static bool hold_together(const struct plan *plan, const struct line_shape *shape,
                          struct line_layout *layout)
{
    struct line_layout tried = *layout;
    bool fits = cut(shape, &tried, plan->traits->compute_units, plan->depth);
    if (!fits)
        tried = arrange_group(plan, shape, plan_group_within(plan, LARGEST_GROUP));
    for (uint64_t floats = CHUNK_FLOATS; !fits && floats <= MAX_WAITING_FLOATS; floats += 8)
        fits = cut(shape, &tried, plan->traits->compute_units, floats);
    if (fits) {
        *layout = tried;
        layout->together = tried.parts > 1;
    }
    return fits;
}

/* Lines that are too few to fill the device are cut into parts, though not into so many that
 * joining them takes long. */
static uint64_t count_streaming_parts(const struct plan *plan, const struct line_shape *shape,
                                      const struct line_layout *layout)
{
    if (!shape->has_sums && layout->group > 1)
        return shape->length; /* there is nothing to join */
    uint64_t units = plan->traits->compute_units;
    uint64_t tiles = divide_up(shape->lines, line_layout_tile_lines(layout));
    bool is_brief = !shape->has_outputs && floats_of(shape, layout) / layout->team <= LAUNCH_FLOATS;
    if (tiles >= (is_brief ? 1 : 4) * units)
        return 1;
    /* With small parts, a second sweep finds more of the first in the cache. */
    uint64_t groups = (shape->outputs_need_sums ? 64 : 8) * units;
    return MIN(divide_up(groups, tiles), MAX(8ULL * layout->team, 64));
}

struct line_layout line_layout_choose(const struct plan *plan, const struct line_shape *shape)
{
    struct line_layout layout = arrange_group(plan, shape, plan->group);
    if ((shape->outputs_need_sums || layout.lanes == LANES_SCATTERED) &&
        cut(shape, &layout, 1, MAX_HELD_FLOATS))
        return layout;
    bool may_wait = (plan->variant->needs | plan->variant->suits) & TRAIT_PTX;
    if (may_wait && shape->outputs_need_sums && hold_together(plan, shape, &layout))
        return layout;
    cut(shape, &layout, count_streaming_parts(plan, shape, &layout), CHUNK_FLOATS);
    return layout;
}

void line_layout_apply(struct plan *plan, const struct line_shape *shape,
                       const struct line_layout *layout)
{
    static const char *const lanes[] = {
        [LANES_ALONG] = "ALONG", [LANES_ACROSS] = "ACROSS", [LANES_SCATTERED] = "SCATTERED"};
    plan->group = layout->group;
    plan->width = layout->width;
    plan_define(plan, "LENGTH=%" PRIu64 " -DINNER=%" PRIu64 " -DINPUTS=%u -DOUTPUTS_NEED_SUMS=%d",
                shape->length, shape->inner, shape->inputs, shape->outputs_need_sums);
    plan_define(plan, "%s -DTEAM=%u -DRUN=%u -DCOLUMNS=%u", lanes[layout->lanes], layout->team,
                layout->run, layout->columns);
    plan_define(plan, "HELD=%" PRIu64 " -DCHUNKS=%" PRIu64 " -DPARTS=%" PRIu64, layout->held,
                layout->chunks, layout->parts);
    plan_define(plan, "SKEW=%u -DOVERLAP=%u -DSECTOR=%d -DBLOCK_STEPS=%d", layout->skew,
                layout->overlap, SECTOR_FLOATS, BLOCK_STEPS);
    if (layout->staged)
        plan_define(plan, "STAGED");
    if (layout->together)
        plan_define(plan, "TOGETHER -DAHEAD=%u", plan->traits->compute_units);
}
