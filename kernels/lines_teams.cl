/* How work-items share the lines of a tensor seen as outer x LENGTH x INNER.
 *
 * A line is all the values along the middle axis. A team of TEAM work-items shares one, and a group
 * has a tile of COLUMNS teams. RUN neighbouring work-items have neighbouring lines; then come the
 * next members of their teams. A vector's lanes are one of these:
 *
 *   ALONG      neighbouring values of one line, where INNER is 1
 *   ACROSS     neighbouring lines
 *   SCATTERED  lines COLUMNS apart, loaded one by one; it gives short lines enough loads in flight
 *
 * STAGED lines are so short that teams would touch memory in scraps. So the group copies its tile
 * to local memory and back, in order.
 *
 * Writing a part of a SECTOR of memory costs far more than writing all of it, and lines of odd
 * sizes do not start where sectors do. So vectors ALONG a line may start up to SKEW floats before
 * it. And a tile ACROSS lines may have the first OVERLAP lines of the next tile too, to complete
 * the sectors that begin in it. */

#ifdef ALONG
#define LINES_IN_VECTOR 1
#define STEP_FLOATS WIDTH /* from one of a line's vectors to the next */
#define STEPS ((LENGTH + SKEW + WIDTH - 1) / WIDTH)
#define WHOLE_STEPS (LENGTH / WIDTH)
#define POSITIONS(step) ((step)*WIDTH + LANES - place->skew)
#define OVER_LANES(values, combine) FOLD_LANES(values, combine)
#define ONCE(value, others) (LANES == 0 ? (floats)(value) : (floats)(others))
typedef float per_line;
#else
#define LINES_IN_VECTOR WIDTH
#define STEP_FLOATS INNER
#define STEPS LENGTH
#define WHOLE_STEPS LENGTH
#define POSITIONS(step) ((uints)(step))
#define OVER_LANES(values, combine) (values)
#define ONCE(value, others) (value)
typedef floats per_line;
#endif
#define TILE_LINES (COLUMNS * LINES_IN_VECTOR - OVERLAP)

/* A vector is loaded and stored in pieces. */
#ifdef SCATTERED
#define PIECES WIDTH
typedef float piece;
#else
#define PIECES 1
typedef floats piece;
#endif

union lanes {
    floats all;
    piece pieces[PIECES];
    float lane[WIDTH];
    uints all_words;
    uint word[WIDTH];
};

#ifdef STAGED
#define TENSOR local
#define TILE_FLOATS (TILE_LINES * LENGTH)
#define STAGED_AT(index) ((index) + (index) / 32) /* spreads even strides over the banks */
#define PIECE_AT(tensor, start, offset) ((tensor) + STAGED_AT((uint)((start) + (offset))))
#define MAY_LOAD(i) place->live[i] /* as outputs take the inputs' place */
#else
#define TENSOR global
#define MAY_LOAD(i) true
#define PIECE_AT(tensor, start, offset) ((tensor) + ((size_t)(start) + (offset)))
#endif

/* Work-items beyond the teams, or past the last line, repeat others' work to keep the barriers, and
 * write nothing. */
struct place {
    index_t tile;
    uint id; /* in the group */
    uint member;
    uint column;
    bool in_team;
    uint skew;
    index_t line[PIECES];  /* the first of each piece */
    index_t start[PIECES]; /* of that line in the tensor */
    bool live[PIECES];
};

INLINE void find_place(struct place *place, index_t tile, uint local_id, index_t lines)
{
    const uint piece_lines = LINES_IN_VECTOR / PIECES;
    place->tile = tile;
    place->id = min(local_id, TEAM * COLUMNS - 1U);
    place->member = place->id / RUN % TEAM;
    place->column = place->id / RUN / TEAM * RUN + place->id % RUN;
    place->in_team = TEAM * COLUMNS == GROUP || local_id < TEAM * COLUMNS;
    UNROLL for (uint i = 0; i < PIECES; i++)
    {
        index_t wanted = tile * TILE_LINES + (i * COLUMNS + place->column) * piece_lines;
        index_t line = min(wanted, lines - piece_lines);
        place->live[i] = place->in_team && wanted < lines;
        place->line[i] = line;
#ifdef STAGED
        line -= tile * TILE_LINES;
#endif
        place->start[i] = line / INNER * LENGTH * INNER + line % INNER;
    }
    place->skew = SKEW ? place->start[0] % SECTOR : 0;
    place->start[0] -= place->skew;
}

/* Whether the vector's sector begins in the tile's own lines, or its row does. */
INLINE bool owns_sector(const struct place *place, uint step, uint ahead)
{
    uint offset =
        (uint)place->start[0] + step * (INNER % SECTOR) + ahead * (INNER % SECTOR) % SECTOR;
    uint lines_back = min(offset % SECTOR, (uint)(place->line[0] % INNER));
    return !OVERLAP || place->column * WIDTH - lines_back < TILE_LINES;
}

INLINE index_t line_of_lane(const struct place *place, uint lane)
{
    return PIECES > 1 ? place->line[lane % PIECES] : place->line[0] + lane % LINES_IN_VECTOR;
}

/* The vector that lies `ahead` steps after `step`. It is a constant, which costs no register. */
INLINE floats load(TENSOR const float *tensor, const struct place *place, uint step, uint ahead)
{
    union lanes vector;
    UNROLL for (uint i = 0; i < PIECES; i++)
    {
        vector.pieces[i] = 0;
        if (MAY_LOAD(i))
            vector.pieces[i] = *(TENSOR const piece *)PIECE_AT(
                tensor, place->start[i] + (index_t)step * STEP_FLOATS, (size_t)ahead * STEP_FLOATS);
    }
    return vector.all;
}

INLINE void store(TENSOR float *tensor, const struct place *place, uint step, uint ahead,
                  floats values)
{
    union lanes vector = {values};
    UNROLL for (uint i = 0; i < PIECES; i++)
    {
        if (place->live[i] && owns_sector(place, step, ahead))
            *(TENSOR piece *)PIECE_AT(tensor, place->start[i] + (index_t)step * STEP_FLOATS,
                                      (size_t)ahead * STEP_FLOATS) = vector.pieces[i];
    }
}

/* For a vector that may lie across an end of its line. */
INLINE void store_inside(TENSOR float *tensor, const struct place *place, uint step, uint ahead,
                         floats values)
{
    union lanes vector = {values};
    uint first = (step + ahead) * WIDTH - place->skew;
    if (first <= LENGTH - WIDTH) {
        store(tensor, place, step, ahead, values);
        return;
    }
    UNROLL for (uint lane = 0; lane < WIDTH; lane++)
    {
        if (place->live[0] && first + lane < LENGTH)
            PIECE_AT(tensor, place->start[0] + (index_t)step * WIDTH, (size_t)ahead * WIDTH)
        [lane] = vector.lane[lane];
    }
}

#ifdef STAGED
#define COPY_TURNS ((TILE_FLOATS + GROUP - 1) / GROUP)

INLINE void copy_tile_in(local float *stage, global const float *tile, uint count)
{
    float values[COPY_TURNS];
    UNROLL for (uint turn = 0; turn < COPY_TURNS; turn++) values[turn] =
        tile[min(turn * GROUP + LOCAL_ID, count - 1)];
    UNROLL for (uint turn = 0; turn < COPY_TURNS; turn++)
        stage[STAGED_AT(turn * GROUP + LOCAL_ID)] = values[turn];
}
#endif

/* Combines each of `count` values over a team, for all its members: their greatest, or their sum.
 * In a large team, a few leaders first take a share each. */
#define LEADERS (TEAM <= 8 ? TEAM : TEAM <= 32 ? 4 : TEAM <= 128 ? 8 : 16)
#define SCRATCH_SIZE (TEAM > 1 && SUMS ? SUMS * GROUP : 1)
#define COMBINE(a, b) (greatest ? fmax(a, b) : (a) + (b))
#define EACH_VALUE UNROLL for (int v = 0; v < 4; v++) if (v < count)
INLINE void fold_team(floats *values, int count, bool greatest, const struct place *place,
                      local per_line *scratch)
{
    per_line own[4];
    EACH_VALUE own[v] = OVER_LANES(values[v], COMBINE);
    if (TEAM > 1 && SUMS) {
        local per_line *team = scratch + (place->id - place->member * RUN);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (place->in_team)
            EACH_VALUE scratch[v * GROUP + place->id] = own[v];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (TEAM > LEADERS) {
            if (place->member < LEADERS) {
                UNROLL for (uint i = LEADERS; i < TEAM; i += LEADERS)
                {
                    if (i + LEADERS <= TEAM || place->member + i < TEAM)
                        EACH_VALUE own[v] =
                            COMBINE(own[v], team[v * GROUP + (place->member + i) * RUN]);
                }
                EACH_VALUE scratch[v * GROUP + place->id] = own[v];
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        EACH_VALUE own[v] = team[v * GROUP];
        UNROLL for (uint i = 1; i < LEADERS; i++) EACH_VALUE own[v] =
            COMBINE(own[v], team[v * GROUP + i * RUN]);
    }
    EACH_VALUE values[v] = own[v];
}
