/* A workload: its description, and the functions that are particular to it. */
#pragma once

#include "bench/plan.h"

struct workload {
    struct workload_info info;
    /* Chooses sizes and declares arrays, steps and the work in a pass. It touches no device, and
     * runs again for another variant, a smaller group or less memory. */
    void (*prepare)(struct plan *plan);
    /* One pass, timed by the host. NULL runs the timed steps, by the device's clock. */
    void (*launch)(struct plan *plan);
    /* For a workload that is made of other runs: in place of measure() (measure.h). May be NULL. */
    void (*measure)(struct plan *plan, struct result *result);
    /* Checks what the last pass left, beyond the arrays that have a reference. May be NULL. */
    void (*verify)(struct plan *plan);
    /* Adds details to a verified result. May be NULL. */
    void (*conclude)(struct plan *plan, const struct result *result);
    /* For workloads that share these functions: which one this is. */
    const void *row;
};

/* Lists for a workload's description. */
#define PARAMS(...) ((const struct param_spec *const[]){__VA_ARGS__, NULL})
#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define VARIANTS(...) ((const struct variant[]){__VA_ARGS__, {0}})
#define MEMBERS(...) ((const struct suite_member[]){__VA_ARGS__, {0}})
