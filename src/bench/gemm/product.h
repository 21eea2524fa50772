/* The matrix product that gemm, burn and blas all compute: D = alpha op(A) op(B) + beta C, with all
 * stored by rows. D is apart from C, so that every pass does the same. */
#pragma once

#include "bench/workload.h"

enum precision {
    PRECISION_FP32,
    PRECISION_FP64,
    PRECISION_FP16,
};

/* It must be the start of the plan's state. */
struct product {
    uint64_t m;
    uint64_t n;
    uint64_t k;
    uint64_t distinct_rows; /* of A; those below repeat them */
    bool trans_a;
    bool trans_b;
    double alpha;
    double beta;
    enum precision precision;
    struct array *a;
    struct array *b;
    struct array *c; /* one element if beta is 0 */
    struct array *d;
};

extern const struct param_spec product_m, product_n, product_k, product_trans_a, product_trans_b,
    product_alpha, product_beta, product_precision;
extern const struct variant product_variants[];

/* The side of a square product that suits the device. */
double product_default_side(struct plan *plan, enum precision precision);

/* Reads all of the parameters above. */
void product_read(struct plan *plan, struct product *product);

/* Declares the arrays and the reference. False, with a failure, if the device cannot do it. */
bool product_declare(struct plan *plan, struct product *product);

/* Adds the timed steps, by the plan's variant. */
void product_add_steps(struct plan *plan, const struct product *product);

/* Those for each kind of kernel (tiles.c, panels.c). */
void product_add_tile_steps(struct plan *plan, const struct product *product);
void product_add_panel_steps(struct plan *plan, const struct product *product);

/* A number as an argument of the kernels' scalar type. */
struct arg product_scalar(const struct product *product, double value);

/* Groups for the kernels that only copy or compare this many elements. */
static inline uint64_t product_copy_groups(uint64_t count)
{
    return divide_up(count, 4096);
}
