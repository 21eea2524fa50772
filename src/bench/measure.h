/* Warming up, timing and verifying a staged plan. */
#pragma once

#include "bench/plan.h"

/* Fills in the result's figures, unless the plan fails. */
void measure(struct plan *plan, struct result *result);
