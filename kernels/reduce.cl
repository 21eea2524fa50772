/* dot and asum: a partial sum for each stretch of GROUP * DEPTH vectors. */

#define DEFINE_REDUCTION(name, term)                                                               \
    KERNEL name(uint first_group, global const floats *restrict x,                                 \
                global const floats *restrict y, index_t count, global float *parts,               \
                global uint *arrivals, global float *total, uint again)                            \
    {                                                                                              \
        local float scratch[GROUP];                                                                \
        floats sums = 0;                                                                           \
        _Pragma("unroll 8") for (uint k = 0; k < DEPTH; k++)                                       \
        {                                                                                          \
            index_t wanted = (WORK_GROUP_ID * DEPTH + k) * GROUP + WORK_LOCAL_ID;                  \
            index_t i = min(wanted, (count - 1) / WIDTH);                                          \
            uint valid = wanted == i ? min(count - i * WIDTH, (index_t)WIDTH) : 0;                 \
            floats value = term;                                                                   \
            sums += LANES < valid ? value : (floats)0;                                             \
        }                                                                                          \
        float sum = add_float_group(FOLD_LANES(sums, ADD), scratch);                               \
        if (LOCAL_ID == 0)                                                                         \
            parts[OUT_SHIFT + WORK_GROUP_ID] = sum;                                                \
        if (!again)                                                                                \
            total_if_last(parts, (count - 1) / (GROUP * DEPTH * WIDTH) + 1, arrivals, total,       \
                          scratch);                                                                \
    }

DEFINE_REDUCTION(dot_parts, x[i] * y[i])
DEFINE_REDUCTION(asum_parts, fabs(x[i]))
