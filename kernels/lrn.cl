/* Local response normalisation across channels: y = x s^-beta, where s = k + alpha * the sum of x^2
 * over the SIZE channels around. (The host has divided alpha by SIZE.)
 *
 * A work-item has DEPTH channels of one vector of positions in registers, with the channels on
 * either side that they depend on. `plane` counts vectors. */

typedef VECTOR(float) floats;

#define REACH (SIZE / 2)

#define FIND_PLACE                                                                                 \
    uint parts = (channels + DEPTH - 1) / DEPTH;                                                   \
    if (ITEM_ID >= items)                                                                          \
        return;                                                                                    \
    int first = ITEM_ID / plane % parts * DEPTH;                                                   \
    index_t base = ITEM_ID / plane / parts * channels * plane + ITEM_ID % plane

#define LOAD_AROUND(name, from, reach)                                                             \
    floats name[DEPTH + 2 * (reach)];                                                              \
    UNROLL for (int i = 0; i < DEPTH + 2 * (reach); i++) name[i] =                                 \
        (uint)(first + i - (reach)) < channels ? from[base + (first + i - (reach)) * plane]        \
                                               : (floats)0

#define SCALE_AT(name, values, from)                                                               \
    floats name = 0;                                                                               \
    UNROLL for (int j = 0; j < SIZE; j++) name += values[(from) + j] * values[(from) + j];         \
    name = k + alpha * name

INLINE floats power(floats value, float exponent)
{
#ifdef PTX /* NVIDIA's are good to two units in the last place, which others do not promise */
    return native_exp2(exponent * native_log2(value));
#else
    return exp2(exponent * log2(value));
#endif
}

KERNEL lrn_forward(uint first_group, global const floats *restrict x,
                   global const floats *restrict dy, global floats *restrict out, index_t items,
                   uint channels, index_t plane, float alpha, float beta, float k)
{
    FIND_PLACE;
    LOAD_AROUND(in, x, REACH);
    UNROLL for (int i = 0; i < DEPTH; i++)
    {
        SCALE_AT(scale, in, i);
        if (first + i < channels)
            out[base + (first + i) * plane] = in[i + REACH] * power(scale, -beta);
    }
}

KERNEL lrn_backward(uint first_group, global const floats *restrict x,
                    global const floats *restrict dy, global floats *restrict out, index_t items,
                    uint channels, index_t plane, float alpha, float beta, float k)
{
    FIND_PLACE;
    LOAD_AROUND(in, x, 2 * REACH);
    LOAD_AROUND(direct, dy, REACH);
    floats through_scale[DEPTH + 2 * REACH];
    UNROLL for (int i = 0; i < DEPTH + 2 * REACH; i++)
    {
        SCALE_AT(scale, in, i);
        floats lower = direct[i] * power(scale, -beta - 1.0F);
        direct[i] = lower * scale;
        through_scale[i] = lower * in[i + REACH];
    }
    UNROLL for (int i = 0; i < DEPTH; i++)
    {
        floats sum = 0;
        UNROLL for (int j = 0; j < SIZE; j++) sum += through_scale[i + j];
        if (first + i < channels)
            out[base + (first + i) * plane] =
                direct[i + REACH] - 2.0F * alpha * beta * in[i + 2 * REACH] * sum;
    }
}
