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
    unsigned bm, bn;   /* a group's */
    unsigned bk;       /* or 0 for 128 bytes */
    unsigned tm, tn;   /* a work-item's, or with mma a warp's */
    unsigned stages;   /* slabs in local memory */
    double speed;      /* multiply-adds in a cycle of a full compute unit; see cost.c */
    unsigned resident; /* groups that a compute unit holds */
};

/* How a kernel reads an operand. Its lines are the rows of op(A), or the columns of op(B). */
struct layout {
    bool by_k;              /* neighbours in memory differ in k */
    uint64_t line_multiple; /* to which the lines, and the values of k, are padded */
    uint64_t k_multiple;
    uint64_t row_bytes;
    bool is_packed;  /* it is not stored so, and must be copied */
    bool is_aligned; /* the kernel can move it 16 bytes at a time */
};

/* Who adds up the splits of k (kernels/gemm_output.cl). */
enum joining {
    JOINING_NONE,
    JOINING_BY_KERNEL,
    JOINING_BY_LAST, /* of a tile's groups, which spares a launch */
};

struct tiling {
    const struct tile *tile;
    unsigned group;
    unsigned multipliers; /* its work-items that hold sums */
    unsigned held_sums;   /* by each of those, at the end */
    unsigned bk;
    uint64_t tiles;
    uint64_t slabs;
    uint64_t split_slabs;
    uint64_t splits;
    enum joining joining;
    unsigned parts_at_once; /* that the last group asks for */
    struct layout a;
    struct layout b;
};

/* They force the choice, for tests and for tuning. */
extern const struct param_spec tiling_tile, tiling_splits;

/* False, with a failure, if there is none. */
bool tiling_choose(struct plan *plan, const struct product *product, struct tiling *tiling);

/* Whether wgmma takes B in place of A (kernels/gemm_wgmma.cl). */
bool tiling_is_swapped(const struct product *product);
