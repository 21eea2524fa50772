/* Comparing what the device computed with the host's reference. A mismatch fails the plan. */
#pragma once

#include "bench/plan.h"

/* The error of a value is its distance from `value`, over `scale`. For a sum, the scale is the sum
 * of the terms' sizes, since that is what rounding errors grow with. */
struct expected {
    double value;
    double scale;
};

typedef struct expected check_reference(const struct plan *plan, uint64_t index);

/* Checks the first `count` elements of an array: all if that is quick, or else both ends and random
 * stretches, with a search of the whole for unwritten values. `cost` is about how many inputs one
 * call of the reference reads; 0 asks for all to be checked in any case. */
void check_array(struct plan *plan, const struct array *array, uint64_t count,
                 check_reference *reference, double tolerance, uint64_t cost);

/* Checks one value that is already on the host. `index` is for the message. */
void check_value(struct plan *plan, uint64_t index, double actual, struct expected expected,
                 double tolerance);

static inline struct expected exactly(double value)
{
    return (struct expected){value, 1};
}
