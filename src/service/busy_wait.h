/* Takes a run past the busy guard: takes its card's lock, asks for a fresh look, and judges it. */
#pragma once

#include "service/card_runner.h"
#include "service/monitor.h"

/* True once runner->run may start, with the card's free memory (0 if unknown). Until then, call
 * again after each change; if the card is busy, it ends the run. The runner must be ready. */
bool busy_wait_pass(struct card_runner *runner, struct monitor *monitor,
                    const struct device *device, uint64_t *free_bytes);
