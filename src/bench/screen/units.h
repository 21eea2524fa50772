/* What the screen has seen of each compute unit: which kernels it ran, and how fast. It touches no
 * device. Ids may be sparse, as they are in a partition of a card. */
#pragma once

#include "base/json.h"

#include <stddef.h>

/* One work-group of a launch. */
struct visit {
    uint32_t unit;
    uint32_t nanoseconds; /* or 0 */
};

struct unit {
    uint32_t id;
    unsigned kernels;   /* a bit for each that it ran */
    unsigned timings;   /* launches in which it could be compared with its peers */
    double least_ratio; /* of its time to theirs, in those */
};

struct units {
    struct unit *list; /* the owner gives it room for `capacity` */
    size_t capacity;
    size_t count;
    unsigned kernels; /* a bit for each that any unit ran */
};

void units_note_reached(struct units *units, unsigned kernel, const struct visit *visits,
                        size_t count);

/* Compares the times of the units that ran one group each with their median. */
void units_note_times(struct units *units, const struct visit *visits, size_t count);

/* How many ran all of these kernels. */
size_t units_reached(const struct units *units, unsigned kernels);

/* Adds `slow_units`, and `slowest_unit_ratio`, which is null if no unit could be timed. */
void units_add_speeds(const struct units *units, cJSON *details);
