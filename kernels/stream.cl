/* Device memory. Word i of `count` lies at offset + i*stride, and a group has one stretch of them.
 * Unless the words are dense and aligned, WIDTH is 1. */

#define STRETCH (GROUP * DEPTH * WIDTH)
#define AT(i) (offset + (i)*STRIDE)
#define VECTOR_AT(buffer, i) (*(global VECTOR(uint) *)((buffer) + AT(i)))

/* Runs `whole` for each of this work-item's vectors, or in the last stretch `part` for each word.
 */
#define FOR_STRETCH(whole, part)                                                                   \
    index_t start = GROUP_ID * STRETCH;                                                            \
    if (start + STRETCH <= count) {                                                                \
        _Pragma("unroll 8") for (uint k = 0; k < DEPTH; k++)                                       \
        {                                                                                          \
            index_t i = start + (k * GROUP + LOCAL_ID) * WIDTH;                                    \
            whole;                                                                                 \
        }                                                                                          \
    } else {                                                                                       \
        for (index_t i = start + LOCAL_ID; i < count; i += GROUP)                                  \
            part;                                                                                  \
    }

KERNEL stream_read(uint first_group, global const uint *restrict in, index_t count, index_t offset,
                   global uint *restrict sums)
{
    local uint scratch[GROUP];
    VECTOR(uint) lanes = 0;
    uint sum = 0;
    FOR_STRETCH(lanes += VECTOR_AT(in, i), sum += in[AT(i)])
    sum = add_group(sum + add_lanes(lanes), scratch);
    if (LOCAL_ID == 0)
        sums[GROUP_ID] = sum;
}

KERNEL stream_write(uint first_group, global uint *out, index_t count, index_t offset, uint key)
{
    VECTOR(uint) rise = LANES * (ramp_word(key, 1) - ramp_word(key, 0));
    FOR_STRETCH(VECTOR_AT(out, i) = ramp_word(key, AT(i)) + rise,
                out[AT(i)] = ramp_word(key, AT(i)))
}

KERNEL stream_copy(uint first_group, global uint *restrict out, index_t count, index_t offset,
                   global const uint *restrict in)
{
    FOR_STRETCH(VECTOR_AT(out, i) = VECTOR_AT(in, i), out[AT(i)] = in[AT(i)])
}
