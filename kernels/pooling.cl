/* Pooling, after window.cl. NAME is the kernel that is wanted. */

/* The backward passes go by cells of STRIDE x STRIDE inputs, which the same few windows reach. */
#define CELLS(extent) (((extent) + PAD + STRIDE - 1) / STRIDE)

/* The usual case, in which every cell's rows are aligned pairs. */
#if STRIDE == 2 && W % 2 == 0 && PAD % 2 == 0
#define PAIRS
#endif

/* The first of the greatest values of the window (y, x - back), and its offset in the window,
 * counted by rows. A place past the end of the plane repeats an earlier one, and so never comes
 * first. */
INLINE float find_max(global const float *plane, int y, int x, int back, int *where)
{
    /* Row by row, since windows that overlap then share the work on a row. */
    float best = 0;
    SMALL for (int i = 0; i < SIZE; i++)
    {
        int row = y * STRIDE - PAD + i;
        float row_best = 0;
        int row_where = 0;
        SMALL for (int j = 0; j < SIZE; j++)
        {
            int offset = j - back * STRIDE - PAD;
            int column = x * STRIDE + offset;
            global const float *start = plane + (index_t)clamp(row, 0, H - 1) * W;
#ifdef PAIRS
            float2 pair = ((global const float2 *)start)[clamp(x + (offset >> 1), 0, W / 2 - 1)];
            float value = offset & 1 ? pair.y : pair.x;
#else
            float value = start[clamp(column, 0, W - 1)];
#endif
            value = PAD > 0 && (row < 0 || column < 0) ? -INFINITY : value;
            row_where = j > 0 && value > row_best ? j : row_where;
            row_best = j > 0 ? fmax(row_best, value) : value;
        }
        *where = i == 0 || row_best > best ? i * SIZE + row_where : *where;
        best = i > 0 ? fmax(best, row_best) : row_best;
    }
    return best;
}

/* An average counts the padding, but not what hangs over beyond it, as only a last window can. */
#define LAST_SIDE(extent, windows) min(SIZE, (extent) + 2 * PAD - ((windows)-1) * STRIDE)
INLINE float share_of(int y, int x)
{
    return (y < OH - 1 ? 1.0F / SIZE : 1.0F / LAST_SIDE(H, OH)) *
           (x < OW - 1 ? 1.0F / SIZE : 1.0F / LAST_SIDE(W, OW));
}

#define REACH ((SIZE - 1) / STRIDE)
#define FOR_CELL(i, j) SMALL for (int i = 0; i < STRIDE; i++) SMALL for (int j = 0; j < STRIDE; j++)

// clang-format off
#ifdef USE_max_forward
WINDOW_KERNEL(max_forward, OH, OW)
    int where = 0;
    float best = find_max(in + plane * H * W, y, x, 0, &where);
    if (live)
        out[(plane * OH + y) * OW + x] = best;
END
#endif

#ifdef USE_average_forward
WINDOW_KERNEL(average_forward, OH, OW)
    float sum = 0;
    FOR_WINDOW(i, j) {
        int2 at = (int2)(x * STRIDE - PAD + j, y * STRIDE - PAD + i);
        float value = in[(plane * H + clamp(at.y, 0, H - 1)) * W + clamp(at.x, 0, W - 1)];
        sum += INSIDE(at.y, at.x) ? value : 0;
    }
    if (live)
        out[(plane * OH + y) * OW + x] = sum * share_of(y, x);
END
#endif

#if defined(USE_max_backward) || defined(USE_average_backward)
/* The gradients of the inputs in the cell (y, x). */
INLINE void sum_cell(float sums[STRIDE][STRIDE], global const float *in, global const float *gradient,
                     index_t plane, int y, int x)
{
    FOR_CELL(i, j) sums[i][j] = 0;
    SMALL for (int up = 0; up <= REACH; up++) SMALL for (int back = 0; back <= REACH; back++) {
        int2 window = (int2)(x - back, y - up);
        bool exists = (uint)window.y < OH && (uint)window.x < OW;
        if (SIZE > 5 && !exists)
            continue;
        float value = gradient[(plane * OH + clamp(window.y, 0, OH - 1)) * OW + clamp(window.x, 0, OW - 1)];
#ifdef USE_max_backward
        int where = 0;
        find_max(in + plane * H * W, window.y, x, back, &where);
        value = exists ? value : 0;
        FOR_CELL(i, j) if (up * STRIDE + i < SIZE && back * STRIDE + j < SIZE)
            sums[i][j] += where == (up * STRIDE + i) * SIZE + back * STRIDE + j ? value : 0;
#else
        value = exists ? value * share_of(window.y, window.x) : 0;
        FOR_CELL(i, j) if (up * STRIDE + i < SIZE && back * STRIDE + j < SIZE) sums[i][j] += value;
#endif
    }
}

#ifndef TILE_BANDS
WINDOW_KERNEL(NAME, CELLS(H), CELLS(W))
    float sums[STRIDE][STRIDE];
    sum_cell(sums, in, gradient, plane, y, x);
    int2 corner = (int2)(x, y) * STRIDE - PAD;
#ifdef PAIRS
    UNROLL for (int i = 0; i < 2; i++) if (live && INSIDE(corner.y + i, corner.x))
        *(global float2 *)(out + (plane * H + corner.y + i) * W + corner.x) = (float2)(sums[i][0], sums[i][1]);
#else
    FOR_CELL(i, j) if (live && INSIDE(corner.y + i, corner.x + j))
        out[(plane * H + corner.y + i) * W + corner.x + j] = sums[i][j];
#endif
END
#else
/* Cells that wrote their own outputs would write scraps of sectors. So a group gathers a tile of
 * TILE_BANDS x TILE_COLUMNS items in local memory: whole rows, or a piece of one band's rows. */
#define BANDS ((CELLS(H) + DEPTH - 1) / DEPTH)
#define TILES_ACROSS ((CELLS(W) + TILE_COLUMNS - 1) / TILE_COLUMNS)
#define TILE_WIDTH (TILES_ACROSS == 1 ? W : TILE_COLUMNS * STRIDE)
#define TILE_HEIGHT (TILE_BANDS * (DEPTH * STRIDE < H ? DEPTH * STRIDE : H))
#define SAME(index) (index)

/* Rows and bands are counted through all planes. */
INLINE index_t first_row_of(index_t band)
{
    return band / BANDS * H + clamp((int)(band % BANDS) * DEPTH * STRIDE - PAD, 0, H);
}

KERNEL NAME(WINDOW_PARAMETERS)
{
    local float stage[TILE_HEIGHT * TILE_WIDTH];
    index_t first_band = WORK_GROUP_ID / TILES_ACROSS * TILE_BANDS;
    index_t end_band = min(first_band + TILE_BANDS, planes * BANDS);
    index_t top = first_row_of(first_band);
    int first_x = WORK_GROUP_ID % TILES_ACROSS * TILE_COLUMNS;
    int left = max(first_x * STRIDE - PAD, 0);
    EACH_TURN UNROLL for (int row = 0; row < DEPTH; row++) {
        uint item = turn * GROUP + WORK_LOCAL_ID;
        index_t band = min(first_band + item / TILE_COLUMNS, end_band - 1);
        bool live = first_band + item / TILE_COLUMNS < end_band;
        index_t plane = band / BANDS;
        int2 cell = (int2)(first_x + item % TILE_COLUMNS, band % BANDS * DEPTH + row);
        float sums[STRIDE][STRIDE];
        sum_cell(sums, in, gradient, plane, cell.y, cell.x);
        int2 corner = cell * STRIDE - PAD;
        int at = ((int)(plane * H - top) + corner.y) * TILE_WIDTH + corner.x - left;
        FOR_CELL(i, j) if (live && INSIDE(corner.y + i, corner.x + j))
            stage[at + i * TILE_WIDTH + j] = sums[i][j];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint rows = first_row_of(end_band) - top;
#if TILES_ACROSS == 1
    COPY_OUT(out + OUT_SHIFT, top * W, rows * W, TILE_HEIGHT * W, stage, SAME);
#else
    uint columns = max(min((first_x + TILE_COLUMNS) * STRIDE - PAD, W) - left, 0);
    UNROLL for (uint row = 0; row < TILE_HEIGHT; row++)
        COPY_OUT(out + OUT_SHIFT, (top + row) * W + left, row < rows ? columns : 0, TILE_WIDTH, stage + row * TILE_WIDTH, SAME);
#endif
}
#endif
#endif

    // clang-format on
