#include "bench/layers/lines.h"

#include "base/embed.h"
#include "base/mem.h"
#include "base/text.h"

#include <string.h>

EMBED(lines_source, "kernels/lines.cl");

/* The depth is how many floats of its line a work-item should have, if the team can be so large. */
const struct variant lines_variants[] = {{"ptx", TRAIT_PTX, .group = 256, .width = 4, .depth = 64},
                                         {"cpu", .suits = TRAIT_CPU, .group = 1, .depth = 64},
                                         {"portable", .group = 256, .width = 4, .depth = 32},
                                         {0}};

enum {
    MAX_PARTS = 1024,
    MAX_HELD_FLOATS = 112, /* of all inputs, in one work-item's registers */
    LARGEST_GROUP = 1024,
    MAX_GROUP_FLOATS = 52 * 1024, /* of the 65,536 registers that one group can have */
    LEAST_SPAN_FLOATS = 32,       /* that neighbouring work-items read together */
};

/* A line that is too long for the usual group may fit in the registers of a larger one, which then
 * reads it once and not once for each sweep. Only NVIDIA's are known to have that many. */
static void widen_group(struct plan *plan, uint64_t floats)
{
    unsigned group = plan->group;
    while (group < LARGEST_GROUP && floats > (uint64_t)group * plan->depth)
        group *= 2;
    if (floats > (uint64_t)plan->group * MAX_HELD_FLOATS && floats <= MAX_GROUP_FLOATS &&
        plan_group_within(plan, group) == group)
        plan->group = group;
}

void lines_arrange(struct plan *plan, struct lines *lines, uint64_t length, uint64_t inner,
                   unsigned inputs)
{
    bool along = inner == 1;
    lines->length = length;
    lines->inner = inner;
    lines->count = lines->layer.count / length;
    layer_fit_width(plan, along ? length : inner);
    uint64_t steps = along ? length / plan->width : length;
    if (along && plan->variant->needs & TRAIT_PTX)
        widen_group(plan, length * inputs);
    uint64_t span = divide_up(LEAST_SPAN_FLOATS, plan->width);
    unsigned team = 1;
    while (team < plan->group && team < steps &&
           (along || plan->group / team / 2 >= MIN(span, inner / plan->width)) &&
           (divide_up(steps, team) * plan->width * inputs > plan->depth || (along && team < span)))
        team *= 2;
    uint64_t share = divide_up(steps, team);
    lines->group_lines = (uint64_t)plan->group / team * (along ? 1 : plan->width);
    bool held = share * plan->width * inputs <= MAX_HELD_FLOATS;
    uint64_t wanted_groups = 16ULL * plan->traits->compute_units;
    lines->parts =
        held ? 1 : MIN(wanted_groups / divide_up(lines->count, lines->group_lines), share / 8);
    lines->parts = MIN(MAX(lines->parts, 1), MAX_PARTS);
    plan_define(plan, "TEAM=%u -DHELD=%u -DPARTS=%u%s", team, held ? (unsigned)share : 0,
                (unsigned)lines->parts, along ? " -DALONG" : "");
}

void lines_add_step(struct plan *plan, const struct lines *lines, unsigned folds)
{
    char *name = plan_keep(plan, 64);
    text_format(name, 64, "%s_%s", plan->workload->info.name,
                lines->layer.backward ? "backward" : "forward");
    plan->extra_source = layer_total_source();
    plan->source = lines_source;
    plan_define(plan, "USE_%s", name);
    uint64_t across = lines->inner == 1 ? 1 : plan->width; /* lines in a vector */
    const struct array *a = lines->a;
    bool cut = lines->parts > 1;
    struct array *partials =
        plan_output(plan, ELEMENT_F32, cut && folds ? folds * lines->count * lines->parts : 1);
    for (unsigned due = cut ? 0 : folds; due <= folds; due++)
        plan_step(
            plan, PHASE_TIMED, name, divide_up(lines->count, lines->group_lines) * lines->parts,
            ARGS(ARRAY(a), ARRAY(lines->b ? lines->b : a), ARRAY(lines->labels ? lines->labels : a),
                 ARRAY(lines->extra ? lines->extra : a), ARRAY(lines->out),
                 ARRAY(lines->second_out ? lines->second_out : lines->out),
                 INDEX(lines->count / across), UINT(lines->length * across / plan->width),
                 INDEX(lines->inner / across), UINT(lines->layer.c), FLOAT(lines->p),
                 FLOAT(lines->scale), ARRAY(partials), UINT(due)));
}

void lines_add_loss(struct plan *plan, struct lines *lines, plan_reference *share, unsigned folds)
{
    lines->out =
        plan_expect(plan_output(plan, ELEMENT_F32, divide_up(lines->count, lines->group_lines)),
                    share, LAYER_TOLERANCE, 4 * lines->group_lines * lines->length);
    lines_add_step(plan, lines, folds);
    layer_add_totals(plan, lines->out, 1);
}

struct array *lines_output(struct plan *plan, const struct lines *lines, plan_reference *reference)
{
    layer_moves(plan, (double)lines->layer.count);
    /* Neighbours along a line share its sums. */
    return plan_expect(plan_output(plan, ELEMENT_F32, lines->layer.count), reference,
                       LAYER_TOLERANCE, lines->inner == 1 ? 32 : 4 * lines->length);
}

uint64_t lines_line_of(const struct lines *lines, uint64_t index)
{
    return index / (lines->length * lines->inner) * lines->inner + index % lines->inner;
}

uint64_t lines_index(const struct lines *lines, uint64_t line, uint64_t step)
{
    return (line / lines->inner * lines->length + step) * lines->inner + line % lines->inner;
}

bool lines_cached(struct lines *lines, uint64_t line)
{
    if (lines->cached_line == line + 1)
        return true;
    lines->cached_line = line + 1;
    memset(lines->sums, 0, sizeof lines->sums);
    return false;
}

struct expected lines_group_loss(const struct plan *plan, uint64_t group,
                                 double (*loss)(struct lines *lines, uint64_t line))
{
    struct lines *lines = plan->state;
    struct expected sum = {0};
    for (uint64_t line = group * lines->group_lines;
         line < MIN((group + 1) * lines->group_lines, lines->count); line++) {
        double value = loss(lines, line);
        sum.value += value * lines->scale;
        sum.scale += (value + 1) * lines->scale;
    }
    return sum;
}
