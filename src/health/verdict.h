/* The one verdict, on each device and on the machine. /health, /metrics, `check` and the page only
 * show it. */
#pragma once

#include "health/subjects.h"

/* All the findings of one reason on one device, and those that they account for. */
struct held_reason {
    const struct finding *finding; /* the one that speaks for them */
    size_t more;                   /* how many others there are of this reason */
    int64_t since_ms;
    enum action action;
    const struct device *listing; /* on which a run would test it again; NULL if there is none */
    const struct finding *effects[REASON_COUNT]; /* one for each other reason, or NULL */
};

struct diagnosis {
    char id[ID_SIZE];               /* "" for the machine's own */
    const struct device *device;    /* NULL if it is not here */
    const struct known_card *known; /* NULL for the machine */
    enum health status;
    struct held_reason *reasons; /* the gravest first */
    size_t reason_count;
    bool counts;               /* towards the machine's status */
    bool is_missed;            /* it is expected, and nothing shows it */
    bool was_run;              /* by the scope's check */
    const struct run *failure; /* what kept that check from verifying it; or NULL */
};

/* A zeroed struct is the whole machine, as /health shows it. */
struct verdict_scope {
    const char *const *device_ids; /* only these count, up to a NULL; or NULL for all */
    bool with_machine;             /* beside those ids, the machine's own reasons count */
    const struct job *check;       /* a check that was to verify the devices; or NULL */
    const char *doubt;             /* why a check could not be made, or not on all; or NULL */
};

struct verdict {
    enum health status;
    struct diagnosis machine;
    struct diagnosis *devices; /* one for each card or partition */
    size_t device_count;
    const char *doubt; /* why the status is no better than unknown, if no device shows it */
    const char *state_dir;
    struct finding *own_findings; /* on the owner's state */
};

/* Valid until the inputs next change. */
struct verdict verdict_reach(const struct health_inputs *inputs, struct verdict_scope scope);
/* On one known card alone, even one that has been removed. It has no machine and no status. */
struct verdict verdict_reach_card(const struct health_inputs *inputs, const char *holder);
void verdict_free(struct verdict *verdict);

/* Whether the machine has a GPU, or should have one. */
bool verdict_expects_gpu(const struct health_inputs *inputs);

/* verdict_text.c */

/* {"status", "reasons", "devices": [{"id", "status", "reasons", ...}]}. With `only_counted`, it
 * leaves out the devices that do not count for the machine. */
cJSON *verdict_to_json(const struct verdict *verdict, bool only_counted);

/* Adds the reason's message. */
void verdict_describe_reason(struct buffer *text, const struct held_reason *held);

/* One line that explains the status, which the caller frees. */
char *verdict_explain(const struct verdict *verdict);
