/* (a+b)^2 * (a/2), again and again. Each round's input hangs on the last round's outcome through
 * a zero that the compiler cannot see, so no round can be dropped. The buffers are whole blocks. */
KERNEL arith(uint first_group, global const VECTOR(float) * first,
             global const VECTOR(float) * second, global VECTOR(float) * out, uint repeats,
             float zero, uint again)
{
    index_t start = WORK_GROUP_ID * DEPTH * GROUP + WORK_LOCAL_ID;
    out += OUT_SHIFT / WIDTH;
    VECTOR(float) a[DEPTH], b[DEPTH], outcome[DEPTH];
    UNROLL for (uint k = 0; k < DEPTH; k++)
    {
        a[k] = first[start + k * GROUP];
        b[k] = second[start + k * GROUP];
        outcome[k] = 0;
    }
    for (uint round = 0; round < repeats; round++) {
        UNROLL for (uint k = 0; k < DEPTH; k++)
        {
            a[k] = MULTIPLY_ADD(outcome[k], (VECTOR(float))zero, a[k]);
            VECTOR(float) sum = a[k] + b[k];
            outcome[k] = sum * sum * (a[k] * 0.5F);
        }
    }
    UNROLL for (uint k = 0; k < DEPTH; k++) out[start + k * GROUP] = outcome[k];
}
