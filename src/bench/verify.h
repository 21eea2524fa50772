/* Comparing what the device computed with the host's reference. A mismatch fails the plan. */
#pragma once

#include "bench/plan.h"

/* Checks every array that has a reference (plan_expect), against it and against its twin. */
void verify_arrays(struct plan *plan);

/* Checks one value that is already on the host. `index` is for the message. */
void verify_value(struct plan *plan, uint64_t index, double actual, struct expected expected,
                  double tolerance);

/* Fails the plan for wrong values that the caller has found, of which this is the first. A plan
 * that has just been failed as RESULT_WRONG keeps its message. */
void verify_report(struct plan *plan, uint64_t wrong_values, uint64_t index, double expected,
                   double got);

/* Adds wrong_values and first_wrong to the details, unless the workload has. They are null if the
 * run was wrong in no value that can be named. */
void verify_describe(struct plan *plan);

/* The whole of a small array, which the caller frees; zeros if the plan has failed. */
void *verify_fetch(struct plan *plan, const struct array *array);
