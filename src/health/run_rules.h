/* The rules that judge what a run computed, and runs that broke off. */
#pragma once

#include "health/findings.h"

/* A wrong result, with its cause if the run is a screen and names one. */
struct judgement run_rule_judge_wrong(const struct run *run);

/* Whether a wrong result still has to be replayed, and its card screened, to find its cause. */
bool run_rule_needs_diagnosis(const struct run *run);

/* Card or compiler, from the ended job that job_new_diagnosis() made. It gives a cause and an
 * action, and no other evidence. */
struct judgement run_rule_judge_diagnosis(const struct job *job);

/* A screen's compute units that were much slower than the rest. */
struct judgement run_rule_judge_units(const struct run *run);

/* Counts a check, or a heavy run, that the card or its driver broke off; one that passes starts
 * the count again. The runs have ended. */
struct judgement run_rule_judge_failures(const struct run *runs, size_t count, struct tally *tally);
