/* Summaries of timed samples, and whether a device's timestamps can be believed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct spread {
    double median;
    double min;
    double max;
};

/* Of one value or more, which it sorts. */
struct spread stats_spread(double *values, size_t count);

/* One timed pass, by both clocks. */
struct sample {
    double host_s;     /* from before the first enqueue to after the last wait */
    double device_s;   /* what the timestamps give; NaN if there are none or they are disordered */
    double host_end_s; /* when it ended, on each clock */
    double device_end_s; /* likewise */
    unsigned waits;      /* how often the host waited for the device */
};

/* Whether the device's times fit inside the host's, fall short of them by no more than launching
 * and waiting can explain, and advance at the host's rate. */
bool stats_timers_agree(const struct sample *samples, size_t count);
