/* Adding up the partial sums that other kernels leave. */

typedef VECTOR(float) floats;
DEFINE_GROUP_FOLD(add_float_group, float, ADD)

/* Kahan's summation, so that the error does not grow with the count. */
#define ACCUMULATE(type, sum, lost, value)                                                         \
    do {                                                                                           \
        type term = (value)-lost;                                                                  \
        type next = sum + term;                                                                    \
        lost = (next - sum) - term;                                                                \
        sum = next;                                                                                \
    } while (0)

/* out[g] is the sum of the parts whose position leaves the remainder g. */
KERNEL total(uint first_group, global const float *parts, index_t count, uint totals,
             global float *out)
{
    local float scratch[GROUP];
    float sum = 0;
    float lost = 0;
    /* Eight loads at once, as one group alone would wait for each. */
    index_t step = (index_t)GROUP * totals;
    for (index_t i = GROUP_ID + (index_t)LOCAL_ID * totals; i < count; i += 8 * step) {
        float eight = 0;
        UNROLL for (uint k = 0; k < 8; k++)
        {
            float part = parts[min(i + k * step, count - 1)];
            eight += i + k * step < count ? part : 0;
        }
        ACCUMULATE(float, sum, lost, eight);
    }
    sum = add_float_group(sum, scratch);
    if (LOCAL_ID == 0)
        out[GROUP_ID] = sum;
}
