/* The device's searches through all of an array, where the host would take too long. Each group has
 * so many blocks of four words. */
#pragma once

#include "bench/plan.h"

/* For values that differ from the output's twin, or are not finite. */
void search_add_output_step(struct plan *plan, struct array *array, uint64_t group_blocks);

/* The count is 0 if all is well, or the plan has failed. */
struct mismatches search_output(struct plan *plan, const struct array *array);

/* For values of an input of floats or words that are not what it was filled with. Both computations
 * of an output would be wrong alike from such a value. */
void search_add_input_step(struct plan *plan, struct array *array, uint64_t group_blocks);

/* Fails the plan if there is one. */
void search_input(struct plan *plan, const struct array *array);
