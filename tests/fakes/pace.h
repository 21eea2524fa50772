/* Gives the fake driver's devices a set speed, with clock.c preloaded. The script's "pace" has the
 * seconds that one work-item takes, by kernel name or "*", that one "launch" adds, and that one
 * "byte" takes to transfer. "slowness" multiplies them, by device; with "recovers", only in
 * a process's first run. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

void pace_choose_device(int index);
void pace_spend(const char *name, size_t count);
void pace_end_run(void);

/* Sleeps for what has been spent, so that sensors get to see the load. */
void pace_finish(void);

/* Whether this very launch has been made since pace_forget(), and so would change nothing. */
bool pace_repeats(const void *kernel, unsigned first_group, size_t items);
void pace_forget(void);
