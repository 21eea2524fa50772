/* Checking every word of a ramp on the device, for the workloads that move one. */
#pragma once

#include "bench/plan.h"

/* It must be the start of the plan's state. Word i of n lies at offset + i*stride. */
struct stream {
    uint64_t n;
    uint64_t offset;
    uint64_t stride;
    uint32_t key; /* the ramp's */
};

/* Adds a step that sums the words stretch by stretch, and has the sums checked. */
void stream_add_sums(struct plan *plan, enum phase phase, const struct array *words);
