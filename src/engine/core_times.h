/* How long this process's threads have run, and how long they have waited for a core. */
#pragma once

#include <stdbool.h>

struct core_times {
    double running_ns;
    double waiting_ns;
};

struct core_times core_times_read(void);

/* Whether other programs kept the threads from running for much of the time in between. */
bool core_times_show_starving(struct core_times before, struct core_times after);
