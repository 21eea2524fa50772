/* A burn that goes through every precision and the memory, and screens the hot card after each. */
#pragma once

#include "bench/workload.h"

/* Runs the stages as workloads of their own, so the plan must have no arrays or steps. The result's
 * figure is that of fp32, and details.stages has the others. */
void tour_run(struct plan *plan, struct result *result);
