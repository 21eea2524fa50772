/* The most that a card's own clocks, bus and link allow. */
#pragma once

#include "model/device.h"
#include "model/params.h"
#include "model/reading.h"

/* In the workload's unit, or NaN. `highs` is what its sensors showed during the run. */
double ceiling_of(enum bound_kind kind, const struct device *device, const struct reading *highs);

/* The same for a run. It has one only with default parameters, but for `seconds` and `precision`.
 */
double ceiling_of_run(const struct params *params, const struct device *device,
                      const struct reading *highs);

/* The part of the ceiling that is left under the ordinary power cap; 1 where that plays no part. */
double ceiling_share_under_cap(enum bound_kind kind, const struct reading *lows,
                               const struct reading *highs);
