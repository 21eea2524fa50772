/* After something was wrong in a trial: finds where, and whose fault it is. */
#pragma once

#include "bench/screen/judge.h"

/* Fails the run, and adds `defects`, `pattern` and `replay` to its details. The trial's records are
 * the last that were read. `refuted` is a topic in which the host found the first group wrong, or
 * has no row. */
void diagnose(struct screen *screen, const struct trial *trial, struct topic refuted);
