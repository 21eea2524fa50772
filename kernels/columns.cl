/* im2col and col2im, after window.cl. The matrix has a row for each plane and each offset (i, j) in
 * a window, and a column for each of a window's PLACES. */

/* Within a plane, 32 bits nearly always do, and dividing in 64 would slow im2col to a half. */
#if defined(WIDE) && (OH * OW + 64) * SIZE * SIZE >= 1 << 30
typedef ulong in_plane_t;
#else
typedef uint in_plane_t;
#endif
#define PLACES ((in_plane_t)OH * OW)

/* Defines `plane`, and `item` as the turn's item within it. */
#ifdef WIDE
#define FIND_ITEM(plane_items)                                                                     \
    index_t group_start = WORK_GROUP_ID * TURNS * GROUP;                                           \
    in_plane_t ahead = (in_plane_t)(group_start % (plane_items)) + turn * GROUP + WORK_LOCAL_ID;   \
    index_t plane = group_start / (plane_items) + ahead / (plane_items);                           \
    in_plane_t item = ahead % (plane_items)
#else
#define FIND_ITEM(plane_items)                                                                     \
    index_t plane = TURN_ITEM / (plane_items);                                                     \
    in_plane_t item = TURN_ITEM % (plane_items)
#endif

/* What a window's place has at the offset (i, j). */
INLINE float column_value(global const float *in, index_t plane, in_plane_t place, int i, int j)
{
    int y = (int)(place / OW) * STRIDE - PAD + i;
    int x = (int)(place % OW) * STRIDE - PAD + j;
    return INSIDE(y, x) ? in[(plane * H + y) * W + x] : 0;
}

// clang-format off
#if defined(USE_im2col) && !defined(SPAN)
/* Where rows are short, an item is one output, in their order. */
KERNEL im2col(WINDOW_PARAMETERS)
{
    float values[TURNS];
    EACH_TURN {
        FIND_ITEM(SIZE * SIZE * PLACES);
        uint offset = item / PLACES;
        values[turn] = column_value(in, min(plane, planes - 1), item % PLACES, offset / SIZE, offset % SIZE);
    }
    EACH_TURN if (TURN_ITEM < planes * SIZE * SIZE * PLACES)
        out[OUT_SHIFT + TURN_ITEM] = values[turn];
}
#endif

#if defined(USE_im2col) && defined(SPAN)
/* Where they are long, an item has an output in each of the SIZE rows for one i, which read nearly
 * the same inputs. In each row, SPAN neighbouring items write an aligned stretch of memory. */
#define SPANS ((PLACES + 2 * (SPAN - 1)) / SPAN)
KERNEL im2col(WINDOW_PARAMETERS)
{
    float values[TURNS][SIZE];
    UNROLL for (int storing = 0; storing < 2; storing++) EACH_TURN {
        FIND_ITEM(SPANS * SIZE * SPAN);
        int i = item / SPAN % SIZE;
        UNROLL for (int j = 0; j < SIZE; j++) {
            index_t start = ((plane * SIZE + i) * SIZE + j) * PLACES;
            in_plane_t place = item / SPAN / SIZE * SPAN + item % SPAN - (uint)start % SPAN;
            bool live = plane < planes && place < PLACES;
            if (!storing)
                values[turn][j] = live ? column_value(in, plane, place, i, j) : 0;
            else if (live)
                out[OUT_SHIFT + start + place] = values[turn][j];
        }
    }
}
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
