/* The readings that count a card's errors. An acceptance test compares them before and after, and
 * a report lists them. */
#pragma once

#include "model/reading.h"

struct error_counter {
    const char *words; /* what it counts; NULL ends the table */
    enum metric metric;
    const char *label; /* NULL for the sum over all labels */
    /* Its link's standard lets a sound one have a few, and the data arrives whole. */
    bool is_link_noise;
};
extern const struct error_counter error_counters[];

/* NaN if the card does not give it. */
double error_counter_read(const struct error_counter *counter, const struct reading *reading);

/* How far it may rise on a sound card in this time. */
double error_counter_allowance(const struct error_counter *counter, double seconds);
