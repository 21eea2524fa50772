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

/* The sum of `terms` parts, `stride` apart, for the first member of a team. The size of a team is a
 * power of two. The parts may come from other groups of this launch. */
INLINE float add_parts(volatile global const float *parts, index_t terms, index_t stride, uint team,
                       local float *scratch)
{
    uint member = LOCAL_ID & (team - 1);
    float sum = 0;
    float lost = 0;
    /* Eight loads at once, as so few work-items would wait for each. */
    for (index_t first = member; first < terms; first += 8 * team) {
        float loaded[8];
        UNROLL for (uint k = 0; k < 8; k++) loaded[k] =
            parts[min(first + k * team, terms - 1) * stride];
        float eight = 0;
        UNROLL for (uint k = 0; k < 8; k++) eight += first + k * team < terms ? loaded[k] : 0;
        ACCUMULATE(float, sum, lost, eight);
    }
    UNROLL for (uint reach = GROUP / 2; reach > 0; reach /= 2)
    {
        if (member >= reach && member < 2 * reach)
            scratch[LOCAL_ID] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member < reach && reach < team)
            sum += scratch[LOCAL_ID + reach];
    }
    return sum;
}

/* Each of the totals has `terms` parts: neighbours, or if `interleaved` every totals-th. */
KERNEL total(uint first_group, global const float *parts, index_t terms, uint totals,
             uint interleaved, uint team, global float *out, uint again)
{
    local float scratch[GROUP];
    index_t wanted = GROUP_ID * (GROUP / team) + LOCAL_ID / team;
    index_t own = min(wanted, (index_t)totals - 1);
    float sum = add_parts(parts + (interleaved ? own : own * terms), terms,
                          interleaved ? totals : 1, team, scratch);
    if (LOCAL_ID % team == 0 && wanted < totals)
        out[OUT_SHIFT + own] = sum;
}

/* With PTX, which can order one group's writes for another, the group that ends last adds up a
 * single total, and spares a launch. Every group calls this once its first work-item has written
 * its part. The count of arrivals starts from POISON, which is -1. */
INLINE void total_if_last(global float *parts, index_t count, global uint *arrivals,
                          global float *out, local float *scratch)
{
#ifdef PTX
    if (LOCAL_ID == 0) {
        asm volatile("membar.gl;" ::: "memory");
        scratch[0] = atomic_inc(arrivals) + 2 == count;
        asm volatile("membar.gl;" ::: "memory");
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (scratch[0] == 0)
        return;
    float sum = add_parts(parts, count, 1, GROUP, scratch);
    if (LOCAL_ID == 0) {
        *out = sum;
        *arrivals = POISON;
    }
#endif
}
