/* Square windows sliding over planes: pooling, im2col and col2im. A plane of H x W has OH x OW
 * windows of SIZE, STRIDE apart, from PAD outside its corner. These are constants, so that the
 * divisions are cheap and small windows unroll. */

#if SIZE <= 5
#define SMALL UNROLL
#else
#define SMALL ROLLED
#endif

#define INSIDE(y, x) ((uint)(y) < H && (uint)(x) < W)
#define FOR_WINDOW(i, j) SMALL for (int i = 0; i < SIZE; i++) SMALL for (int j = 0; j < SIZE; j++)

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

/* The first of a window's greatest values, and where it is. A place outside the plane counts as the
 * nearest inside, which changes neither. */
INLINE float find_max(global const float *plane, int y, int x, int2 *where)
{
    float best = -INFINITY;
    FOR_WINDOW(i, j)
    {
        int2 at =
            (int2)(clamp(x * STRIDE - PAD + j, 0, W - 1), clamp(y * STRIDE - PAD + i, 0, H - 1));
        float value = plane[(index_t)at.y * W + at.x];
        *where = value > best ? at : *where;
        best = fmax(best, value);
    }
    return best;
}

/* An average counts the padding, but not what hangs over beyond it. */
INLINE float share_of(int y, int x)
{
    return 1.0F / (min(SIZE, H + 2 * PAD - y * STRIDE) * min(SIZE, W + 2 * PAD - x * STRIDE));
}

/* The backward passes go by cells of STRIDE x STRIDE inputs, which the same few windows reach. */
#define CELLS(extent) (((extent) + PAD + STRIDE - 1) / STRIDE)
#define REACH ((SIZE - 1) / STRIDE)
#define FOR_CELL(i, j) SMALL for (int i = 0; i < STRIDE; i++) SMALL for (int j = 0; j < STRIDE; j++)

// clang-format off
#ifdef USE_max_forward
WINDOW_KERNEL(max_forward, OH, OW)
    int2 where = 0;
    float best = find_max(in + plane * H * W, y, x, &where);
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
        int2 where = 0;
        find_max(in + plane * H * W, window.y, window.x, &where);
        FOR_CELL(i, j)
            sums[i][j] += exists && where.y == corner.y + i && where.x == corner.x + j ? value : 0;
#else
        value = exists ? value * share_of(window.y, window.x) : 0;
        FOR_CELL(i, j) if (up * STRIDE + i < SIZE && back * STRIDE + j < SIZE) sums[i][j] += value;
#endif
    }
#if STRIDE == 2 && W % 2 == 0 && PAD % 2 == 0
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
