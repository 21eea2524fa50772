/* The screen's table (kernels/screen_table.h) as the host sees it: what each operation should give.
 * It touches no device. */
#pragma once

#include "bench/screen/formats.h"
#include "kernels/random.h"

#include "kernels/screen.h"
#include "kernels/screen_table.h"

#include <stdbool.h>
#include <stddef.h>

enum screen_kernel {
    KERNEL_arithmetic,
    KERNEL_registers,
    KERNEL_local,
    KERNEL_cache,
    KERNEL_COUNT,
};

/* What the kernels are compiled for. */
struct screen_sizes {
    unsigned group;
    unsigned lanes;
    unsigned registers; /* of one work-item */
    unsigned local_words;
    unsigned local_steps;
    unsigned cache_words;
};

/* Where and when a result is computed. */
struct site {
    const struct screen_sizes *sizes;
    uint32_t key;
    unsigned item;
    unsigned turn;
};

/* One element of a result: the bits of an integer, or a real value and its allowed error. */
struct answer {
    uint64_t bits;
    double value;
    double error;
};

enum rule {
    RULE_WHOLE,
    RULE_REAL,
    RULE_NEAR,
    RULE_VOTED,
    RULE_CLEAN,
};

struct operation {
    const char *kind;
    enum feature feature;
    const struct format *format;
    enum rule rule;
    struct answer (*reference)(const struct site *at, unsigned element); /* or NULL */
};

struct family_info {
    enum screen_kernel kernel;
    unsigned rarity;
    unsigned cost;
    const struct operation *operations; /* ends with a NULL kind */
};

extern const struct family_info screen_families[FAMILY_COUNT];

/* A result, or a signature of many. */
struct words {
    uint32_t word[MAX_RESULT_WORDS];
};

bool words_equal(struct words a, struct words b);

/* The result by the host's reference, which the operation must have. */
struct words operation_result(const struct operation *operation, const struct site *at);

/* Whether a result is within the error that the reference allows, or one unit in the last place.
 * What OpenCL leaves open always is: denormals may be flushed, and overflow may round either way.
 */
bool operation_allows(const struct operation *operation, const struct site *at, struct words got);
