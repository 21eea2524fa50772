/* Comparing what the device computed with the host's reference. A mismatch fails the plan. */
#pragma once

#include "bench/plan.h"

/* Checks every array that has a reference (plan_expect). */
void verify_arrays(struct plan *plan);

/* Checks one value that is already on the host. `index` is for the message. */
void verify_value(struct plan *plan, uint64_t index, double actual, struct expected expected,
                  double tolerance);

/* The whole of a small array, which the caller frees; zeros if the plan has failed. */
void *verify_fetch(struct plan *plan, const struct array *array);
