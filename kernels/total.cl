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
    _Pragma("unroll 8") for (index_t i = GROUP_ID + (index_t)LOCAL_ID * totals; i < count;
                             i += (index_t)GROUP * totals) ACCUMULATE(float, sum, lost, parts[i]);
    sum = add_float_group(sum, scratch);
    if (LOCAL_ID == 0)
        out[GROUP_ID] = sum;
}
