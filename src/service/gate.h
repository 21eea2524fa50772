/* Takes a run past the busy guard: takes its card's lock, asks for a fresh look, and judges it. */
#pragma once

#include "service/monitor.h"
#include "service/station.h"

/* True once station->run may start, with the card's free memory (0 if unknown). Until then, call
 * again after each change; if the card is busy, it ends the run. The station must be ready. */
bool gate_pass(struct station *station, struct monitor *monitor, const struct device *device,
               uint64_t *free_bytes);
