/* The device's search of a whole floating-point output, for values that are not finite or that
 * differ in any bit from those of its twin (plan_compute_again). */
#pragma once

#include "bench/plan.h"

/* Adds the step that searches the array, and an array for its findings. Each of the step's groups
 * looks at this many blocks of four words. */
void search_add_step(struct plan *plan, struct array *array, uint64_t group_blocks);

/* Runs that step. The first wrong value is the one with the lowest index. */
struct mismatches search_array(struct plan *plan, const struct array *array);
