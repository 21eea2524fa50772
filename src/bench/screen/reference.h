/* What the host's side of the table (kernels/screen_table.h) is written in. */
#pragma once

#include "bench/screen/operations.h"

#include <string.h>

typedef uint64_t ulong;

static inline float as_float(uint32_t bits)
{
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline double join_double(uint32_t high, uint32_t low)
{
    uint64_t bits = LONG_OF(high, low);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* One of the numbers that are packed in a word. */
double unpack(const struct format *format, uint32_t word, unsigned element);

/* The signed elements of `a`, of this many bits, times as many of the signed bytes of `b`. */
uint32_t dot_product(uint32_t a, uint32_t b, unsigned bits);
uint32_t reverse_bits(uint32_t word);
uint64_t multiply_high(uint64_t a, uint64_t b);

/* The bytes that the low three bits of each of the four low digits of the selector name. */
uint32_t pick_bytes(uint64_t bytes, uint32_t selector);

/* Of the warp that the place is in: one lane's operands, the lanes whose operand `a` is below a
 * limit, and the sum of those operands. */
struct operands lane_operands(const struct site *at, unsigned lane);
uint32_t ballot(const struct site *at, uint32_t limit);
uint32_t lane_sum(const struct site *at);

/* A word of the aligned run of `run` words that has the one which this site reads. */
uint32_t local_word(const struct site *at, unsigned run, unsigned offset);
uint32_t l1_word(const struct site *at);
uint32_t l2_word(const struct site *at, unsigned element);

enum product_input {
    PRODUCT_FP16,
    PRODUCT_FP16_SUMS,
    PRODUCT_BF16,
    PRODUCT_TF32,
    PRODUCT_FP64,
    PRODUCT_INT8,
    PRODUCT_E4M3,
    PRODUCT_E5M2,
};

struct matrix_entry {
    double sum;
    double size; /* the sum of the terms' sizes */
};

/* An entry of a warp's matrix product, as the lane's `element`. */
struct matrix_entry product(const struct site *at, unsigned element, enum product_input input);

/* The same for wgmma, which takes B from a tile in local memory. */
struct matrix_entry tile_product(const struct site *at, unsigned element, enum product_input input);
