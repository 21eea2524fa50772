/* What a card's sensors showed while a benchmark was being timed. */
#pragma once

#include "model/reading.h"

/* A zeroed struct is empty. */
struct conditions {
    bool recording;
    unsigned count;
    struct reading lows;
    struct reading highs;
    /* The energy counter moves in steps, so only the span between two steps is exact. */
    unsigned steps;
    double energy_j;
    double first_step_j;
    double first_step_s;
    double last_step_s;
};

/* A burn takes its load off between stages. The ranges are of all stages, and the mean power is of
 * the last, which gives its figure. */
void conditions_record(struct conditions *conditions, bool on);
void conditions_add(struct conditions *conditions, const struct reading *reading, double time_s);
void conditions_clear(struct conditions *conditions);

/* NULL if nothing was seen. `rate` is the result's work a second, or NaN. */
cJSON *conditions_to_json(const struct conditions *conditions, double rate);

/* For a workload that is meant to draw all that a card may: adds the power and temperature that it
 * reached, and whether it fell short of the limit (which may be NaN), to a result's details. */
void conditions_add_reached(const struct conditions *conditions, double limit_w, bool is_steady,
                            cJSON *details);
