/* Square windows sliding over planes: pooling, im2col and col2im. A plane of H x W has OH x OW
 * windows of SIZE, STRIDE apart, from PAD outside its corner. These are constants, so that the
 * divisions are cheap and small windows unroll. */

#if SIZE <= 5
#define SMALL UNROLL
#else
#define SMALL ROLLED
#endif

#define INSIDE(y, x) ((uint)(y) < H && (uint)(x) < W)
#define FOR_WINDOW(i, j) SMALL for (int i = 0; i < SIZE; i++) UNROLL for (int j = 0; j < SIZE; j++)

/* Each work-item has DEPTH neighbouring rows at one place x of a grid over each plane, and shares
 * among them the loads that overlap. */
#define WINDOW_KERNEL(name, rows, columns)                                                         \
    KERNEL name(uint first_group, global const float *restrict in,                                 \
                global const float *restrict gradient, global float *restrict out, index_t planes) \
    {                                                                                              \
        const uint bands = ((rows) + DEPTH - 1) / DEPTH;                                           \
        index_t plane = ITEM_ID / (columns) / bands;                                               \
        int top = ITEM_ID / (columns) % bands * DEPTH;                                             \
        int x = ITEM_ID % (columns);                                                               \
        if (plane >= planes)                                                                       \
            return;                                                                                \
        UNROLL for (int row = 0; row < DEPTH; row++)                                               \
        {                                                                                          \
            int y = top + row;                                                                     \
            bool live = (rows) % DEPTH == 0 || y < (rows);
#define END                                                                                        \
    }                                                                                              \
    }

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

/* An average counts the padding, but not what hangs over beyond it. */
INLINE float share_of(int y, int x)
{
    return 1.0F / (min(SIZE, H + 2 * PAD - y * STRIDE) * min(SIZE, W + 2 * PAD - x * STRIDE));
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
#ifdef USE_max_backward
WINDOW_KERNEL(max_backward, CELLS(H), CELLS(W))
#else
WINDOW_KERNEL(average_backward, CELLS(H), CELLS(W))
#endif
    float sums[STRIDE][STRIDE];
    FOR_CELL(i, j) sums[i][j] = 0;
    int2 corner = (int2)(x, y) * STRIDE - PAD;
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
#ifdef PAIRS
    UNROLL for (int i = 0; i < 2; i++) if (live && INSIDE(corner.y + i, corner.x))
        *(global float2 *)(out + (plane * H + corner.y + i) * W + corner.x) = (float2)(sums[i][0], sums[i][1]);
#else
    FOR_CELL(i, j) if (live && INSIDE(corner.y + i, corner.x + j))
        out[(plane * H + corner.y + i) * W + corner.x + j] = sums[i][j];
#endif
END
#endif

#ifdef USE_im2col
WINDOW_KERNEL(im2col, OH, OW)
    FOR_WINDOW(i, j) {
        int2 at = (int2)(x * STRIDE - PAD + j, y * STRIDE - PAD + i);
        float value = in[(plane * H + clamp(at.y, 0, H - 1)) * W + clamp(at.x, 0, W - 1)];
        if (live)
            out[(((plane * SIZE + i) * SIZE + j) * OH + y) * OW + x] = INSIDE(at.y, at.x) ? value : 0;
    }
END
#endif

#ifdef USE_col2im
WINDOW_KERNEL(col2im, H, W)
    float sum = 0;
    FOR_WINDOW(i, j) {
        int2 offset = (int2)(x + PAD - j, y + PAD - i);
        int2 window = offset / STRIDE;
        if (offset.x % STRIDE == 0 && offset.y % STRIDE == 0 && (uint)window.y < OH && (uint)window.x < OW)
            sum += gradient[(((plane * SIZE + i) * SIZE + j) * OH + window.y) * OW + window.x];
    }
    if (live)
        out[(plane * H + y) * W + x] = sum;
END
#endif
    // clang-format on
