/* Local response normalisation across channels: y = x s^-beta, where s = k + alpha * the sum of x^2
 * over the SIZE channels around. (The host has divided alpha by SIZE.)
 *
 * An item is DEPTH of the CHANNELS at one vector of positions. It is held in registers, with the
 * channels on either side that it depends on. PLANE counts vectors. Items go through all
 * channels of one STRIP of the plane before the next, so that the cache still has those that two of
 * them share. */

typedef VECTOR(float) floats;

#define REACH (SIZE / 2)
#define BANDS ((CHANNELS + DEPTH - 1) / DEPTH)

struct factors {
    float alpha, beta, k;
};

#define STRIPS ((PLANE + STRIP - 1) / STRIP)

INLINE int first_channel(index_t item)
{
    return item / STRIP % BANDS * DEPTH;
}

/* The last strip may reach past the plane. */
INLINE index_t position_of(index_t item)
{
    return item / STRIP / BANDS % STRIPS * STRIP + item % STRIP;
}

INLINE index_t start_of(index_t item)
{
    index_t image = item / STRIP / BANDS / STRIPS;
    return (image * CHANNELS + first_channel(item)) * PLANE +
           min(position_of(item), (index_t)PLANE - 1);
}

/* The item's channels and `reach` more on either side, which are 0 past the ends. */
INLINE void load_around(floats *values, global const floats *tensor, index_t item, int reach)
{
    global const floats *start = tensor + start_of(item);
    UNROLL for (int i = -2 * REACH; i < DEPTH + 2 * REACH; i++)
    {
        bool exists = (uint)(first_channel(item) + i) < CHANNELS;
        if (i >= -reach && i < DEPTH + reach)
            values[i + reach] = exists ? start[i * (ptrdiff_t)PLANE] : (floats)0;
    }
}

INLINE floats scale_of(const floats *window, struct factors factors)
{
    floats sum = 0;
    UNROLL for (int j = 0; j < SIZE; j++) sum += window[j] * window[j];
    return factors.k + factors.alpha * sum;
}

INLINE floats power(floats value, float exponent)
{
#ifdef PTX /* NVIDIA's are good to two units in the last place, which others do not promise */
    return native_exp2(exponent * native_log2(value));
#else
    return exp2(exponent * log2(value));
#endif
}

INLINE void forward(floats *outputs, global const floats *x, global const floats *dy, index_t item,
                    struct factors factors)
{
    floats in[DEPTH + 2 * REACH];
    load_around(in, x, item, REACH);
    UNROLL for (int i = 0; i < DEPTH; i++) outputs[i] =
        in[i + REACH] * power(scale_of(in + i, factors), -factors.beta);
}

INLINE void backward(floats *outputs, global const floats *x, global const floats *dy, index_t item,
                     struct factors factors)
{
    floats in[DEPTH + 4 * REACH];
    floats direct[DEPTH + 2 * REACH];
    floats through_scale[DEPTH + 2 * REACH];
    load_around(in, x, item, 2 * REACH);
    load_around(direct, dy, item, REACH);
    UNROLL for (int i = 0; i < DEPTH + 2 * REACH; i++)
    {
        /* With a single band, it is known which channels do not exist. */
        bool may_exist = BANDS > 1 || (i >= REACH && i < REACH + DEPTH);
        floats scale = scale_of(in + i, factors);
        floats lower = may_exist ? direct[i] * power(scale, -factors.beta - 1.0F) : (floats)0;
        direct[i] = lower * scale;
        through_scale[i] = may_exist ? lower * in[i + REACH] : (floats)0;
    }
    UNROLL for (int i = 0; i < DEPTH; i++)
    {
        floats sum = 0;
        UNROLL for (int j = 0; j < SIZE; j++) sum += through_scale[i + j];
        outputs[i] =
            direct[i + REACH] - 2.0F * factors.alpha * factors.beta * in[i + 2 * REACH] * sum;
    }
}

/* PASS is one of the two functions above. */
KERNEL JOIN(lrn_, PASS)(uint first_group, global const floats *restrict x,
                        global const floats *restrict dy, global floats *restrict out,
                        index_t items, float alpha, float beta, float k, uint again)
{
    struct factors factors = {alpha, beta, k};
    floats outputs[TURNS][DEPTH];
    EACH_TURN PASS(outputs[turn], x, dy, min(TURN_ITEM, items - 1), factors);
    EACH_TURN
    {
        global floats *start = out + OUT_SHIFT / WIDTH + start_of(TURN_ITEM);
        UNROLL for (int i = 0; i < DEPTH; i++)
        {
            if (TURN_ITEM < items && position_of(TURN_ITEM) < PLANE &&
                first_channel(TURN_ITEM) + i < CHANNELS)
                start[i * (size_t)PLANE] = outputs[turn][i];
        }
    }
}
