/* One source's sampler: starting it, replacing it, and taking in what it says. For the monitor. */
#pragma once

#include "service/monitor.h"

/* Unless there is one, or none is wanted now. The context is the link. */
void sampler_link_start(void *context);

/* How long a reading counts as current. */
int64_t sampler_link_lifetime_ms(const struct monitor *monitor);
