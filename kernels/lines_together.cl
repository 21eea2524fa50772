/* The parts of a long line, each in the registers of one group, wait for each other's sums, so that
 * the line is read only once. Sums that have not come yet are NaN. Passes use the two halves of
 * `partials` by turns, and each poisons the other half for the next. */

#define MOST_LOOKS 1000

INLINE void poison_part(PARTIALS partials, const struct place *place, uint part)
{
    struct summary poison;
    poison.top = as_float(POISON);
    UNROLL for (int i = 0; i < SUMS; i++) poison.sum[i] = as_float(POISON);
    leave_part(partials, place, part, &poison);
}

/* Has the cache fetch what the group AHEAD will read, so that the memory is busy while this waits.
 */
INLINE void fetch_ahead(struct tensors tensors, index_t group, index_t lines)
{
#ifdef PTX
    if (group / PARTS * TILE_LINES >= lines)
        return;
    struct place place;
    find_place(&place, group / PARTS, LOCAL_ID, lines);
    struct chunk chunk = find_chunk(&place, group % PARTS, 0);
    size_t start = place.start[0] + (index_t)chunk.step * STEP_FLOATS;
    EACH_HELD UNROLL for (int i = 0; i < INPUTS; i++)
    {
        global const float *at =
            (i ? tensors.b : tensors.a) + (start + (size_t)k * TEAM * STEP_FLOATS);
        if (EXISTS)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(at));
    }
#endif
}

/* One work-item watches each part, since the looks of all would keep the cache from other work. */
INLINE void watch_parts(PARTIALS partials, const struct place *place)
{
    for (uint part = LOCAL_ID; part < PARTS; part += GROUP) {
        PARTIALS last = partials + (partial_at(place, FIGURES - 1, part) - place->column);
        ROLLED for (uint look = 0; look < MOST_LOOKS && isnan(*(volatile global float *)last);
                    look++)
        {
        }
    }
}

/* False if some part has not come in time. A part's other sums may show a little after the watched
 * one. */
INLINE bool join_when_there(struct summary *summary, PARTIALS partials, const struct place *place)
{
    ROLLED for (uint look = 0; look < MOST_LOOKS / 10; look++)
    {
        join_parts(summary, partials, place);
        floats all = 0;
        UNROLL for (int i = 0; i < SUMS; i++) all += summary->sum[i];
        if (!isnan(FOLD_LANES(all, ADD)))
            return true;
    }
    return false;
}

/* Nothing promises that the other groups run while this one waits. So after a while it sums all of
 * the parts itself, with its own last. */
INLINE void sweep_together(struct summary *summary, struct point *held, struct tensors tensors,
                           const struct line *line, const struct place *place, uint part,
                           index_t lines, PARTIALS partials, local per_line *scratch,
                           local uint *late)
{
    if (LOCAL_ID == 0)
        *late = 0;
    bool alone = false;
    for (uint parts_left = 1; parts_left > 0;) {
        parts_left--;
        uint due = (part + parts_left) % PARTS;
        sweep_part(summary, held, tensors, line, place, due);
        fold_summary(summary, place, scratch);
        leave_part(partials, place, due, summary);
        fetch_ahead(tensors, place->tile * PARTS + due + AHEAD, lines);
        if (!alone)
            watch_parts(partials, place);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (!parts_left && !join_when_there(summary, partials, place))
            *late = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (*late && !alone) {
            alone = true;
            parts_left = PARTS;
        }
    }
}
