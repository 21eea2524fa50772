/* The latest verified figure of each workload on each device, at default parameters. */
#pragma once

#include "model/job.h"

struct score {
    char device_id[ID_SIZE];
    const struct workload_info *workload;
    double value;
    int64_t wall_ms;
};

/* A zeroed struct is empty. */
struct scores {
    struct score *items;
    size_t count;
};

/* Takes note of an ended run, if it counts. A forced one does not: it may have shared the device.
 */
void scores_record(struct scores *scores, const struct run *run, int64_t wall_ms);
void scores_free(struct scores *scores);
