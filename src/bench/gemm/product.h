/* The matrix product that gemm, burn and blas all compute: D = alpha op(A) op(B) + beta C, with all
 * stored by rows. D is apart from C, so that every pass does the same. */
#pragma once

#include "bench/gemm/precision.h"

/* The harness sees its array as words, since it does not know all of the formats. */
struct matrix {
    unsigned format;
    uint64_t rows; /* as it is stored */
    uint64_t columns;
    uint32_t key; /* of an input's random values */
    struct array *array;
};

struct product {
    uint64_t m;
    uint64_t n;
    uint64_t k;
    bool trans_a;
    bool trans_b;
    double alpha;
    double beta;
    const struct precision *precision;

    /* From product_declare(). */
    struct matrix a;
    struct matrix b;
    struct matrix c; /* one element if beta is 0 */
    struct matrix d;

    /* The comparison's. */
    struct matrix twin;
    struct array *agreement; /* the flags of gemm_compare (kernels/gemm_verify.cl) */
    struct step *keeping;    /* the set-up step that moves the first D to the twin */
    struct step *comparing;
    bool order_may_vary; /* an element's terms may be added in another order at another place */
};

extern const struct param_spec product_m, product_n, product_k, product_trans_a, product_trans_b,
    product_alpha, product_beta;

enum product_variant {
    VARIANT_WGMMA,
    VARIANT_PTX,
    VARIANT_CPU,
    VARIANT_TILED,
    VARIANT_PORTABLE,
    VARIANT_COUNT,
};
extern const struct variant product_variants[VARIANT_COUNT + 1];

/* The side of a square product that suits the device: `wanted` on a GPU with room for it. */
uint64_t product_default_side(struct plan *plan, const struct precision *precision,
                              uint64_t wanted);

/* Reads the parameters above, and `precision`. */
void product_read(struct plan *plan, struct product *product);

/* Whether D can hold the outcome. A `k` of 0 is one that is not known yet. */
bool product_check_range(const struct precision *precision, uint64_t k, double alpha, double beta,
                         struct error *error);

/* Declares the matrices. False, with a failure, if the device cannot do it. */
bool product_declare(struct plan *plan, struct product *product);

/* Declares a matrix that is poisoned before each round. */
struct matrix product_output(struct plan *plan, unsigned format, uint64_t rows, uint64_t columns);

/* Adds all steps, with the kernels of the plan's variant. */
void product_add_steps(struct plan *plan, struct product *product);

/* The multiplying steps of each kind of variant (tiles.c, panels.c). */
void product_add_tile_steps(struct plan *plan, const struct product *product);
void product_add_panel_steps(struct plan *plan, const struct product *product);

/* Adds one of those. It is timed, and it also runs in the set-up, to make D's twin. */
void product_step(struct plan *plan, const char *name, uint64_t groups, const struct arg *args);

/* A number as an argument of the kernels' type for sums. */
struct arg product_scalar(const struct product *product, double value);
