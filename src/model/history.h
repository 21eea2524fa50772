/* The jobs that the daemon remembers, in the order in which they came. */
#pragma once

#include "model/job.h"

/* A zeroed struct with a capacity is empty. */
struct history {
    size_t capacity; /* of ended jobs; the others are always kept */
    struct job **jobs;
    size_t count;
};

/* NULL, or -1 for the state, lets any pass. */
struct job_filter {
    const char *device_id;
    const struct workload_info *workload; /* as requested, or as a member of the suite */
    int state;
    const char *before_id; /* only jobs older than this one */
};

/* Takes over the job, and frees the oldest ended ones beyond the capacity. */
void history_add(struct history *history, struct job *job);
void history_free(struct history *history);

/* By id, in any letter case. NULL if there is none. */
struct job *history_find(const struct history *history, const char *id);

/* {"jobs": [...], "next": the id to pass as before_id for the next page, or null}, newest first. */
cJSON *history_page(const struct history *history, const struct job_filter *filter, size_t limit);
