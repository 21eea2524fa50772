/* The midpoint rule for 4/(1+x^2) on [0,1]. Each work-item has DEPTH vectors of terms.
 *
 * A float sum of 10^10 terms would drift far past 1e-6. But every term is between 2 and 4, and so
 * a whole number of units of 2^-22: those add up exactly, in any order, as two 32-bit words. */

INLINE uint2 add_wide(uint2 a, uint2 b)
{
    uint low = a.x + b.x;
    return (uint2)(low, a.y + b.y + (low < a.x));
}
DEFINE_GROUP_FOLD(add_wide_group, uint2, add_wide)

/* `at` counts from the group's first term, so that it stays exact as a float. */
INLINE VECTOR(float) terms(float group_x, VECTOR(uint) at, float step)
{
    VECTOR(float) x = (CONVERT(float, REINTERPRET(int, at)) + 0.5F) * step + group_x;
    return 4.0F / (1.0F + x * x);
}

#define GROUP_TERMS (GROUP * DEPTH * WIDTH)

KERNEL pi_map(uint first_group, global VECTOR(float) * out, float step, uint again)
{
    float group_x = (float)WORK_GROUP_ID * (GROUP_TERMS * step);
    out += OUT_SHIFT / WIDTH;
    for (uint k = 0; k < DEPTH; k++)
        out[(WORK_GROUP_ID * DEPTH + k) * GROUP + WORK_LOCAL_ID] =
            terms(group_x, (k * GROUP + WORK_LOCAL_ID) * WIDTH + LANES, step);
}

/* Each group sums `rounds` stretches of GROUP_TERMS. After `full` of them comes one of `rest`. */
KERNEL pi_partial(uint first_group, global uint2 *partials, float step, uint rounds, uint full,
                  uint rest, uint again)
{
    local uint2 scratch[GROUP];
    uint2 total = 0;
    for (uint stretch = WORK_GROUP_ID * rounds; stretch < (WORK_GROUP_ID + 1) * rounds; stretch++) {
        uint count = stretch < full ? GROUP_TERMS : stretch == full ? rest : 0;
        float group_x = (float)stretch * (GROUP_TERMS * step);
        VECTOR(uint) units = 0;
        for (uint k = 0; k < DEPTH; k++) {
            VECTOR(uint) at = (k * GROUP + WORK_LOCAL_ID) * WIDTH + LANES;
            VECTOR(int) term = CONVERT(int, terms(group_x, at, step) * 4194304.0F);
            units += at < count ? REINTERPRET(uint, term) : (VECTOR(uint))0;
        }
        total = add_wide(total, (uint2)(add_lanes(units), 0));
    }
    total = add_wide_group(total, scratch);
    if (LOCAL_ID == 0)
        partials[OUT_SHIFT / 2 + WORK_GROUP_ID] = total;
}

KERNEL pi_total(uint first_group, global const uint2 *partials, uint count, global uint2 *out)
{
    local uint2 scratch[GROUP];
    uint2 total = 0;
    for (uint i = LOCAL_ID; i < count; i += GROUP)
        total = add_wide(total, partials[i]);
    total = add_wide_group(total, scratch);
    if (LOCAL_ID == 0)
        *out = total;
}
