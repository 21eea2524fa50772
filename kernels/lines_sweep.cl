/* A sweep over one part of a line. A line is cut into PARTS, one for each of as many groups, and a
 * part into CHUNKS. A work-item has HELD vectors of a chunk in registers. */

/* Chunks are whole blocks of BLOCK_STEPS, shared out evenly. So all but the last of a work-item's
 * vectors are known to exist, and need no test. */
#define BLOCKS ((STEPS + BLOCK_STEPS - 1) / BLOCK_STEPS)
#define CHUNK_BLOCKS (BLOCKS / (PARTS * CHUNKS))
#define LONGER_CHUNKS (BLOCKS % (PARTS * CHUNKS))
#define SURE_STEPS (WHOLE_STEPS - (BLOCKS - CHUNK_BLOCKS) * BLOCK_STEPS)

struct chunk {
    uint step;      /* this work-item's first */
    int steps_left; /* from there to the chunk's end */
};

INLINE uint first_step_of(uint chunk)
{
    return (chunk * CHUNK_BLOCKS + min(chunk, (uint)LONGER_CHUNKS)) * BLOCK_STEPS;
}

INLINE struct chunk find_chunk(const struct place *place, uint part, uint number)
{
    uint line_steps = SKEW ? (LENGTH + place->skew + WIDTH - 1) / WIDTH : STEPS;
    struct chunk chunk;
    chunk.step = first_step_of(part * CHUNKS + number) + place->member;
    chunk.steps_left = min(first_step_of(part * CHUNKS + number + 1), line_steps) - chunk.step;
    return chunk;
}

#define EACH_HELD UNROLL for (int k = 0; k < HELD; k++)
#define MAY_BE_OUTSIDE ((SKEW && k == 0) || (k + 1) * TEAM > SURE_STEPS)
#define EXISTS (!MAY_BE_OUTSIDE || k * TEAM < chunk.steps_left)

struct tensors {
    TENSOR const float *a;
    TENSOR const float *b;
    global const float *x;
    TENSOR float *out[2];
};

INLINE void hold(struct point *held, struct tensors tensors, const struct line *line,
                 const struct place *place, struct chunk chunk)
{
    EACH_HELD
    {
        held[k].a = NO_VALUE(line);
        held[k].b = held[k].x = 0;
        held[k].position = EXISTS ? POSITIONS(chunk.step + k * TEAM) : (uints)LENGTH;
        if (!EXISTS)
            continue;
        held[k].a = load(tensors.a, place, chunk.step, k * TEAM);
        held[k].b = load(tensors.b, place, chunk.step, k * TEAM);
#if defined(USE_gemv_forward) && defined(ALONG)
        held[k].x = ((global const floats *)tensors.x + chunk.step)[k * TEAM];
#elif defined(USE_gemv_forward)
        held[k].x = (tensors.x + chunk.step)[k * TEAM];
#endif
    }
    EACH_HELD if (SKEW && MAY_BE_OUTSIDE)
    {
        held[k].a = held[k].position < LENGTH ? held[k].a : NO_VALUE(line);
        held[k].b = held[k].position < LENGTH ? held[k].b : ZERO;
    }
}

INLINE void write_outputs(const struct point *held, struct tensors tensors, const struct line *line,
                          const struct place *place, struct chunk chunk)
{
#if OUTPUTS
    EACH_HELD
    {
        floats outputs[2];
        outputs[0] = output_of(line, held[k], &outputs[1]);
        UNROLL for (int i = 0; i < OUTPUTS; i++)
        {
            if (SKEW && MAY_BE_OUTSIDE && EXISTS)
                store_inside(tensors.out[i], place, chunk.step, k * TEAM, outputs[i]);
            else if (EXISTS)
                store(tensors.out[i], place, chunk.step, k * TEAM, outputs[i]);
        }
    }
#endif
}

INLINE void add_terms(struct summary *summary, const struct point *held, const struct line *line)
{
#if SUMS
    floats top = summary->top;
    EACH_HELD top = fmax(top, held[k].a);
    if (CHUNKS > 1)
        raise_top(summary, top);
    summary->top = top;
    floats sums[4];
    clear_sums(sums);
    EACH_HELD
    {
        floats terms[4];
        terms_of(line, held[k], terms);
        UNROLL for (int i = 0; i < SUMS; i++) sums[i] +=
            i < WEIGHTED ? terms[i] * EXP(held[k].a - top) : terms[i];
    }
    UNROLL for (int i = 0; i < SUMS; i++)
        ACCUMULATE(floats, summary->sum[i], summary->lost[i], sums[i]);
#endif
}

INLINE void sweep_part(struct summary *summary, struct point *held, struct tensors tensors,
                       const struct line *line, const struct place *place, uint part)
{
    start_summary(summary);
    ROLLED for (uint number = 0; number < CHUNKS; number++)
    {
        struct chunk chunk = find_chunk(place, part, number);
        hold(held, tensors, line, place, chunk);
        add_terms(summary, held, line);
        if (!OUTPUTS_NEED_SUMS)
            write_outputs(held, tensors, line, place, chunk);
    }
}
