/* Reading an image. A group has a tile of TILE_WIDTH by TILE_HEIGHT pixels, since images are laid
 * out for neighbours in both directions. */

#define ROWS_AT_ONCE (GROUP / TILE_WIDTH)

INLINE int2 pixel_of(index_t tile, uint k, uint width)
{
    uint across = (width + TILE_WIDTH - 1) / TILE_WIDTH;
    return (int2)(tile % across * TILE_WIDTH + LOCAL_ID % TILE_WIDTH,
                  (tile / across * DEPTH + k) * ROWS_AT_ONCE + LOCAL_ID / TILE_WIDTH);
}

KERNEL image_fill(uint first_group, write_only image2d_t image, uint width, uint height, uint key)
{
    for (uint k = 0; k < DEPTH; k++) {
        int2 at = pixel_of(GROUP_ID, k, width);
        uint word = 4 * (at.y * width + at.x);
        if (at.x < width && at.y < height)
            write_imageui(image, at,
                          (uint4)(ramp_word(key, word), ramp_word(key, word + 1),
                                  ramp_word(key, word + 2), ramp_word(key, word + 3)));
    }
}

KERNEL image_read(uint first_group, read_only image2d_t image, uint width, uint height,
                  global uint *sums)
{
    const sampler_t plain =
        CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    local uint scratch[GROUP];
    uint sum = 0;
    _Pragma("unroll 8") for (uint k = 0; k < DEPTH; k++)
    {
        int2 at = pixel_of(GROUP_ID, k, width);
        uint4 pixel = read_imageui(image, plain, at);
        sum += at.x < width && at.y < height ? FOLD_4(pixel, ADD) : 0;
    }
    sum = add_group(sum, scratch);
    if (LOCAL_ID == 0)
        sums[GROUP_ID] = sum;
}
