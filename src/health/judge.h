/* Gathers the facts for the rules, and applies what they conclude. It changes only the ledger, the
 * event log, and what a result was held against. */
#pragma once

#include "health/card_rules.h"
#include "health/subjects.h"
#include "model/gpu_event.h"

/* judge_readings.c: from the cards' latest readings and the inventory. */
void judge_readings(const struct health_inputs *inputs);

/* The facts about a card that its latest reading gives. */
struct card_facts judge_gather_facts(const struct health_inputs *inputs,
                                     const struct subject *subject);

/* judge_events.c: from something that a driver has reported. */
void judge_event(const struct health_inputs *inputs, const struct gpu_event *event);

/* Ends what a reset, a restart of the machine or a quiet day has cured. */
void judge_recoveries(const struct health_inputs *inputs);

/* judge_runs.c: from a run that has just ended, and what the sensors showed during it. */
void judge_run(const struct health_inputs *inputs, struct run *run);

/* The part of that which still counts when the run's job was cancelled before the result came. */
void judge_wrong_result(const struct health_inputs *inputs, const struct run *run);

/* judge_speed.c: the part of that for a verified figure. */
void judge_speed(const struct health_inputs *inputs, const struct occasion *at, struct run *run,
                 const struct device *device);

/* Once a job has ended on a device: ends the slowness that it has shown to be over. */
void judge_speed_after_job(const struct occasion *at, const struct run *runs, size_t count);

/* Whether a figure that was measured beside other cards would count as slow. */
bool judge_seems_slow(const struct health_inputs *inputs, const struct run *run);
