/* The rules that turn readings and results into findings. They change only the ledger, and a
 * result's baseline and ceiling. */
#pragma once

#include "health/reason.h"
#include "model/card.h"

/* All that a verdict rests on. Everything is borrowed. */
struct health_inputs {
    struct ledger *ledger;
    const struct ledger *system; /* the system's daemon's, if it is not ours; else empty */
    const struct inventory *inventory;
    struct card *cards;
    double tolerance;
    double expected_gpus;
    bool is_daemon;
    bool daemon_runs;       /* in another process; only it may then say that a fault has passed */
    bool nameless_loss;     /* a source knows of a lost card, but not which */
    bool listed;            /* every driver has answered */
    const char *unreadable; /* why stored verdicts may be missing, or NULL */
};

/* rules_readings.c: from the cards' latest readings and the inventory. */
void rules_judge_readings(const struct health_inputs *inputs, int64_t wall_ms);

/* rules_runs.c: from a run that has just ended, and what the sensors showed during it. */
void rules_judge_run(const struct health_inputs *inputs, struct run *run,
                     const struct conditions *conditions, int64_t wall_ms);

/* rules_speed.c: the part of that for a verified figure. */
void rules_judge_speed(const struct health_inputs *inputs, const struct sighting *at,
                       struct run *run, const struct device *device,
                       const struct conditions *conditions);
