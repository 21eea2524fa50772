/* Baselines: what a listing and partition of a card is known to reach, by workload, its version
 * and the parameters as they were requested. */
#pragma once

#include "health/subjects.h"

/* NULL if there is none. Its value may be unknown. */
const struct baseline *baseline_find(const struct ledger *ledger, const char *holder,
                                     const struct params *params, const struct device *device);

/* The same for the caller to change, made if there is none. Past a limit for each card, the one
 * with other than default parameters that has gone unused for longest makes room. */
struct baseline *baseline_edit(const struct occasion *at, const struct params *params,
                               const struct device *device);

/* Takes in a run that may set it. The first one does; after that it only rises, to what three in a
 * row have reached. So neither one lucky run nor a slow decline moves it. */
void baseline_learn(struct baseline *baseline, const struct workload_info *workload, double value,
                    int64_t wall_ms);

/* For a finding of slowness that ends with no new run of its own: the slow figure behind it is no
 * longer compared with those of like cards, which would raise it again. */
void baseline_outdate_latest(const struct occasion *at, const struct record *finding);

/* NULL in a member stands for all. */
struct baseline_filter {
    const char *const *device_ids; /* up to a NULL */
    const char *workload;
};

/* Forgets baselines, and the findings of slowness that came with them. Returns how many. */
size_t baselines_reset(const struct health_inputs *inputs, struct baseline_filter filter,
                       const struct actor *actor);

/* {"baselines": [...]} */
cJSON *baselines_to_json(const struct health_inputs *inputs, catalogue_entry *catalogue,
                         struct baseline_filter filter);
