/* The verdict on each device and on the machine, from the findings. */
#pragma once

#include "health/rules.h"

struct diagnosis {
    char id[ID_SIZE];            /* "" for the machine's own */
    const struct device *device; /* NULL if it is known only by its findings */
    enum health status;
    const struct record *
        *findings; /* the gravest first, then the oldest; borrowed from the ledgers */
    size_t finding_count;
    const struct check_state *check_state; /* or NULL */
    bool decides;                          /* whether its being unknown makes the machine so */
};

struct report {
    enum health status;
    struct diagnosis machine;
    struct diagnosis *devices; /* one for each physical device */
    size_t device_count;
    const char *unreadable;
};

/* Valid until the inputs's state next changes. */
struct report verdict_reach(const struct health_inputs *inputs);
void verdict_free(struct report *report);

/* Whether the finding at this position is the first of its reason. */
bool verdict_leads_reason(const struct diagnosis *diagnosis, size_t index);

/* {"status", "reasons", "devices": [{"id", "status", "reasons", ...}]} */
cJSON *verdict_to_json(const struct report *report);
