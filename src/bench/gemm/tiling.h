/* Choosing a GPU's kernel and tile for a product, and how k is split among groups. */
#pragma once

#include "bench/gemm/product.h"

enum tile_kernel {
    KERNEL_DIRECT, /* each is kernels/gemm_NAME.cl */
    KERNEL_TILED,
    KERNEL_MMA,
    KERNEL_WGMMA,
};

struct tile {
    enum tile_kernel kernel;
    unsigned bm, bn; /* a group's */
    unsigned bk;     /* or 0 for 128 bytes */
    unsigned tm, tn; /* a work-item's, or with mma a warp's */
    unsigned stages; /* slabs in local memory */
    double speed;    /* multiply-adds in a cycle of a full compute unit; on matrix units, in fp16 */
    unsigned resident; /* groups that a compute unit holds */
};

/* How a kernel reads an operand. Its lines are the rows of op(A), or the columns of op(B). */
struct layout {
    bool by_k;              /* neighbours in memory differ in k */
    uint64_t line_multiple; /* to which the lines, and the values of k, are padded */
    uint64_t k_multiple;
    bool is_packed; /* it is not stored so, and must be copied */
};

struct tiling {
    const struct tile *tile;
    unsigned group;
    unsigned bk;
    uint64_t tiles;
    uint64_t slabs;
    uint64_t split_slabs;
    uint64_t splits;
    struct layout a;
    struct layout b;
    uint64_t padded_n; /* of the kernel's output */
    bool joins;        /* that output is sums, from which another kernel makes D */
};

/* They force the choice, for tests and for tuning. */
extern const struct param_spec tiling_tile, tiling_splits;

/* False, with a failure, if there is none. */
bool tiling_choose(struct plan *plan, const struct product *product, struct tiling *tiling);

/* Whether wgmma takes B in place of A (kernels/gemm_wgmma.cl). */
bool tiling_is_swapped(const struct product *product);
