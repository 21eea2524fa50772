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

#define WINDOW_PARAMETERS                                                                          \
    uint first_group, global const float *restrict in, global const float *restrict gradient,      \
        global float *restrict out, index_t planes, uint again

/* An item is DEPTH neighbouring rows at one place x of a grid over each plane, which share the
 * loads that overlap. Items past the last plane return at once: a test at each store would make
 * the compiler load each row only after it has stored the one before. */
#define WINDOW_KERNEL(name, rows, columns)                                                         \
    KERNEL name(WINDOW_PARAMETERS)                                                                 \
    {                                                                                              \
        const uint bands = ((rows) + DEPTH - 1) / DEPTH;                                           \
        out += OUT_SHIFT;                                                                          \
        EACH_TURN UNROLL for (int row = 0; row < DEPTH; row++)                                     \
        {                                                                                          \
            index_t band = TURN_ITEM / (columns);                                                  \
            index_t plane = band / bands;                                                          \
            if (plane >= planes)                                                                   \
                return;                                                                            \
            int y = band % bands * DEPTH + row;                                                    \
            int x = TURN_ITEM % (columns);                                                         \
            bool live = (rows) % DEPTH == 0 || y < (rows);
#define END                                                                                        \
    }                                                                                              \
    }
