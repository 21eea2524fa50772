/* The kernel of the layers that reduce along one axis; LAYER is its name.
 *
 * One sweep gives all of a line's sums. Outputs that depend on them (OUTPUTS_NEED_SUMS) take a
 * second, which reads nothing again if the first left all of the part in registers.
 *
 * Parts leave their sums in `partials`. They are joined IN_TWO_LAUNCHES, the second with `turn`
 * set; or within one launch, if they run TOGETHER (lines_together.cl). */

/* A line belongs to the channel line / CHANNEL_RUN % CHANNELS. */
INLINE void describe_line(struct line *line, const struct place *place, global const float *a,
                          global const uint *labels, global const float *extra)
{
    union lanes label, slope, first;
    UNROLL for (uint lane = 0; lane < WIDTH; lane++)
    {
        index_t at = line_of_lane(place, lane);
        label.word[lane] = HAS_LABELS ? labels[at] : 0;
        slope.lane[lane] = CHANNEL_RUN ? extra[at / max(CHANNEL_RUN, 1) % CHANNELS] : 0;
        first.lane[lane] = a[at / INNER * LENGTH * INNER + at % INNER];
    }
    line->label = label.all_words;
    line->slope = slope.all;
    line->first = first.all;
    line->loss_gradient = extra[0];
}

#ifdef RESULT_IS_STORED
INLINE void store_results(global float *results, const struct line *line, const struct place *place)
{
    union lanes result = {result_of(line)};
    UNROLL for (uint lane = 0; lane < LINES_IN_VECTOR; lane++)
    {
        if (place->live[lane % PIECES] && place->member == 0)
            results[line_of_lane(place, lane)] = result.lane[lane];
    }
}
#endif

#ifdef RESULT_IS_LOSS
/* The tile's share of the loss, for the group's first work-item. */
INLINE float add_losses(const struct line *line, const struct place *place, local float *scratch)
{
    float loss = 0;
    if (place->member == 0) {
        union lanes result = {result_of(line) * line->scale};
        UNROLL for (uint lane = 0; lane < LINES_IN_VECTOR; lane++) loss +=
            place->live[lane % PIECES] ? result.lane[lane] : 0;
    }
    return add_float_group(loss, scratch);
}
#endif

KERNEL LAYER(uint first_group, global const float *restrict a, global const float *restrict b,
             global const uint *restrict labels, global const float *restrict extra,
             global float *out, global float *second_out, global float *results, index_t lines,
             float p, float scale, PARTIALS partials, uint turn, global uint *arrivals,
             global float *loss, uint again)
{
    local per_line scratch[SCRATCH_SIZE];
    bool joins = IN_TWO_LAUNCHES && turn;
    bool concludes = !IN_TWO_LAUNCHES || turn;
    index_t tiles = (lines + TILE_LINES - 1) / TILE_LINES;
    /* Backwards, since the cache still has what the first launch read last. Only a second sweep
     * needs a group for each part. */
    index_t group = WORK_GROUP_ID;
    if (joins && OUTPUTS_NEED_SUMS)
        group = tiles * PARTS - 1 - group;
    else if (joins)
        group *= PARTS;
    uint part = group % PARTS;
    struct place own_place;
    const struct place *place = &own_place;
    find_place(&own_place, group / PARTS, WORK_LOCAL_ID, lines);
    struct line line;
    line.p = p;
    line.scale = scale;
    describe_line(&line, place, a, labels, extra);

#ifdef STAGED
    local float stage[INPUTS][STAGED_AT(COPY_TURNS * GROUP)];
    index_t tile_start = place->tile * TILE_FLOATS;
    uint tile_floats = min(lines * LENGTH - tile_start, (index_t)TILE_FLOATS);
    UNROLL for (uint i = 0; i < INPUTS; i++)
        copy_tile_in(stage[i], (i ? b : a) + tile_start, tile_floats);
    barrier(CLK_LOCAL_MEM_FENCE);
    struct tensors tensors = {stage[0], stage[INPUTS - 1], extra, {stage[0], stage[INPUTS - 1]}};
#else
    struct tensors tensors = {a, b, extra, {out + OUT_SHIFT, second_out + OUT_SHIFT}};
#endif

    struct point held[HELD];
    struct summary summary;
#ifdef TOGETHER
    local uint late;
    index_t half_size = tiles * FIGURES * PARTS * COLUMNS;
    sweep_together(&summary, held, tensors, &line, place, part, lines, partials + turn * half_size,
                   scratch, &late);
    poison_part(partials + (1 - turn) * half_size, place, part);
#else
    if (joins)
        join_parts(&summary, partials, place);
    else
        sweep_part(&summary, held, tensors, &line, place, part);
#endif
    fold_summary(&summary, place, scratch);
    if (!concludes)
        leave_part(partials, place, part, &summary);

    line.top = summary.top;
    UNROLL for (int i = 0; i < 4; i++) line.sum[i] = summary.sum[i];
    if (OUTPUTS_NEED_SUMS && concludes) {
        ROLLED for (uint number = 0; number < CHUNKS; number++)
        {
            struct chunk chunk = find_chunk(place, part, number);
            if (CHUNKS > 1 || IN_TWO_LAUNCHES)
                hold(held, tensors, &line, place, chunk);
            write_outputs(held, tensors, &line, place, chunk);
        }
    }
#if defined(STAGED) && OUTPUTS
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint i = 0; i < OUTPUTS; i++)
        COPY_OUT((i ? second_out : out) + OUT_SHIFT, tile_start, tile_floats, TILE_FLOATS, stage[i],
                 STAGED_AT);
#endif

#ifdef RESULT_IS_STORED
    if (concludes)
        store_results(results + OUT_SHIFT, &line, place);
#endif
#ifdef RESULT_IS_LOSS
    local float loss_scratch[GROUP];
    float share = add_losses(&line, place, loss_scratch);
    if (concludes && LOCAL_ID == 0)
        results[OUT_SHIFT + place->tile] = share;
    if (concludes && !again)
        total_if_last(results, tiles, arrivals, loss, loss_scratch);
#endif
}
