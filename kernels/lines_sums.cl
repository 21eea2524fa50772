/* The sums over a line, from its points and from the sums over its parts. */

struct summary {
    floats top;
    floats sum[4];
    floats lost[4]; /* see ACCUMULATE */
};

/* By a loop, as Mesa's Clover crashes on an array's initialiser. */
INLINE void clear_sums(floats *sums)
{
    UNROLL for (int i = 0; i < 4; i++) sums[i] = 0;
}

INLINE void start_summary(struct summary *summary)
{
    summary->top = LOWEST;
    clear_sums(summary->sum);
    clear_sums(summary->lost);
}

/* Takes a top that is no lower than the last, and weights the sums so far by it. */
INLINE void raise_top(struct summary *summary, floats top)
{
    UNROLL for (int i = 0; i < WEIGHTED; i++)
    {
        summary->sum[i] *= EXP(summary->top - top);
        summary->lost[i] *= EXP(summary->top - top);
    }
    summary->top = top;
}

/* Gives every member of a team the summary of all their shares. */
INLINE void fold_summary(struct summary *summary, const struct place *place,
                         local per_line *scratch)
{
    if (TEAM == 1 && LINES_IN_VECTOR == WIDTH)
        return;
    if (WEIGHTED) {
        floats top = summary->top;
        fold_team(&top, 1, true, place, scratch);
        raise_top(summary, top);
    }
    fold_team(summary->sum, SUMS, false, place, scratch);
}

/* A part leaves its sums, and then its top if they are weighted. */
#define FIGURES (SUMS + (WEIGHTED > 0))
#ifdef TOGETHER
#define PARTIALS volatile global per_line *
#else
#define PARTIALS global per_line *
#endif
#define FIRST(a, b) (a)

INLINE index_t partial_at(const struct place *place, uint figure, uint part)
{
    return ((place->tile * FIGURES + figure) * PARTS + part) * COLUMNS + place->column;
}

INLINE void leave_part(PARTIALS partials, const struct place *place, uint part,
                       const struct summary *summary)
{
    if (!place->in_team || place->member != 0)
        return;
    UNROLL for (int i = 0; i < SUMS; i++) partials[partial_at(place, i, part)] =
        OVER_LANES(summary->sum[i], FIRST);
    if (WEIGHTED)
        partials[partial_at(place, SUMS, part)] = OVER_LANES(summary->top, FIRST);
}

/* The summary of this member's share of the parts. */
INLINE void join_parts(struct summary *summary, PARTIALS partials, const struct place *place)
{
    start_summary(summary);
    _Pragma("unroll 4") for (uint first = 0; first < PARTS; first += TEAM)
    {
        uint part = first + place->member;
        floats top = LOWEST;
        floats sums[4];
        clear_sums(sums);
        if (PARTS % TEAM == 0 || part < PARTS) {
            if (WEIGHTED)
                top = (floats)partials[partial_at(place, SUMS, part)];
            UNROLL for (int i = 0; i < SUMS; i++) sums[i] =
                ONCE(partials[partial_at(place, i, part)], 0);
        }
        raise_top(summary, fmax(summary->top, top));
        UNROLL for (int i = 0; i < SUMS; i++)
            ACCUMULATE(floats, summary->sum[i], summary->lost[i],
                       i < WEIGHTED ? sums[i] * EXP(top - summary->top) : sums[i]);
    }
}
