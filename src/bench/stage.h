/* Turns a plan into buffers and kernels on the device, and runs its steps in short launches. */
#pragma once

#include "bench/plan.h"
#include "model/stats.h"

/* Checks that the plan fits, builds its kernels and allocates its arrays. False if a kernel allows
 * only smaller groups: plan->group_limit is then lowered, for the workload to be prepared again. */
bool stage_build(struct plan *plan);

/* Fills the inputs and runs the set-up steps. */
void stage_fill(struct plan *plan);

void stage_poison(struct plan *plan);

/* Enqueues the steps of a phase; the caller waits for the last. A step that is too long for one
 * launch is waited for piece by piece, and the pieces are added to the sample (or NULL). */
void stage_enqueue(struct plan *plan, enum phase phase, struct sample *sample);

/* The same for one step. After changing its arguments, bind them again. */
void stage_enqueue_step(struct plan *plan, struct step *step, struct sample *sample);
void stage_bind(struct plan *plan, const struct step *step);

/* Waits for the device, and adds the time of the kernels since the last wait to the sample. */
void stage_wait(struct plan *plan, struct sample *sample);
