/* Fits the screen to a device. */
#pragma once

#include "bench/screen/trial.h"

/* Sets the screen's sizes and its kernels' groups, and hands them to the compiler. */
void sizes_choose(struct screen *screen);

/* The most turns that a pass takes by default, however fast the device is. */
unsigned sizes_most_turns(const struct plan *plan);

double sizes_default_seconds(const struct plan *plan);
