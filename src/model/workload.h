/* Plain descriptions of workloads and suites: enough to list them and to refuse a bad request,
 * with none of the code that runs them. */
#pragma once

#include "base/json.h"

enum {
    MAX_PARAMS = 16,
    SHAPE_RANK = 4,
};

enum param_kind {
    PARAM_COUNT, /* a whole number */
    PARAM_REAL,
    PARAM_DURATION, /* in seconds, or with units as in 10m */
    PARAM_FLAG,
    PARAM_CHOICE,
    PARAM_SHAPE,   /* NxCxHxW; min and max bound the product */
    PARAM_VARIANT, /* a choice among the workload's variants */
};

struct param_spec {
    const char *name;
    enum param_kind kind;
    const char *help;
    double min;
    double max;
    const char *fallback; /* the default, as a user would write it; NULL: chosen at run time */
    const char *const *choices; /* NULL-terminated */
};

/* One way to do a workload's work. The masks are of traits (ocl/traits.h). */
struct variant {
    const char *name;
    unsigned needs; /* it cannot run without these */
    unsigned suits; /* it is chosen only on a device with these */
    unsigned group; /* work-items in a group, if the device allows as many */
    unsigned width; /* elements in a vector; 0 for the device's own */
    unsigned depth; /* how much one work-item does, in the workload's terms */
};

struct suite_member {
    const char *workload; /* or another suite */
    const char *params;   /* a JSON object, or NULL */
};

/* What limits a workload at its default parameters (health/ceiling.h). */
struct bound {
    enum bound_kind {
        BOUND_NONE,
        BOUND_FP32,
        BOUND_MEMORY,
        BOUND_LINK,
        BOUND_MATRIX,
    } kind;
    double least_share; /* of that limit, which any sound card reaches; or 0 */
};

struct params;

struct workload_info {
    const char *name;
    unsigned version; /* goes up when its figures stop being comparable */
    const char *summary;
    const char *unit;
    bool heavy; /* takes long or takes most of the memory, so needs evidence of an idle device */
    const struct param_spec *const *params; /* its own, NULL-terminated; or NULL */
    const struct variant *variants;         /* best first; ends with a NULL name */
    const struct suite_member *members;     /* a suite's; ends with a NULL workload */
    struct bound bound;
    bool is_check;          /* the suite whose outcome the health rules follow */
    bool seeks_power_limit; /* unless it has a pulse */
    /* It moves data and computes nothing. So a wrong result that repeats exactly points to a bad
     * memory cell or link, and not to the compiler. */
    bool tests_memory_or_link;
    /* Refuses values that are each within their limits, but together wrong on any device. Those
     * that are chosen at run time are not known yet, and read as 0. May be NULL. */
    bool (*validate)(const struct params *params, struct error *error);
};

/* A catalogue is a NULL-terminated array of these. */
typedef const struct workload_info *const catalogue_entry;

/* The parameters that every workload has. Suites have the first two, and pass them on. */
extern const struct param_spec param_seed;
extern const struct param_spec param_seconds;
extern const struct param_spec param_variant;

/* By name, in any letter case. NULL if there is none. */
const struct workload_info *catalogue_find(catalogue_entry *catalogue, const char *name);

/* Whether its figure is work a second, and not a time. */
bool workload_is_rate(const struct workload_info *workload);

/* A workload's parameters, its own first. NULL past the last. */
const struct param_spec *workload_param(const struct workload_info *workload, size_t index);

/* The names that a choice or variant parameter takes. NULL past the last. */
const char *workload_choice(const struct workload_info *workload, const struct param_spec *spec,
                            size_t index);
