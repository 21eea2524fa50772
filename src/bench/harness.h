/* Runs one workload on an open device, from choosing its variant to releasing its memory. */
#pragma once

#include "bench/plan.h"

struct harness_run {
    struct params params; /* of a workload in the catalogue */
    uint64_t free_bytes;  /* on the device, or 0 if nobody knows */
    plan_heartbeat *heartbeat;
    void *heartbeat_context;
    plan_figure_listener *on_figure; /* has the same context; may be NULL */
};

struct harness {
    struct compute *compute;
    double copy_bytes_per_s; /* 0 until a workload has needed it */
    double loaded_until_s;   /* when the last run that was measured ended */
    double rested_s;         /* when the power cap will have forgotten that run */
};

/* The caller frees the result. */
void harness_run(struct harness *harness, const struct harness_run *run, struct result *result);
