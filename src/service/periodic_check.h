/* bench.schedule: which cards are due for a check, and idle. */
#pragma once

#include "health/rules.h"

/* How long to wait before looking again: about a tenth of the interval, and never the same, so that
 * the machines of a fleet drift apart. */
int64_t periodic_check_delay_ms(double interval_s);

/* In a NULL-terminated array that the caller frees; NULL if there is none. */
const struct device **periodic_check_due_devices(const struct health_inputs *inputs,
                                                 double interval_s, int64_t wall_ms);
