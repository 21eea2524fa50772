/* Layers in which each output depends on the inputs at its own position. OPERATION names one of the
 * functions below. A backward pass has the forward pass's inputs and then the output's gradient.
 * The arrays are whole vectors. */

typedef VECTOR(float) floats;
DEFINE_RANDOM(random_words, VECTOR(uint))

struct element {
    floats a, b, c; /* the inputs */
    float p;        /* the layer's parameter */
    uint key;
    index_t position;
};

#define OPERATION_OF(name) INLINE floats name(struct element e, floats *second)
#define ZERO ((floats)0)

INLINE floats logistic(floats x)
{
    return 1.0F / (1.0F + exp(-x));
}

/* The mask is a function of the position, so it need not be stored. */
INLINE floats drop(struct element e, floats x)
{
    VECTOR(uint) random = random_words(e.key, (uint)e.position + LANES, HIGH(e.position));
    return CONVERT(float, random >> 8) >= e.p * 16777216.0F ? x * (1.0F / (1.0F - e.p)) : ZERO;
}

// clang-format off
OPERATION_OF(relu_forward) { return e.a > 0 ? e.a : e.p * e.a; }
OPERATION_OF(relu_backward) { return e.a > 0 ? e.b : e.p * e.b; }
OPERATION_OF(sigmoid_forward) { return logistic(e.a); }
OPERATION_OF(sigmoid_backward) { floats y = logistic(e.a); return e.b * y * (1.0F - y); }
OPERATION_OF(tanh_forward) { return tanh(e.a); }
OPERATION_OF(tanh_backward) { floats y = tanh(e.a); return e.b * (1.0F - y * y); }
OPERATION_OF(bnll_forward) { return fmax(e.a, ZERO) + log(1.0F + exp(-fabs(e.a))); }
OPERATION_OF(bnll_backward) { return e.b * logistic(e.a); }
OPERATION_OF(dropout_forward) { return drop(e, e.a); }
OPERATION_OF(dropout_backward) { return drop(e, e.b); }
OPERATION_OF(threshold_forward) { return e.a > e.p ? (floats)1 : ZERO; }
OPERATION_OF(sum_forward) { return e.a + e.b; }
OPERATION_OF(sum_backward) { return *second = e.c; }
OPERATION_OF(product_forward) { return e.a * e.b; }
OPERATION_OF(product_backward) { *second = e.a * e.c; return e.b * e.c; }
OPERATION_OF(max_forward) { return e.a > e.b ? e.a : e.b; }
OPERATION_OF(max_backward) { *second = e.a > e.b ? ZERO : e.c; return e.a > e.b ? e.c : ZERO; }
OPERATION_OF(axpy_forward) { return e.p * e.a + e.b; }
OPERATION_OF(scale_forward) { return e.p * e.a; }
// clang-format on

/* The compiler drops the loads of inputs that the operation does not use. */
KERNEL elementwise(uint first_group, global const floats *restrict a,
                   global const floats *restrict b, global const floats *restrict c,
                   global floats *out, global floats *second_out, index_t vectors, float p,
                   uint key, uint again)
{
    out += OUT_SHIFT / WIDTH;
    second_out += OUT_SHIFT / WIDTH;
    index_t start = WORK_GROUP_ID * DEPTH * GROUP;
    index_t end = min(start + DEPTH * GROUP, vectors);
    for (index_t i = start + WORK_LOCAL_ID; i < end; i += GROUP) {
        struct element e = {a[i], b[i], c[i], p, key, i * WIDTH};
        floats second = 0;
        out[i] = OPERATION(e, &second);
        if (OUTPUTS == 2)
            second_out[i] = second;
    }
}
