/* How every element of a product is verified (kernels/gemm_verify.cl).
 *
 * The set-up computes the product once from operands that are rolled: the rows of op(A) and the
 * columns of op(B) are moved along by about half, around the edges. Each element is then the same
 * sum in the same order, but it is made in another tile and lane, from other addresses. Rolled
 * back, that is D's twin, and D must equal it in every bit. The host's reference on samples shows
 * that the two are not wrong alike. */
#pragma once

#include "bench/gemm/product.h"

/* The multiplying steps are added between these two. */
void comparison_add_first_steps(struct plan *plan, struct product *product);
void comparison_add_last_steps(struct plan *plan, struct product *product);

/* For a library that works in place: a step that copies C to D. */
void comparison_add_copy_of_c(struct plan *plan, const struct product *product);

/* After the comparing step, waits for its outcome, and fails the plan if D is not its twin. */
void comparison_check_twin(struct plan *plan, const struct product *product);

/* For a workload's verify(): that, and the host's samples. The state begins with the product. */
void comparison_verify(struct plan *plan);
