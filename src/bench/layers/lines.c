#include "bench/layers/lines.h"

#include "base/embed.h"
#include "base/mem.h"
#include "base/text.h"

#include <inttypes.h>

EMBED(line_layers_source, "kernels/lines_layers.cl");
EMBED(line_teams_source, "kernels/lines_teams.cl");
EMBED(line_sums_source, "kernels/lines_sums.cl");
EMBED(line_sweep_source, "kernels/lines_sweep.cl");
EMBED(line_together_source, "kernels/lines_together.cl");
EMBED(lines_source, "kernels/lines.cl");

/* The depth is how many floats of its line a work-item should have, if the team can be so large.
 * `together` is `ptx` without NVIDIA's quick exponential: in both, groups wait for each other. */
const struct variant lines_variants[] = {
    {"ptx", TRAIT_PTX, .group = 256, .width = 4, .depth = 64},
    {"together", .suits = TRAIT_PTX, .group = 256, .width = 4, .depth = 32},
    {"cpu", .suits = TRAIT_CPU, .group = 1, .depth = 64},
    {"portable", .group = 256, .width = 4, .depth = 32},
    {0}};

void lines_arrange(struct plan *plan, struct lines *lines, uint64_t length, uint64_t inner,
                   struct line_pass pass)
{
    lines->length = length;
    lines->inner = inner;
    lines->count = lines->layer.count / length;
    lines->pass = pass;
    struct line_shape shape = {.length = length,
                               .inner = inner,
                               .lines = lines->count,
                               .inputs = pass.inputs,
                               .has_sums = pass.sums,
                               .has_outputs = pass.outputs,
                               .outputs_need_sums = pass.sums && pass.result == LINE_RESULT_NONE};
    lines->layout = line_layout_choose(plan, &shape);
    line_layout_apply(plan, &shape, &lines->layout);
    layer_moves(plan, (double)lines->layer.count * pass.inputs);
}

static uint64_t count_tiles(const struct lines *lines)
{
    return divide_up(lines->count, line_layout_tile_lines(&lines->layout));
}

static void define_layer(struct plan *plan, const struct lines *lines, const char *name,
                         bool in_two_launches)
{
    const struct line_pass *pass = &lines->pass;
    plan_add_header(plan, layer_total_source());
    plan_add_header(plan, line_layers_source);
    plan_add_header(plan, line_teams_source);
    plan_add_header(plan, line_sums_source);
    plan_add_header(plan, line_sweep_source);
    if (lines->layout.together)
        plan_add_header(plan, line_together_source);
    plan->source = lines_source;
    plan_define(plan, "LAYER=%s -DUSE_%s", name, name);
    plan_define(plan, "SUMS=%u -DWEIGHTED=%u -DOUTPUTS=%u -DIN_TWO_LAUNCHES=%d", pass->sums,
                pass->weighted, pass->outputs, in_two_launches);
    plan_define(plan, "HAS_LABELS=%d -DCHANNELS=%" PRIu64 "U -DCHANNEL_RUN=%" PRIu64,
                lines->labels != NULL, MAX(lines->layer.c, 1), lines->channel_run);
    if (pass->result != LINE_RESULT_NONE)
        plan_define(plan, "RESULT_IS_%s", pass->result == LINE_RESULT_LOSS ? "LOSS" : "STORED");
}

void lines_add_steps(struct plan *plan, const struct lines *lines)
{
    const struct line_layout *layout = &lines->layout;
    const struct line_pass *pass = &lines->pass;
    char *name = plan_keep(plan, NAME_SIZE);
    text_format(name, NAME_SIZE, "%s_%s", plan->workload->info.name,
                lines->layer.backward ? "backward" : "forward");
    bool is_joined = layout->parts > 1 && pass->sums;
    bool in_two_launches = is_joined && !layout->together;
    define_layer(plan, lines, name, in_two_launches);

    uint64_t tiles = count_tiles(lines);
    uint64_t figures =
        (pass->sums + (pass->weighted > 0)) * (line_layout_tile_lines(layout) + layout->overlap);
    uint64_t halves = layout->together ? 2 : 1;
    struct array *partials =
        plan_output(plan, ELEMENT_F32, is_joined ? halves * tiles * layout->parts * figures : 1);
    const struct layer *layer = &lines->layer;
    /* The kernel does not touch the arrays that its layer lacks, so any may stand in. */
    const struct array *a = lines->a;
    const struct array *out = lines->out ? lines->out : lines->results;
    for (unsigned joining = 0; joining <= in_two_launches; joining++) {
        bool sweeps = !joining || pass->result == LINE_RESULT_NONE;
        layer_add_step(
            plan, name, sweeps ? tiles * layout->parts : tiles,
            ARGS(ARRAY(a), ARRAY(lines->b ? lines->b : a), ARRAY(lines->labels ? lines->labels : a),
                 ARRAY(lines->extra ? lines->extra : a), ARRAY(out),
                 ARRAY(lines->second_out ? lines->second_out : out),
                 ARRAY(lines->results ? lines->results : out), INDEX(lines->count), FLOAT(lines->p),
                 FLOAT(lines->scale), ARRAY(partials), layout->together ? PARITY : UINT(joining),
                 ARRAY(layer->arrivals ? layer->arrivals : partials),
                 ARRAY(layer->totals ? layer->totals : partials), AGAIN));
    }
}

void lines_add_loss(struct plan *plan, struct lines *lines, plan_reference *share)
{
    lines->results =
        plan_expect(plan_output(plan, ELEMENT_F32, count_tiles(lines)), share, LAYER_TOLERANCE,
                    4 * line_layout_tile_lines(&lines->layout) * lines->length);
    layer_declare_totals(plan, lines->results, 1, 1);
    lines_add_steps(plan, lines);
    layer_finish_total(plan);
}

struct array *lines_output(struct plan *plan, const struct lines *lines, plan_reference *reference)
{
    layer_moves(plan, (double)lines->layer.count);
    struct array *out = plan_output(plan, ELEMENT_F32, lines->layer.count);
    if (!lines->pass.sums || lines->pass.result != LINE_RESULT_NONE)
        return plan_expect(out, reference, LAYER_TOLERANCE, 16);
    if (lines->inner > CACHED_LINES)
        return plan_expect(out, reference, LAYER_TOLERANCE, 4 * lines->length);
    out->stretch_cost = 4 * lines->length * lines->inner; /* neighbours share their lines' sums */
    return plan_expect(out, reference, LAYER_TOLERANCE, 32);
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
    struct cached_line *entry = &lines->cache[line % CACHED_LINES];
    lines->sums = entry->sums;
    if (entry->is_filled && entry->line == line)
        return true;
    *entry = (struct cached_line){.is_filled = true, .line = line};
    return false;
}

struct expected lines_tile_loss(const struct plan *plan, uint64_t tile,
                                double (*loss)(struct lines *lines, uint64_t line))
{
    struct lines *lines = plan->state;
    struct expected sum = {0};
    uint64_t tile_lines = line_layout_tile_lines(&lines->layout);
    for (uint64_t line = tile * tile_lines; line < MIN((tile + 1) * tile_lines, lines->count);
         line++) {
        double value = loss(lines, line);
        sum.value += value * lines->scale;
        sum.scale += (value + 1) * lines->scale;
    }
    return sum;
}
